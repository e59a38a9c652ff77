"""How each kind of move is marked, wherever it is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qtviz.chess.explorer import ReviewedMove
from qtviz.chess.lines import Note
from qtviz.chess.schema import Source
from qtviz.chess.winning_chances import Severity, marked_severity, winning_chances
from qtviz.gui.widgets.legend import LegendEntry, Shape
from qtviz.gui.widgets.strips import Mark
from qtviz.gui.widgets.theme import theme

if TYPE_CHECKING:
    from chess.engine import Score

SCORE_WORDS = ("lost", "drew", "won")
"""By the score in half points."""


def source_marks() -> dict[Source, Mark]:
    colours = theme()
    styles: dict[Source, tuple[str, Shape, float]] = {
        Source.CASE: (colours.finding, "circle", 1.0),
        Source.NEAR_CASE: (colours.retrieval, "diamond", 0.68),
        Source.SEARCH: (colours.muted, "ring", 0.2),
        Source.RANDOM: (colours.theirs, "down", 0.2),
        Source.FORCED: (colours.highlight, "up", 0.44),
        Source.HUMAN: (colours.ours, "box", 0.36),
        Source.ENGINE: (colours.ours, "outline", 0.28),
        Source.PATTERN: (colours.category(5), "star", 0.52),
        Source.REPLAY: (colours.category(10), "left", 0.84),
    }
    return {
        source: Mark(LegendEntry(source.label, colour, shape), height)
        for source, (colour, shape, height) in styles.items()
    }


def glyph_badge(note: Note) -> tuple[str, str] | None:
    """The verdict on a move, if it has one, and its colour."""
    glyph, severity = note.glyphs.partition(" ")[0][:2], marked_severity(note)
    return (glyph, mistake_colour(severity) if severity else theme().ours) if glyph else None


def pawns(value: float, decimals: int = 3) -> str:
    """A pattern's rating or a move's score."""
    return f"{value:+.{decimals}f}".replace("-", "−")


def review_mark(move: ReviewedMove) -> LegendEntry:
    """For a move from a position that the base knows."""
    if move.case:
        return LegendEntry("known move", theme().finding, "circle")
    return LegendEntry("new move", theme().theirs, "down")


def mistake_colour(severity: Severity) -> str:
    colours = theme().category(4), theme().theirs, theme().error
    return colours[list(Severity).index(severity)]


def score_text(score: Score) -> str:
    """Such as "+0.35" or "#−2", from White's side. Checkmate is the result."""
    if (hundredths := score.score()) is not None:
        return pawns(hundredths / 100, 2) if hundredths else "0.00"
    if not score.mate():
        return "1–0" if winning_chances(score) else "0–1"
    return f"#{score.mate()}".replace("-", "−")


def evaluation(note: Note) -> str:
    return "" if note.evaluation is None else score_text(note.evaluation)
