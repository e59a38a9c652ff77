"""Horizontal bars, each perhaps made of several parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QTransform

from qtviz.gui.widgets.axes import Axis, NameAxis
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.painting import CENTRE, set_text_style
from qtviz.gui.widgets.plot import Footnote, Layer, PaintedCell, Plot
from qtviz.gui.widgets.theme import faded, theme

_THICKEST = 26
_ROW_PIXELS = 11
_SIDE_PIXELS = 62


class SideColumn(NamedTuple):
    """A second measure for each bar, written as a percentage over a small bar of its own."""

    title: str
    shares: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class BarData:
    names: Sequence[str]
    lengths: NDArray[np.float64]
    """Shape (bars, parts)."""
    colours: Sequence[str]
    """Each part's."""
    detail: Callable[[int, int], str]
    """The tooltip of a bar's part; −1 stands for the room beyond its end."""
    hollow: NDArray[np.bool_] | None = None
    ticks: NDArray[np.float64] | None = None
    """A level to mark across each bar."""
    line: float | None = None
    """A level to mark across all."""
    breaks: Sequence[int] = ()
    """The bars that begin a new group."""
    selected: Sequence[int] = ()
    beside: SideColumn | None = None


class Bars(Plot):
    bar_clicked = Signal(int, int, Qt.KeyboardModifier)
    """(bar, part or −1)"""

    def __init__(self, name: str, length_title: str, name_title: str = "") -> None:
        self.names = NameAxis("left", name_title)
        super().__init__(name, Axis("bottom", length_title), self.names)
        self.shown: BarData | None = None
        self.view.invertY()
        self.allow_zoom(x=False)
        self.add_grid(self.bottom)
        Layer(self.view, self._draw_bars)
        self.clicked.connect(self._report_click)
        self._side = PaintedCell(self._draw_side)
        self._side.setFixedWidth(0)
        self.cells.addItem(self._side, 1, 2, rowspan=2)
        self.remark = Footnote()
        self.cells.addItem(self.remark, 3, 0, colspan=3)

    @property
    def fitting(self) -> int:
        """How many bars have room for their names."""
        return int(self.view.height() / (_ROW_PIXELS * theme().scale))

    def show_bars(self, title: str, keys: Sequence[LegendEntry], shown: BarData) -> None:
        self.shown = shown
        self._side.setFixedWidth(_SIDE_PIXELS * theme().scale if shown.beside else 0)
        levels = [shown.lengths.sum(axis=1), () if shown.ticks is None else shown.ticks]
        reach = np.concatenate([*levels, [shown.line or 0]]).max()
        self.names.marked = dict.fromkeys(shown.selected, theme().accent)
        self.names.set_names(shown.names)
        self.set_extent((0, 1.03 * reach), (0, len(shown.names)))
        self.set_heading(title, keys)

    def describe(self, point: QPointF) -> str:
        found = self._part_at(point)
        return self.shown.detail(*found) if found and self.shown else ""

    def _part_at(self, point: QPointF) -> tuple[int, int] | None:
        if self.shown is None or not 0 <= point.y() < len(self.shown.names):
            return None
        ends = np.cumsum(self.shown.lengths[int(point.y())])
        part = int(np.searchsorted(ends, point.x(), side="right"))
        return int(point.y()), part if part < len(ends) else -1

    def _report_click(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        if found := self._part_at(point):
            self.bar_clicked.emit(*found, modifiers)

    def _draw_side(self, painter: QPainter, area: QRectF) -> None:
        if self.shown is None or (side := self.shown.beside) is None:
            return
        colours, to_pixels, height = theme(), self.view.childTransform(), self.view.height()
        area, pitch = area.adjusted(12, 0, 0, 0), to_pixels.m22()
        thickness = max(min(0.7 * pitch, _THICKEST * colours.scale), 1)
        set_text_style(painter, colours.muted)
        below = QRectF(area.left() - 8, height + 2, area.width() + 8, area.height() - height - 2)
        painter.drawText(below, CENTRE | Qt.TextFlag.TextWordWrap, side.title)
        for bar, share in enumerate(side.shares.tolist()):
            top = to_pixels.dy() + (bar + 0.5) * pitch - thickness / 2
            if 0 <= top <= height - thickness:
                length = area.width() * share / (side.shares.max() or 1)
                box = QRectF(area.left(), top, length, thickness)
                painter.fillRect(box, faded(colours.muted, 0.3))
                if pitch >= _ROW_PIXELS * colours.scale:
                    painter.setPen(QColor(colours.text))
                    line = QRectF(area.left() + 3, box.center().y() - 20, area.width() - 3, 40)
                    painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, f"{share:.0%}")

    def _draw_bars(self, painter: QPainter, to_pixels: QTransform) -> None:
        if (shown := self.shown) is None:
            return
        colours, width, pitch = theme(), self.view.width(), to_pixels.m22()
        thickness = max(min(0.7 * pitch, _THICKEST * colours.scale), 1)
        middles = (to_pixels.dy() + (np.arange(len(shown.names)) + 0.5) * pitch).tolist()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for bar in shown.selected:
            band = QRectF(0, middles[bar] - pitch / 2, width, pitch)
            painter.fillRect(band, faded(colours.accent, 0.22))
        ends = to_pixels.m11() * np.cumsum(shown.lengths, axis=1)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for bar, part in np.argwhere(shown.lengths > 0).tolist():
            length = to_pixels.m11() * shown.lengths[bar, part]
            box = QRectF(ends[bar, part] - length, middles[bar] - thickness / 2, length, thickness)
            if shown.hollow is not None and shown.hollow[bar]:
                painter.setPen(colours.pen(shown.colours[part]))
                painter.drawRect(box.adjusted(0, 0, -1, -1))
            else:
                painter.fillRect(
                    box.adjusted(0, 0, -int(length > 3), 0), QColor(shown.colours[part])
                )
        painter.setPen(colours.pen(colours.border))
        for bar in shown.breaks:
            painter.drawLine(QLineF(0, middles[bar] - pitch / 2, width, middles[bar] - pitch / 2))
        if shown.ticks is not None:
            painter.setPen(colours.pen(colours.text, 2))
            for x, y in zip((to_pixels.m11() * shown.ticks).tolist(), middles, strict=True):
                painter.drawLine(QLineF(x, y - thickness / 2, x, y + thickness / 2))
        if shown.line is not None:
            x = to_pixels.m11() * shown.line
            painter.setPen(colours.pen(colours.muted, 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(x, 0, x, self.view.height()))
