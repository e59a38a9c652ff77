"""Keeps an error in a method that Qt calls from crashing the process.

PySide segfaults when an override raises: on Python 3.11 at once, for errors such as `IndexError`,
and otherwise at the next override. So the error is raised again from the event loop.
"""

import traceback
from collections.abc import Callable
from functools import partial, wraps
from inspect import isfunction
from typing import Any, TypeVar

from PySide6.QtCore import QTimer

C = TypeVar("C", bound=type)

_FALLBACKS: dict[str, object] = {"bool": False, "int": 0, "str": ""}


def overrides(cls: type) -> dict[str, Callable[..., Any]]:
    """The class's own methods that replace one of Qt's."""
    qt = [base for base in cls.__mro__ if base.__module__.startswith("PySide6")]
    return {
        name: method
        for name, method in vars(cls).items()
        if isfunction(method) and name[0] != "_" and any(name in vars(base) for base in qt)
    }


def catches_errors(cls: C) -> C:
    """For every class that overrides a method of Qt's."""
    for name, method in overrides(cls).items():
        setattr(cls, name, _catching(method))
    return cls


def _catching(method: Callable[..., Any]) -> Callable[..., Any]:
    returned = method.__annotations__.get("return")
    fallback = _FALLBACKS.get(getattr(returned, "__name__", str(returned)))

    @wraps(method)
    def call(*arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # they hold Qt objects about to die
            QTimer.singleShot(0, partial(_raise, error))
            return fallback

    return call


def _raise(error: Exception) -> None:
    raise error
