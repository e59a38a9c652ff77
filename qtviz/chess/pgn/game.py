"""One game of a PGN file, read as far as it can be trusted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import chess

from qtviz.chess.fen import bare_fen, playable_board
from qtviz.chess.pgn.movetext import Annotation, Movetext, Stop, read_movetext, without_odd_result
from qtviz.chess.pgn.tokens import result_in

Parser = Callable[[chess.Board, Sequence[str]], list[chess.Move]]
"""Gives the first moves of a game from their SAN: as many as it is sure of."""

_STANDARD = {"", "?", "fromposition", *(name.lower() for name in chess.Board.aliases)}


@dataclass
class ImportedGame:
    """A game's main line. With a `problem`, `moves` holds those before it."""

    number: int
    """Its place in the file, from 1."""
    tags: Mapping[str, str]
    start: chess.Board = field(default_factory=chess.Board)
    """Copy it before playing on it. `start.chess960` tells Chess960."""
    moves: list[chess.Move] = field(default_factory=list)
    """Each is legal or a null move."""
    annotations: dict[int, Annotation] = field(default_factory=dict)
    """By the number of plies played: 0 is before the game, and n follows `moves[n - 1]`."""
    result: str = "*"
    problem: str | None = None
    skipped: bool = False
    """Whether it is of a variant that is not read."""
    movetext: str = field(default="", compare=False)
    sans: Sequence[str] = ()
    """The written moves, of which the first are `moves`."""


class _Problem(Exception):
    """The rest of a sentence that starts with the game's name."""


def read_game(
    number: int, tags: Mapping[str, str], movetext: str, parser: Parser | None = None
) -> ImportedGame:
    """Never raises for a bad game: see `ImportedGame.problem`.

    python-chess plays whatever moves `parser` leaves, so that only the speed depends on it.
    """
    result = tags.get("Result", "").strip()
    game = ImportedGame(number, tags, result=result_in(result) or "*", movetext=movetext)
    try:
        _set_up(game)
        _play(game, read_movetext(without_odd_result(movetext, result)), parser)
    except _Problem as problem:
        players = f"{tags.get('White', '?'):.60} – {tags.get('Black', '?'):.60}"
        game.problem = f"Game {number} ({players}) {problem}."
    return game


def _set_up(game: ImportedGame) -> None:
    variant, chess960 = game.tags.get("Variant", "").strip(), False
    if variant.lower() not in _STANDARD:
        from chess.pgn import Headers  # with asyncio, a tenth of a short command's time

        headers = Headers({"Variant": variant})
        chess960 = headers.is_chess960()
        if not (chess960 or headers.is_wild()):
            game.skipped = True
            raise _Problem(f"is skipped: it is {variant:.40}, and only chess and Chess960 are read")
    fen = bare_fen(game.tags.get("FEN", "").strip())
    try:
        if fen or chess960:
            game.start = playable_board(fen or chess.STARTING_FEN, chess960)
    except ValueError as error:
        raise _Problem(f"has a FEN tag that cannot be used: {error!s:.200}") from None


def _play(game: ImportedGame, written: Movetext, parser: Parser | None) -> None:
    game.moves = parser(game.start, written.sans) if parser else []
    stop = _play_on(game, written)
    plies, game.sans = len(game.moves), written.sans
    game.annotations = {ply: note for ply, note in written.annotations.items() if ply <= plies}
    if stop is None and game.result == "*":
        game.result = written.result
    if stop := stop or written.stop:
        move, black = divmod(game.start.ply() + plies, 2)
        raise _Problem(
            f"stops at {move + 1}{'...' if black else '.'}{stop.token:.30}: {stop.cause}"
        )


def _play_on(game: ImportedGame, written: Movetext) -> Stop | None:
    """Add the written moves that the game lacks, up to one that cannot be played."""
    if len(game.moves) == len(written.sans):
        return None
    board = game.start.copy()
    for move in game.moves:
        board.push(move)
    for ply in range(len(game.moves), len(written.sans)):
        try:
            move = board.parse_san(written.sans[ply])
        except chess.AmbiguousMoveError:
            return Stop(written.tokens[ply], "the move is ambiguous")
        except ValueError:
            return Stop(written.tokens[ply], "the move is illegal")
        if not move and board.is_check():
            return Stop(written.tokens[ply], "a side in check cannot pass")
        board.push(move)
        game.moves.append(move)
    return None
