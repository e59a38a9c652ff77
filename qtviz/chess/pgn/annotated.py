"""An imported game as a line, with its variations played through and its comments decoded."""

import re
from collections.abc import Mapping

from qtviz.chess.lines import Line, Note, Place
from qtviz.chess.pgn.game import ImportedGame, read_game
from qtviz.chess.pgn.movetext import Annotation
from qtviz.chess.pgn.tokens import GLYPHS

MOST_VARIATION_MOVES = 3000
DEEPEST_VARIATION = 20
"""Past these limits of a game, variations are kept as text."""

_COMMAND = re.compile(r"\[%[^\[\]]{0,1000}\]")
_LAST_MOVE_NAG = 6
_FOR_EITHER_SIDE = {22: "⊙", 32: "⟳", 36: "↑", 40: "→", 44: "=∞", 132: "⇆", 138: "⊕"}
_SYMBOLS = {
    **{nag: symbol for symbol, nag in reversed(GLYPHS.items())},
    **{nag + black: symbol for nag, symbol in _FOR_EITHER_SIDE.items() for black in (0, 1)},
    **{8: "□", 11: "=", 12: "=", 16: "±", 17: "∓", 20: "+-", 21: "-+", 140: "∆"},
}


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
    _annotate(line, game.annotations, MOST_VARIATION_MOVES, DEEPEST_VARIATION)
    return line


def _annotate(
    line: Line, annotations: Mapping[int, Annotation], moves_left: int, depth: int
) -> int:
    """Returns how many more moves of variations may be read."""
    for ply, annotation in annotations.items():
        fork, unread = Place(line, ply).previous, []
        for text in annotation.variations:
            found = _read_from(fork, text) if moves_left > 0 and depth else None
            if found and not found.problem and 0 < len(found.moves) <= moves_left:
                variation = fork.branch(found.moves)
                for each in range(len(found.moves)):
                    variation.san(each + 1)  # a window shows them all at once
                moves_left = _annotate(
                    variation, found.annotations, moves_left - len(found.moves), depth - 1
                )
            else:
                unread.append(f"({text})")
        line.notes[ply] = _note(annotation, unread)
    return moves_left


def _read_from(fork: Place, movetext: str) -> ImportedGame:
    board = fork.board
    return read_game(0, {"FEN": board.fen(), "Variant": "Chess960" * board.chess960}, movetext)


def _note(annotation: Annotation, unread: list[str]) -> Note:
    """Commands such as `[%eval 0.3]` are for programs, and leave the comment."""
    comment = " ".join([*_COMMAND.sub("", annotation.comment).split(), *unread])
    glyphs = "".join(
        " " * (nag > _LAST_MOVE_NAG) + _SYMBOLS.get(nag, f"${nag}")
        for nag in sorted(annotation.nags)
        if nag
    )
    note = Note(comment, glyphs, "" if annotation.clock is None else _clock(annotation.clock))
    if not (commands := _COMMAND.findall(annotation.comment)):
        return note
    from chess.pgn import Game  # it imports asyncio

    node = Game()
    node.comments = commands
    # "Mate in 0" does not say who is mated.
    evaluation = score.white() if (score := node.eval()) and score.white().mate() != 0 else None
    drawn = [(arrow.tail, arrow.head, arrow.color) for arrow in node.arrows()]
    return note._replace(evaluation=evaluation, drawn=drawn)


def _clock(left: float) -> str:
    minutes, seconds = divmod(int(left), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
