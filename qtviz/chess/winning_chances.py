"""Winning chances, and the losses of them that make a move an inaccuracy, mistake or blunder."""

from __future__ import annotations

import math
from enum import IntEnum
from typing import TYPE_CHECKING

import chess

from qtviz.chess.lines import Line, Note

if TYPE_CHECKING:
    from chess.engine import Score

_SLOPE = 0.00368208
"""Per centipawn. Lichess fitted this logistic curve to its players' results."""


class Severity(IntEnum):
    """Its value is the least loss of winning chances, in percentage points."""

    INACCURACY = 5
    MISTAKE = 10
    BLUNDER = 15

    @property
    def glyph(self) -> str:
        return {self.INACCURACY: "?!", self.MISTAKE: "?", self.BLUNDER: "??"}[self]


def winning_chances(score: Score) -> float:
    """From 0 to 100. A draw counts as half a win, and any forced mate as certain."""
    return 50 + 50 * math.tanh(_SLOPE * score.score(mate_score=10**6) / 2)


def chances_lost(mover: chess.Color, before: Score, after: Score) -> float:
    """Both scores are from White's side. A gain is no loss."""
    change = winning_chances(after) - winning_chances(before)
    return max(0.0, -change if mover == chess.WHITE else change)


def marked_severity(note: Note) -> Severity | None:
    """What a move's glyph says, whether it is from an engine or from a person."""
    return next((each for each in Severity if each.glyph == note.glyphs.partition(" ")[0]), None)


def marked_mistakes(line: Line) -> dict[int, Severity]:
    """By ply, in order."""
    marks = ((ply, marked_severity(line.notes[ply])) for ply in sorted(line.notes) if ply)
    return {ply: severity for ply, severity in marks if severity}
