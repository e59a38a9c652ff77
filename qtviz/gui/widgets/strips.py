"""Games as strips with a cell for each move: one game, or many side by side."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QTransform

from qtviz.gui.widgets.arrays import draw_pixels
from qtviz.gui.widgets.axes import Axis, NameAxis, plain_tick
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.painting import SMALL
from qtviz.gui.widgets.plot import Layer, Plot
from qtviz.gui.widgets.theme import faded, rgba, theme

_MIN_MOVES = 20


class Mark(NamedTuple):
    """How a kind of move is shown. In a strip its height, 0 to 1, is a cue beside its colour."""

    key: LegendEntry
    height: float


class Strip(Plot):
    """White's moves above Black's. Plies count from 1."""

    chosen = Signal(int)

    def __init__(self, name: str) -> None:
        sides = NameAxis("left")
        super().__init__(name, Axis("bottom", "Move"), sides)
        self.setMinimumHeight(92)
        self.marks: Sequence[Mark] = ()
        self.current = self._offset = 0
        self._detail: Callable[[int], str] = str
        self.bottom.whole = True
        self.view.invertY()
        sides.set_names(["White", "Black"])
        Layer(self.view, self._draw_cells)
        self.clicked.connect(self._report_click)

    def show_marks(
        self,
        title: str,
        marks: Sequence[Mark],
        offset: int,
        current: int,
        detail: Callable[[int], str],
    ) -> None:
        """`offset` plies came before the first, counted from White's first move."""
        self.marks, self._offset, self.current, self._detail = marks, offset, current, detail
        first, moves = offset // 2 + 0.5, (offset % 2 + len(marks) + 1) // 2
        self.set_extent((first, first + max(_MIN_MOVES, -(-moves // 10) * 10)), (0, 2))
        self.set_heading(title, sorted({mark.key for mark in marks}))

    def cell(self, ply: int) -> QRectF:
        """In data coordinates."""
        move, side = divmod(self._offset + ply - 1, 2)
        return QRectF(move + 0.5, side, 1, 1)

    def describe(self, point: QPointF) -> str:
        return self._detail(ply) if (ply := self._ply_at(point)) else ""

    def _ply_at(self, point: QPointF) -> int | None:
        ply = 2 * int(point.x() - 0.5) + (point.y() >= 1) + 1 - self._offset
        return ply if 1 <= ply <= len(self.marks) else None

    def _report_click(self, point: QPointF) -> None:
        if ply := self._ply_at(point):
            self.chosen.emit(ply)

    def _draw_cells(self, painter: QPainter, to_pixels: QTransform) -> None:
        gap = 0.5 if to_pixels.m11() >= 3 else 0
        for ply, mark in enumerate(self.marks, 1):
            box = to_pixels.mapRect(self.cell(ply))
            spare = (box.height() - 2) * (1 - mark.height) / 2 + 1
            painter.fillRect(box.adjusted(gap, spare, -gap, -spare), QColor(mark.key.colour))
        if self.current and not theme().printed:
            painter.setPen(theme().pen(theme().highlight, 1.6))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(to_pixels.mapRect(self.cell(self.current)))


class GameStrips(NamedTuple):
    """Consecutive games of a player whose colours alternate. Games and moves count from 0."""

    first: int
    white_first: bool
    kinds: NDArray[np.uint8]
    """Shape (games, moves): an index into `colours` for each move, and 0 after the last."""
    colours: Sequence[str]
    detail: Callable[[int, int], str]


class StackedStrips(Plot):
    """A column for each game: upwards with White and downwards with Black."""

    chosen = Signal(int, int)
    """(game, move)"""

    def __init__(self, name: str) -> None:
        super().__init__(name, Axis("bottom", "Game"), Axis("left", "Move"))
        self.stack: GameStrips | None = None
        self._current = 0
        self.bottom.whole = self.left.whole = True
        self.left.format = lambda move: plain_tick(abs(move))
        self.allow_zoom()
        Layer(self.view, self._draw_games)
        self.clicked.connect(self._report_click)

    def show_stack(
        self, title: str, keys: Sequence[LegendEntry], stack: GameStrips, current: int
    ) -> None:
        self.stack, self._current = stack, current
        games, moves = stack.kinds.shape
        reach = max(_MIN_MOVES, moves)
        self.set_extent((stack.first, stack.first + max(games, 10) + 1), (-reach, reach))
        self.set_heading(title, keys)

    def describe(self, point: QPointF) -> str:
        return self.stack.detail(*cell) if self.stack and (cell := self._cell_at(point)) else ""

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        """Game g, from 1, is two columns wide, from g − 1 to g + 1."""
        if (stack := self.stack) is None:
            return None
        odd = int((point.y() >= 0) != stack.white_first)
        index = int((point.x() - stack.first - odd) // 2) * 2 + odd
        inside = 0 <= index < len(stack.kinds)
        return (stack.first + index, int(abs(point.y()))) if inside else None

    def _report_click(self, point: QPointF) -> None:
        if cell := self._cell_at(point):
            self.chosen.emit(*cell)

    def _draw_games(self, painter: QPainter, to_pixels: QTransform) -> None:
        if (stack := self.stack) is None:
            return
        colours = theme()
        palette = np.array([rgba(colour) for colour in stack.colours]).view(np.uint32).ravel()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for odd in (0, 1):
            if (kinds := stack.kinds[odd::2].T).size:
                moves, games = kinds.shape
                white = stack.white_first != odd
                area = QRectF(stack.first + odd, 0 if white else -moves, 2 * games, moves)
                pixels = palette[kinds[::-1] if white else kinds][..., None].view(np.uint8)
                draw_pixels(painter, to_pixels.mapRect(area), pixels)
        now, width = to_pixels.map(QPointF(self._current + 1, 0)), self.view.width()
        painter.setPen(colours.pen(colours.panel, 2))
        painter.drawLine(QLineF(0, now.y(), width, now.y()))
        white = stack.white_first != (self._current - stack.first) % 2
        painter.setPen(colours.pen(colours.highlight, 1.2))
        if not colours.printed:
            painter.drawLine(QLineF(now.x(), now.y(), now.x(), 0 if white else self.view.height()))
        painter.setFont(colours.font(SMALL))
        flag = Qt.AlignmentFlag
        for text, edge in (("as White", flag.AlignTop), ("as Black", flag.AlignBottom)):
            box = painter.boundingRect(QRectF(self.view.rect()), edge | flag.AlignRight, text)
            painter.fillRect(box, faded(colours.panel, 0.75))
            painter.setPen(QColor(colours.muted))
            painter.drawText(box, flag.AlignCenter, text)
