"""The list of games. Each is imported when it is first asked for, so commands start quickly."""

from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any, NamedTuple

from qtviz.runs.game import FileFormat, Game


class _Entry(NamedTuple):
    """Besides the game, what must be known of it without the cost of importing it."""

    game: str | Game[Any]
    kernels: str = ""
    """If the game's package has `kernels/warm.py`: what users are told is being compiled."""
    file_format: str = ""


_GAMES: dict[str, _Entry] = {
    "domination": _Entry("qtviz.domination.game:DOMINATION", "the arena"),
    "chess": _Entry("qtviz.chess.game:CHESS", "the chess search", "qtviz.chess.pgn.format:PGN"),
    "gym": _Entry("qtviz.gym.game:GYM", "the Gymnasium loop"),
    "recorded": _Entry("qtviz.gym.recorded:RECORDED"),
    "tables": _Entry("qtviz.qcases.game:TABLES", "the analysis"),
}


def game_names() -> list[str]:
    return list(_GAMES)


def game_named(name: str) -> Game[Any]:
    """The game that a run's `game` field names. Raises `ValueError` if there is none."""
    if name not in _GAMES:
        raise ValueError(f"it holds a run of an unknown game, {name!r}")
    entry = _GAMES[name].game
    game: Game[Any] = resolve_name(entry) if isinstance(entry, str) else entry
    return game


def file_formats() -> dict[str, FileFormat]:
    """By the name of their game."""
    return {
        name: resolve_name(entry.file_format) for name, entry in _GAMES.items() if entry.file_format
    }


def kernel_packages() -> dict[str, str]:
    """The packages of qtviz that have kernels, and what users know each as."""
    return {
        str(entry.game).split(".")[1]: entry.kernels for entry in _GAMES.values() if entry.kernels
    }


def ensure_registered(game: Game[Any]) -> None:
    """For worker processes, which do not inherit the games that their parent `registered`."""
    _GAMES.setdefault(game.name, _Entry(game))


@contextmanager
def registered(game: Game[Any]) -> Iterator[None]:
    """Make a game that is defined outside qtviz known to this process during a `with` block."""
    if game.name in _GAMES:
        raise ValueError(f"There is already a game named {game.name!r}.")
    _GAMES[game.name] = _Entry(game)
    try:
        yield
    finally:
        del _GAMES[game.name]
