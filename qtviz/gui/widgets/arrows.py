"""Draws the best actions in the squares of a map: arrows for moves, and words for the rest."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from qtviz.gui.widgets.arrays import draw_lines
from qtviz.gui.widgets.eliding import one_line
from qtviz.gui.widgets.painting import CENTRE, set_bold_font
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.policy_maps import directions

_TEXT_COLOURS = {True: "#14181f", False: "#ffffff"}
"""By whether the square is bright."""
_MAX_IN_KEY = 8


class ActionPainter:
    """Tied moves are arrows from one centre. A word that does not fit becomes its initial."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = [one_line(name) for name in names]
        steps = np.array([step or (0, 0) for step in directions(names)], float)
        self._moves = steps.any(axis=1)
        self._steps = steps / np.maximum(np.hypot(*steps.T), 1)[:, None]
        words = np.flatnonzero(~self._moves).tolist()
        self._short = {action: self.names[action] for action in words}
        if any(len(name) > 2 for name in self._short.values()):
            initials = {action: name[:1].upper() for action, name in self._short.items()}
            distinct = len(set(initials.values())) == len(words)
            self._short = initials if distinct else {action: str(action) for action in words}

    def key(self, used: NDArray[np.bool_]) -> str:
        """What the short forms of these actions stand for."""
        shortened = [
            f"{short}: {self.names[action]}"
            for action, short in self._short.items()
            if used[action] and short != self.names[action]
        ]
        more = "; …" if len(shortened) > _MAX_IN_KEY else "."
        return "; ".join(shortened[:_MAX_IN_KEY]) + more if shortened else ""

    def draw(
        self,
        painter: QPainter,
        corner: QPointF,
        side: float,
        best: NDArray[np.bool_],
        bright: NDArray[np.bool_],
    ) -> NDArray[np.bool_]:
        """`best` has the shape (rows, columns, actions), and the squares start at `corner`.

        Returns which actions were somewhere written short.
        """
        arrows, worded = best & self._moves, np.asarray((best & ~self._moves).any(axis=-1))
        counts = arrows.sum(axis=-1)
        for on_bright, ink in _TEXT_COLOURS.items():
            rows, columns, actions = np.nonzero(arrows & (bright == on_bright)[..., None])
            shared, tied = worded[rows, columns, None], counts[rows, columns, None] > 1
            centres = (np.column_stack([columns, rows]) + 0.5 - shared * [0, 0.16]) * side
            reach = self._steps[actions] * side * np.where(tied, 0.36, 0.26) * (1 - 0.3 * shared)
            pen = theme().pen(ink, min(max(side / 22, 1), 2.6) / theme().scale)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            if len(rows):
                draw_lines(painter, _arrows(centres + corner.toTuple(), reach, tied))
        set_bold_font(painter, min(max(0.24 * side, min(0.8 * side, 11)), 14 * theme().scale))
        width = QFontMetricsF(painter.font()).horizontalAdvance
        shortened = np.zeros_like(self._moves)
        for row, column in np.argwhere(worded).tolist():
            words = np.flatnonzero(best[row, column] & ~self._moves).tolist()
            short = [self._short[action] for action in words]
            forms = ", ".join(self.names[a] for a in words), ",".join(short), f"{short[0]}…"
            text = next((form for form in forms if width(form) <= side - 3), None)
            shortened[words] |= text != forms[0]
            box = QRectF(corner.x() + column * side, corner.y() + row * side, side, side)
            box.adjust(0, 0.6 * side * bool(counts[row, column]), 0, 0)
            painter.setPen(QColor(_TEXT_COLOURS[bool(bright[row, column])]))
            flags = CENTRE | Qt.TextFlag.TextDontClip
            painter.drawText(box, flags, text or (short[0] if len(short) == 1 else "…"))
        return shortened


def _arrows(
    centres: NDArray[np.float64], reach: NDArray[np.float64], tied: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Shape (lines, 4): each arrow's shaft and barbs. A lone arrow lies across its centre."""
    tips, barb = centres + reach, reach * np.where(tied, 0.26, 0.5)
    aside = barb[:, ::-1] * [1, -1]
    ends = centres - reach * ~tied, tips - barb + aside, tips - barb - aside
    return np.vstack([np.hstack([end, tips]) for end in ends])
