"""The list of games. Each is imported when it is first asked for, so commands start quickly."""

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

from qtviz.runs.game import Game

_GAMES: dict[str, str | Game[Any]] = {
    "domination": "qtviz.domination.game:DOMINATION",
    "chess": "qtviz.chess.game:CHESS",
    "tables": "qtviz.qcases.game:TABLES",
}


def game_names() -> list[str]:
    return list(_GAMES)


def game_named(name: str) -> Game[Any]:
    """The game that a run's `game` field names. Raises `ValueError` if there is none."""
    if name not in _GAMES:
        raise ValueError(f"it holds a run of an unknown game, {name!r}")
    entry = _GAMES[name]
    game: Game[Any] = resolve_name(entry) if isinstance(entry, str) else entry
    return game


@contextmanager
def registered(game: Game[Any]) -> Iterator[None]:
    """Make a game that is defined outside qtviz known to this process during a `with` block."""
    if game.name in _GAMES:
        raise ValueError(f"There is already a game named {game.name!r}.")
    _GAMES[game.name] = game
    try:
        yield
    finally:
        del _GAMES[game.name]
