"""Plug-ins as part of a study's condition. `study.json` keeps their names, and never their code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self
from uuid import uuid4

from pydantic import Field, PlainSerializer, PlainValidator

from qtviz.agents.plugins import KINDS, NO_PLUGINS, Plugins
from qtviz.runs.errors import SettingError
from qtviz.runs.plugins import name_of
from qtviz.runs.study import RunSpec

_FEATURE = "features."
"""A study flattens `features={"x": f}` into `features.x`."""


@dataclass(frozen=True, eq=False)
class StudyPlugins:
    names: Mapping[str, str]
    """By the key that the study gives each."""
    code: Plugins | None = None
    """None once the study has been read from its folder."""
    token: str = field(default_factory=lambda: uuid4().hex)
    """Stands for the code in caches. A function of the same name may have been edited since."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StudyPlugins) and self.names == other.names

    def __hash__(self) -> int:
        return hash(tuple(sorted(self.names.items())))

    def at_hand(self) -> Plugins:
        if self.code is None:
            raise SettingError(
                f"This run needs the plug-ins {', '.join(self.names.values())}, whose code a "
                "study's folder does not keep. Play it with qtviz.run_study in Python."
            )
        return self.code


NO_STUDY_PLUGINS = StudyPlugins({}, NO_PLUGINS, "")


def _read(stored: Any) -> StudyPlugins:
    if isinstance(stored, StudyPlugins):
        return stored
    if not (isinstance(stored, dict) and all(isinstance(name, str) for name in stored.values())):
        raise ValueError("Give the names of the plug-ins")
    return StudyPlugins(stored) if stored else NO_STUDY_PLUGINS


class PluggedSpec(RunSpec):
    """A spec whose `play` passes `plugins.at_hand()` to its game's `begin`."""

    plugins: Annotated[
        StudyPlugins,
        PlainValidator(_read),
        PlainSerializer(lambda plugins: dict(plugins.names)),
        Field(exclude_if=lambda plugins: not plugins.names),
    ] = NO_STUDY_PLUGINS

    @classmethod
    def from_values(cls, kind: str, values: Mapping[str, Any], folder: Path) -> Self:
        given = {
            key: one for key, one in values.items() if key in KINDS or key.startswith(_FEATURE)
        }
        rest = {key: one for key, one in values.items() if key not in given}
        spec = super().from_values(kind, rest, folder)
        if not (given := {key: one for key, one in given.items() if one is not None}):
            return spec
        features = {k.removeprefix(_FEATURE): one for k, one in given.items() if k not in KINDS}
        code = NO_PLUGINS.taking({**rest, "features": features, **given})
        names = {
            key: name_of(one[0] if isinstance(one, tuple) else one) for key, one in given.items()
        }
        spec = spec.model_copy(update={"plugins": StudyPlugins(names, code)})
        spec.check_plugins()
        return spec

    def check_plugins(self) -> None:
        """Raise `SettingError` now if they could not play this run."""
        raise NotImplementedError

    def value_of(self, name: str) -> Any:
        if name in KINDS or name.startswith(_FEATURE):
            return self.plugins.names.get(name, "built-in" if name in KINDS else "none")
        return super().value_of(name)

    def reported_settings(self) -> dict[str, Any]:
        return super().reported_settings() | dict(self.plugins.names)

    @property
    def has_plugins(self) -> bool:
        return bool(self.plugins.names)

    @property
    def outdated(self) -> str:
        if self.plugins.code is None:
            return "Its runs need plug-ins that only Python has, and they may have changed"
        return super().outdated
