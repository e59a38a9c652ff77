"""How each kind of move is marked, wherever it is shown."""

from qtviz.chess.explorer import ReviewedMove
from qtviz.chess.layout import Source
from qtviz.files.pgn.movetext import Annotation
from qtviz.files.pgn.words import GLYPHS
from qtviz.gui.widgets.legend import Key, Shape
from qtviz.gui.widgets.strips import Mark
from qtviz.gui.widgets.theme import theme

_SOURCES: dict[Source, tuple[str | int, Shape, float]] = {
    Source.CASE: ("finding", "circle", 1.0),
    Source.NEAR_CASE: ("retrieval", "diamond", 0.68),
    Source.SEARCH: ("muted", "ring", 0.2),
    Source.RANDOM: ("theirs", "down", 0.2),
    Source.FORCED: ("highlight", "up", 0.44),
    Source.HUMAN: ("ours", "box", 0.36),
    Source.ENGINE: ("ours", "outline", 0.28),
    Source.PATTERN: (5, "star", 0.52),
    Source.REPLAY: (10, "left", 0.84),
}
"""The theme's colour or the number of its category, the symbol and the height in a strip."""

_SYMBOLS = {nag: symbol for symbol, nag in reversed(GLYPHS.items())}
_LAST_MOVE_NAG = 6


def _colour(name: str | int) -> str:
    return theme().category(name) if isinstance(name, int) else getattr(theme(), name)


def source_marks() -> dict[Source, Mark]:
    return {
        source: Mark(Key(source.label, _colour(colour), shape), height)
        for source, (colour, shape, height) in _SOURCES.items()
    }


def pawns(value: float, decimals: int = 3) -> str:
    """A pattern's rating or a move's score."""
    return f"{value:+.{decimals}f}".replace("-", "−")


def review_mark(move: ReviewedMove) -> Mark:
    if move.case:
        return Mark(Key("known move", theme().finding, "circle"), 1.0)
    if move.knew_position:
        return Mark(Key("new move", theme().theirs, "down"), 0.6)
    return Mark(Key("new position", theme().muted, "ring"), 0.2)


def glyphs(note: Annotation | None) -> str:
    """What follows a move, such as "!? +=". A glyph that has no symbol keeps its number."""
    nags = sorted(note.nags) if note else []
    return "".join(
        " " * (nag > _LAST_MOVE_NAG) + _SYMBOLS.get(nag, f"${nag}") for nag in nags if nag
    )


def clock(note: Annotation | None) -> str:
    if note is None or note.clock is None:
        return ""
    minutes, seconds = divmod(int(note.clock), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
