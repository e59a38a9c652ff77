"""The parts of any chess diagram: squares, pieces and arrows."""

import math
from functools import lru_cache
from typing import NamedTuple

import chess
import chess.svg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform
from PySide6.QtSvg import QSvgRenderer

from qtviz.chess.lines import Stroke
from qtviz.gui.widgets.painting import CENTRE, fill_rounded, set_bold_font
from qtviz.gui.widgets.theme import faded

LIGHT_SQUARE, DARK_SQUARE = "#e4e8ec", "#8fa3b3"
INK = "#1b2330"
"""A board is the same in every theme, and so is what must stand out on it."""

PENS = {"green": "#15883b", "red": "#d0301f", "yellow": "#f0a000", "blue": "#1560d0"}
"""The colours that PGN has for an annotator's arrows."""

_Align = Qt.AlignmentFlag
_SMALLEST_LABELLED, _SMALLEST_TYPE = 24, 7


class Grid(NamedTuple):
    """Where the squares lie."""

    area: QRectF
    bottom: chess.Color

    @classmethod
    def fitted(cls, room: QRectF, bottom: chess.Color) -> "Grid":
        """The largest centred board whose squares are whole pixels."""
        side = 8 * max(1, int(min(room.width(), room.height()) / 8))
        corner = (room.center() - QPointF(side, side) / 2).toPoint()
        return cls(QRectF(corner.x(), corner.y(), side, side), bottom)

    @property
    def size(self) -> float:
        return self.area.width() / 8

    def box(self, square: chess.Square) -> QRectF:
        rank, file = divmod(square if self.bottom else 63 - square, 8)
        size = self.size
        return QRectF(
            self.area.left() + file * size, self.area.top() + (7 - rank) * size, size, size
        )

    def path_of(self, move: chess.Move) -> QLineF:
        return QLineF(self.box(move.from_square).center(), self.box(move.to_square).center())

    def square_at(self, point: QPointF) -> chess.Square | None:
        offset = (point - self.area.topLeft()) / self.size
        if not (0 <= offset.x() < 8 and 0 <= offset.y() < 8):
            return None
        square = chess.square(int(offset.x()), 7 - int(offset.y()))
        return square if self.bottom else 63 - square


class Arrow(NamedTuple):
    move: chess.Move
    colour: str
    text: str
    """Its tooltip."""
    weight: float | None = None
    """0 to 1: sets its width and is written on it. Without one, it is a hairline."""
    strong: bool = False
    label: str = ""
    """Written on it in place of its weight."""


def draw_squares(painter: QPainter, grid: Grid) -> None:
    painter.fillRect(grid.area, QColor(LIGHT_SQUARE))
    dark = QColor(DARK_SQUARE)
    for square in chess.SquareSet(chess.BB_DARK_SQUARES):
        painter.fillRect(grid.box(square), dark)


def draw_coordinates(painter: QPainter, grid: Grid) -> None:
    if grid.size < _SMALLEST_LABELLED:
        return
    set_bold_font(painter, max(_SMALLEST_TYPE, grid.size * 0.16))
    painter.setPen(faded(INK, 0.75))
    near = 0 if grid.bottom else 7
    for index in range(8):
        box = grid.box(chess.square(index, near)).adjusted(2, 0, -2, 0)
        painter.drawText(box, _Align.AlignRight | _Align.AlignBottom, chess.FILE_NAMES[index])
        box = grid.box(chess.square(near, index)).adjusted(2, 0, -2, 0)
        painter.drawText(box, _Align.AlignLeft | _Align.AlignTop, chess.RANK_NAMES[index])


def draw_piece(painter: QPainter, piece: chess.Piece, box: QRectF) -> None:
    """From a cached picture on screen, and as curves in SVG and PDF."""
    engine = painter.paintEngine()
    if engine.type() == engine.Type.Raster:
        pixels = round(box.width() * painter.deviceTransform().m11())
        painter.drawImage(box, _picture(piece.symbol(), pixels))
    else:
        _drawing(piece.symbol()).render(painter, box)


def draw_arrow(painter: QPainter, grid: Grid, arrow: Arrow) -> None:
    line, size = grid.path_of(arrow.move), grid.size
    if arrow.weight is None:
        half, head, fill = 0.02 * size, 0.085 * size, faded(INK, 0.38)
    else:
        half = (0.025 + 0.085 * arrow.weight) * size
        head, fill = half + 0.11 * size, faded(arrow.colour, 0.88 if arrow.strong else 0.5)
    tail, point = 0.22 * size, line.length() - 0.24 * size
    neck = point - 1.4 * head
    side = [(tail, half), (neck, half), (neck, head)]
    corners = [*side, (point, 0.0), *((x, -y) for x, y in reversed(side))]
    place = QTransform().translate(line.x1(), line.y1())
    place.rotateRadians(math.atan2(line.dy(), line.dx()))
    outline = QPen(faded(INK, 0.8 if arrow.strong else 0.3))
    painter.setPen(Qt.PenStyle.NoPen if arrow.weight is None else outline)
    painter.setBrush(fill)
    painter.drawPolygon(place.map(QPolygonF([QPointF(x, y) for x, y in corners])))


def draw_stroke(painter: QPainter, grid: Grid, stroke: Stroke) -> None:
    tail, head, pen = stroke
    if tail == head:
        draw_ring(painter, grid, head, faded(PENS[pen], 0.85))
    else:
        draw_arrow(painter, grid, Arrow(chess.Move(tail, head), PENS[pen], "", 0.6, strong=True))


def draw_ring(painter: QPainter, grid: Grid, square: chess.Square, colour: QColor) -> None:
    painter.setPen(QPen(colour, grid.size * 0.08))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(grid.box(square).center(), grid.size * 0.45, grid.size * 0.45)


def draw_weight(painter: QPainter, grid: Grid, arrow: Arrow) -> None:
    """Write an arrow's weight on its shaft."""
    line, size = grid.path_of(arrow.move), grid.size
    set_bold_font(painter, max(_SMALLEST_TYPE, size * 0.19))
    height = painter.font().pixelSize() * 1.35
    text = arrow.label or f"{arrow.weight:.2f}"
    box = QRectF(0, 0, max(1, 0.55 * len(text)) * height, height)
    box.moveCenter(line.pointAt(max(0.12, 1 - 0.95 * size / line.length())))
    fill_rounded(painter, box, faded(INK, 0.9 if arrow.strong else 0.6), height / 2)
    painter.setPen(QColor("white"))
    painter.drawText(box, CENTRE, text)


def _drawing(symbol: str) -> QSvgRenderer:
    return QSvgRenderer(chess.svg.piece(chess.Piece.from_symbol(symbol)).encode())


@lru_cache(maxsize=48)
def _picture(symbol: str, pixels: int) -> QImage:
    image = QImage(pixels, pixels, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        _drawing(symbol).render(painter)
    return image
