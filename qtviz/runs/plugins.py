"""Calling a user's own code, so that whatever goes wrong in it is reported under its name."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from inspect import isclass
from numbers import Real
from typing import Any, Self

import numpy as np

from qtviz.runs.errors import PluginError, describe

_LONGEST_NAME = 60


def name_of(code: Any) -> str:
    """The name of a function or a class, or of an object's class."""
    if isinstance(code, partial):
        return name_of(code.func)
    return str(getattr(code, "__name__", type(code).__name__)).strip("<>")[:_LONGEST_NAME]


def describe_plugins(names: Mapping[str, Any]) -> str:
    """A run's `about["plugins"]` in words, such as "the feature 'spread', the rule 'patient'"."""
    parts = [("feature", name) for name in names.get("features", ())]
    parts += [(kind, names[kind]) for kind in ("similarity", "rule", "learner") if kind in names]
    method = f"{names.get('learner')}."
    return ", ".join(f"the {kind} {name!r}" for kind, name in parts if not name.startswith(method))


def is_number(value: Any, least: float, most: float) -> bool:
    """Whether this is one number in the closed range, which NaN never is."""
    if isinstance(value, np.ndarray | np.bool_) and value.ndim == 0:
        value = value.item()
    return isinstance(value, float | Real) and bool(least <= value <= most)  # type: ignore[operator]


@dataclass(frozen=True)
class Plugin:
    """A user's function or object. Calls raise only `PluginError`, or an interrupt."""

    kind: str
    name: str
    code: Any

    @classmethod
    def fresh(cls, kind: str, code: Any, name: str | None = None) -> Self:
        """A function as it is, an instance of a class, or a copy of an object.

        What an object remembers in one run therefore never reaches another.
        """
        plugin = cls(kind, name or name_of(code), code)
        return replace(plugin, code=plugin() if isclass(code) else plugin.guarded(deepcopy, code))

    @property
    def title(self) -> str:
        return f"Your {self.kind} {self.name!r}"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.guarded(self.code, *arguments, **keywords)

    def method(self, name: str) -> Self | None:
        """The object's method of this name, if it has one."""
        found = getattr(self.code, name, None)
        return None if found is None else replace(self, name=f"{self.name}.{name}", code=found)

    def required_method(self, name: str) -> Self:
        if (method := self.method(name)) is None:
            raise self.error(f"has no method {name}.")
        return method

    def guarded(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except PluginError:  # from another plug-in, which this one called
            raise
        except Exception as error:
            raise self.error(f"raised {describe(error)}.") from error

    def number(self, least: float, most: float, wanted: str, *arguments: Any) -> float:
        """Call it for a number in this range, which `wanted` puts in words."""
        answer = self(*arguments)
        if not is_number(answer, least, most):
            raise self.junk(answer, wanted)
        return float(answer)

    def share(self, *arguments: Any) -> float:
        """Call it for a number from 0 to 1. Rounding, as in a cosine, may overshoot a little."""
        return min(max(self.number(-1e-6, 1 + 1e-6, "a number from 0 to 1", *arguments), 0.0), 1.0)

    def junk(self, answer: Any, wanted: str) -> PluginError:
        return self.error(f"returned {answer!r:.60}, but must return {wanted}.")

    def error(self, what: str) -> PluginError:
        return PluginError(f"{self.title} {what}")
