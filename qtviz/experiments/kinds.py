"""The kinds of study that the games offer, and the version that plays them."""

import re
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from qtviz.runs.errors import SettingError
from qtviz.runs.registry import game_named, game_names
from qtviz.runs.study import RunSpec
from qtviz.version import __version__


def spec_class(kind: object) -> type[RunSpec]:
    kinds = {k: entry for name in game_names() for k, entry in game_named(name).studies.items()}
    if not isinstance(kind, str) or kind not in kinds:
        wrong = "It needs a kind" if kind is None else f"kind cannot be {kind!r:.40}"
        raise SettingError(f"{wrong}: the kinds are {', '.join(sorted(kinds))}.")
    entry: Any = kinds[kind]
    spec: type[RunSpec] = resolve_name(entry) if isinstance(entry, str) else entry
    return spec


def current_version() -> str:
    """Such as "qtviz 0.1.0 (chess 1, domination 1)"."""
    games = map(game_named, sorted(game_names()))
    versions = ", ".join(f"{game.name} {game.version}" for game in games if game.studies)
    return f"qtviz {__version__} ({versions})"


def version_entries(version: str, specs: Iterable[RunSpec]) -> list[str]:
    """The entries of a version that affect these runs: qtviz's own, and their games'."""
    names = {"qtviz", *(spec.GAME.name for spec in specs)}
    return [entry for entry in re.split(r" \(|, |\)", version) if entry.split(" ")[0] in names]
