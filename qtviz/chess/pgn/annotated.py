"""An imported game as a line, with its variations played through and its comments decoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import chess

from qtviz.chess.lines import Line, Note, Place
from qtviz.chess.pgn.game import ImportedGame, read_game
from qtviz.chess.pgn.movetext import Annotation, read_movetext
from qtviz.chess.pgn.syntax import COMMAND
from qtviz.chess.pgn.tokens import GLYPHS

MOST_VARIATION_MOVES = 10_000
DEEPEST_VARIATION = 20
"""Past these limits of a game, variations are kept as text."""

_REMEMBERED = 1 << 14
"""A game is read again after each edit, which is quick if its moves and notes are remembered."""

_LAST_MOVE_NAG = 6
_FOR_EITHER_SIDE = {22: "⊙", 32: "⟳", 36: "↑", 40: "→", 44: "=∞", 132: "⇆", 138: "⊕"}
SYMBOLS = {
    **{nag: symbol for symbol, nag in reversed(GLYPHS.items())},
    **{nag + black: symbol for nag, symbol in _FOR_EITHER_SIDE.items() for black in (0, 1)},
    **{8: "□", 11: "=", 12: "=", 16: "±", 17: "∓", 20: "+-", 21: "-+", 140: "∆"},
}


@dataclass(eq=False)
class _Position:
    board: chess.Board
    """It is shared, so copy it before playing on it."""
    move: chess.Move
    san: str = ""


@lru_cache(maxsize=16)
def _start(fen: str, chess960: bool) -> _Position:
    return _Position(chess.Board(fen, chess960=chess960), chess.Move.null())


@lru_cache(maxsize=_REMEMBERED)
def _after(position: _Position, san: str) -> _Position | None:
    board = position.board.copy(stack=False)
    try:
        move = board.parse_san(san)
    except ValueError:
        return None
    if not move and board.is_check():
        return None
    san = board.san_and_push(move)
    board.clear_stack()
    return _Position(board, move, san)


def _positions(start: chess.Board | _Position, sans: Sequence[str]) -> list[_Position]:
    """By ply, as far as the moves can be played."""
    found = [start if isinstance(start, _Position) else _start(start.fen(), start.chess960)]
    for san in sans:
        if (position := _after(found[-1], san)) is None:
            break
        found.append(position)
    return found


def remembering_parser(start: chess.Board, sans: Sequence[str]) -> list[chess.Move]:
    """A `Parser` for a game that is to be shown."""
    return [position.move for position in _positions(start, sans)[1:]]


def imported_line(game: ImportedGame) -> Line:
    """A variation that cannot be played to its end joins the comment, as it was written."""

    def name(colour: str) -> str:
        elo = game.tags.get(f"{colour}Elo", "")
        known = game.tags.get(colour, "").strip("? ")
        return (known or colour) + (f" ({elo})" if elo.isdigit() else "")

    names, problem = (name("Black"), name("White")), game.problem or ""
    line = Line(
        game.start, game.moves, game.number - 1, names, game.result, tags=game.tags, problem=problem
    )
    line.movetext = game.movetext
    _annotate(line, _positions(line.start, game.sans), game.annotations, MOST_VARIATION_MOVES)
    return line


def line_from(line: Line, movetext: str) -> Line:
    """A game with the same tags and start, and other moves and notes."""
    tags = line.tags or {"FEN": line.start.fen(), "Variant": "Chess960" * line.start.chess960}
    return imported_line(read_game(line.number + 1, tags, movetext, remembering_parser))


def with_notes(line: Line, movetext: str) -> Line:
    """A match's game, with the notes that a movetext has on its first moves.

    Other moves, such as those tried before the match began, become a variation of its first.
    """
    written, noted = read_movetext(movetext), replace(line, notes={}, variations={})
    positions = _positions(line.start, written.sans)
    moves = [position.move for position in positions[1:]]
    if moves == line.moves[: len(moves)]:
        noted.movetext = movetext
        _annotate(noted, positions, written.annotations, MOST_VARIATION_MOVES)
    elif line.moves:
        return with_notes(line, f"\n{line.label(1)} ({movetext.strip()}\n)")
    return noted


def _annotate(
    line: Line, positions: list[_Position], annotations: Mapping[int, Annotation], moves_left: int
) -> int:
    """Returns how many more moves of variations may be read."""
    line.sans.update(enumerate((position.san for position in positions[1:]), 1))
    for ply, annotation in annotations.items():
        if ply >= len(positions):
            break
        fork, unread = Place(line, ply).previous, []
        for index, text in enumerate(annotation.variations):
            address = (*line.address, (ply, index))
            allowed = moves_left > 0 and len(address) <= DEEPEST_VARIATION
            written = _read_variation(text if allowed else "")
            found = _positions(positions[max(0, ply - 1)], written.sans[:moves_left])
            if written.sans and not written.stop and len(found) > len(written.sans):
                moves = [position.move for position in found[1:]]
                variation = Line(found[0].board, moves, line.number, line.names)
                variation.fork, variation.address = fork, address
                fork.line.variations.setdefault(fork.ply + 1, []).append(variation)
                moves_left -= len(moves)
                moves_left = _annotate(variation, found, written.annotations, moves_left)
            else:
                unread.append(f"({text})")
        line.notes[ply] = _note(annotation.comment, annotation.nags, annotation.clock, *unread)
    return moves_left


_read_variation = lru_cache(maxsize=_REMEMBERED // 8)(read_movetext)


@lru_cache(maxsize=_REMEMBERED)
def _note(written: str, nags: tuple[int, ...], clock: float | None, *unread: str) -> Note:
    """Commands such as `[%eval 0.3]` are for programs, and leave the comment."""
    comment = " ".join(" ".join([COMMAND.sub("", written), *unread]).split())
    glyphs = "".join(
        " " * (nag > _LAST_MOVE_NAG) + SYMBOLS.get(nag, f"${nag}") for nag in sorted(nags) if nag
    )
    note = Note(comment, glyphs, "" if clock is None else _clock(clock))
    if not (commands := COMMAND.findall(written)):
        return note
    from chess.pgn import Game  # it imports asyncio

    node = Game()
    node.comments = [each.replace(", ", ",") for each in commands]  # ChessBase breaks lines there
    # "Mate in 0" does not say who is mated.
    evaluation = score.white() if (score := node.eval()) and score.white().mate() != 0 else None
    drawn = [(arrow.tail, arrow.head, arrow.color) for arrow in node.arrows()]
    return note._replace(evaluation=evaluation, drawn=drawn)


def _clock(left: float) -> str:
    minutes, seconds = divmod(int(left), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
