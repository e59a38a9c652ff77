"""The values of the actions in one state, as bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from qtviz.gui.widgets.axes import rounded_outwards
from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.eliding import elided
from qtviz.gui.widgets.legend import Heading, LegendEntry, draw_symbol
from qtviz.gui.widgets.painting import LEFT, RIGHT, fill_rounded, set_text_style
from qtviz.gui.widgets.theme import faded, theme
from qtviz.runs.formatting import counted, number
from qtviz.runs.rows import Floats, Ints

_LOWEST_ROW, _TALLEST_ROW = 16, 30
_MAX_UNSORTED = 6
"""So few actions keep their places while their values change."""


@dataclass(frozen=True, eq=False)
class ActionValues:
    """Arrays have shape (actions,). An action whose value is NaN is left out."""

    names: Sequence[str]
    values: Floats
    chosen: int
    new_value: float | None = None
    """The chosen action's, after the update."""
    tried: NDArray[np.bool_] | None = None
    bonuses: Floats | None = None
    bots: Ints | None = None
    """Shape (actions, locations): how many bots each action sends to each location."""


class _Row(NamedTuple):
    action: int
    box: QRectF


class ActionBars(Canvas):
    """Best first. Where room is short: the chosen action, and the best of those that were tried."""

    def __init__(self) -> None:
        super().__init__("Action values")
        self.restyle()
        self.shown: ActionValues | None = None

    def restyle(self) -> None:
        self.setMinimumHeight(round((25 + 4 * _LOWEST_ROW) * theme().scale))

    def show_values(self, title: str, values: ActionValues) -> None:
        keys = [LegendEntry("exploration bonus", theme().muted, "outline")]
        self.shown = values
        self.heading = Heading(title, keys * (values.bonuses is not None))
        self.show_message("")

    def rows(self) -> list[_Row]:
        if (shown := self.shown) is None:
            return []
        area, scale = self.picture_area(), theme().scale
        scores = shown.values + (0 if shown.bonuses is None else shown.bonuses)
        order = np.lexsort((np.arange(len(scores)) != shown.chosen, -scores))
        actions = order[~np.isnan(scores[order])].tolist()
        room = max(1, int(area.height() // (_LOWEST_ROW * scale)))
        if len(actions) > room:
            untried = np.zeros(len(scores), bool) if shown.tried is None else ~shown.tried
            wanted = sorted(actions, key=lambda each: (each != shown.chosen, untried[each]))
            kept = set(wanted[: max(1, room - 1)])
            actions = [each for each in actions if each in kept]
        elif len(actions) <= _MAX_UNSORTED:
            actions.sort()
        lines = len(actions) + (len(actions) < np.isfinite(scores).sum() and room > 1)
        height = min(area.height() / max(lines, 1), _TALLEST_ROW * scale)
        return [
            _Row(action, QRectF(area.left(), area.top() + index * height, area.width(), height))
            for index, action in enumerate(actions)
        ]

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        if (shown := self.shown) is None or not (rows := self.rows()):
            return
        colours, scale = theme(), theme().scale
        metrics = set_text_style(painter, colours.text, bold=True)
        names = max(metrics.horizontalAdvance(shown.names[row.action]) for row in rows)
        names = min(names, area.width() / 3) + 8 * scale
        pads = 0 if shown.bots is None else shown.bots.shape[1] * 23 * scale + 6 * scale
        numbers = metrics.horizontalAdvance("−0.0000 → −0.0000")
        left, right = area.left() + names + pads + 4, area.right() - numbers - 6
        ends = shown.values + (0 if shown.bonuses is None else shown.bonuses)
        known = np.r_[shown.values, ends, 0]
        low, high = rounded_outwards(np.nanmin(known), np.nanmax(known), 6)

        def x(value: float) -> float:
            return left + (value - low) / (high - low) * max(right - left, 1)

        for action, box in rows:
            value, chosen = shown.values[action], action == shown.chosen
            if chosen:
                fill_rounded(painter, box.adjusted(-4, 0, 4, 0), faded(colours.highlight, 0.2), 4)
            bar = box.adjusted(0, box.height() * 0.2, 0, -box.height() * 0.2)
            bar.setLeft(x(min(value, 0)))
            bar.setRight(x(max(value, 0)))
            painter.fillRect(bar, QColor(colours.diverging[3 if value > 0 else 1]))
            if shown.bonuses is not None:
                bar.setLeft(x(value))
                bar.setRight(x(ends[action]))
                painter.setPen(colours.pen(faded(colours.muted, 0.8)))
                painter.setBrush(faded(colours.muted, 0.08))
                painter.drawRect(bar)
            if shown.bots is not None:
                _draw_bots(painter, box.adjusted(names, 0, 0, 0), shown.bots[action].tolist())
            set_text_style(painter, colours.text if chosen else colours.muted, bold=chosen)
            painter.drawText(box, LEFT, elided(shown.names[action], metrics, names - 4))
            text = number(value, 3) if shown.tried is None or shown.tried[action] else "untried"
            if chosen and shown.new_value is not None:
                text = f"{number(value, 3)} → {number(shown.new_value, 3)}"
            painter.drawText(box, RIGHT, text)
        painter.setPen(colours.pen(colours.muted))
        painter.drawLine(QLineF(x(0), rows[0].box.top(), x(0), rows[-1].box.bottom()))
        below = rows[-1].box.translated(0, rows[-1].box.height())
        hidden = np.isfinite(shown.values).sum() - len(rows)
        if hidden and below.bottom() <= area.bottom() + 1:
            set_text_style(painter, colours.muted)
            painter.drawText(below, LEFT, f"and {counted(hidden, 'other action')}")

    def parts(self) -> dict[str, QRectF]:
        """What a lesson can point at: each bar by its action's name, and the chosen one."""
        if (shown := self.shown) is None:
            return {}
        bars = {shown.names[action]: box for action, box in self.rows()}
        area = self.picture_area()
        return {**bars, "chosen": bars.get(shown.names[shown.chosen], area), "bars": area}

    def describe(self, point: QPointF) -> str:
        action = next((row.action for row in self.rows() if row.box.contains(point)), None)
        if (shown := self.shown) is None or action is None:
            return ""
        bonus = "" if shown.bonuses is None else f", bonus {number(shown.bonuses[action])}"
        return f"{shown.names[action]}: Q = {number(shown.values[action], 8)}{bonus}"


def _draw_bots(painter: QPainter, row: QRectF, counts: Sequence[int]) -> None:
    """A box for each location, with a dot for each bot that is sent there."""
    scale = theme().scale
    pitch = min(6, 19 / sum(counts)) * scale
    for place, count in enumerate(counts):
        box = QRectF(
            row.left() + 23 * scale * place, row.center().y() - 6 * scale, 21 * scale, 12 * scale
        )
        fill_rounded(painter, box, faded(theme().muted, 0.16), 3)
        for bot in range(count):
            centre = box.center() + QPointF(pitch * (bot - (count - 1) / 2), 0)
            draw_symbol(painter, "circle", theme().ours, centre, 0.43 * pitch)
