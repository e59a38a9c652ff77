"""The title and legend that head every picture, on screen and in exports."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QPainter, QPolygonF

from qtviz.gui.widgets.eliding import Labels, elided, one_line, wrapped
from qtviz.gui.widgets.painting import CENTRE, LEFT, SMALL, set_text_style
from qtviz.gui.widgets.theme import theme

Shape = Literal[
    "line",
    "dashes",
    "dots",
    "box",
    "outline",
    "hatch",
    "circle",
    "specks",
    "ring",
    "up",
    "down",
    "diamond",
    "star",
    "left",
    "cross",
    "tick",
]

LINE_STYLES: dict[Shape, Qt.PenStyle] = {
    "line": Qt.PenStyle.SolidLine,
    "dashes": Qt.PenStyle.DashLine,
    "dots": Qt.PenStyle.DotLine,
}
_CORNERS: dict[Shape, tuple[tuple[float, float], ...]] = {
    "up": ((0, -1), (1, 0.9), (-1, 0.9)),
    "down": ((0, 1), (1, -0.9), (-1, -0.9)),
    "diamond": ((0, -1.1), (1.1, 0), (0, 1.1), (-1.1, 0)),
    "star": (
        *((0, -1.3), (0.4, -0.4), (1.3, 0), (0.4, 0.4)),
        *((0, 1.3), (-0.4, 0.4), (-1.3, 0), (-0.4, -0.4)),
    ),
    "tick": ((-0.25, -1.2), (0.25, -1.2), (0.25, 1.2), (-0.25, 1.2)),
    "left": ((-1, 0), (0.9, 1), (0.9, -1)),
}
_LEGEND_LINES = 3
_TITLE_LINES, _PRINTED_TITLE_LINES = 2, 4


class LegendEntry(NamedTuple):
    text: str
    colour: str
    shape: Shape = "box"


def draw_symbol(
    painter: QPainter, shape: Shape, colour: str | QColor, centre: QPointF, radius: float
) -> None:
    box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
    hollow = shape in ("outline", "ring")
    painter.setPen(theme().pen(colour, 1.5) if hollow else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if hollow else QColor(colour))
    if shape in LINE_STYLES:
        painter.setPen(theme().pen(colour, 2, LINE_STYLES[shape]))
        painter.drawLine(
            QLineF(centre - QPointF(1.6 * radius, 0), centre + QPointF(1.6 * radius, 0))
        )
    elif shape == "specks":
        painter.drawEllipse(centre, radius / 2, radius / 2)
    elif shape == "cross":
        painter.setPen(theme().pen(colour, 2))
        painter.drawLines(
            [QLineF(box.topLeft(), box.bottomRight()), QLineF(box.bottomLeft(), box.topRight())]
        )
    elif shape in _CORNERS:
        painter.drawPolygon(
            QPolygonF([centre + QPointF(x, y) * radius for x, y in _CORNERS[shape]])
        )
    elif shape in ("circle", "ring"):
        painter.drawEllipse(box)
    else:
        if shape == "hatch":
            painter.setBrush(QBrush(QColor(colour), Qt.BrushStyle.BDiagPattern))
        if not hollow:
            painter.setPen(theme().pen(theme().border))
        painter.drawRect(box)


class Heading(NamedTuple):
    """A plain-text title that wraps, with keys beside it if they fit and under it if not."""

    title: str = ""
    keys: Sequence[LegendEntry] = ()
    ending: str = ""
    """The end of the title, if that must stay when the rest is shortened."""
    keys_below: bool = False
    """For a title that keeps changing, so that the picture under it stays in place."""

    def height(self, width: float) -> float:
        placed = self._placed(width)
        return _line_height() * (1 + placed[-1][2] if placed else len(self._title_lines(width)))

    def draw(self, painter: QPainter, area: QRectF) -> None:
        line, radius = _line_height(), 4.5 * theme().scale
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(area.topLeft())
        set_text_style(painter, theme().text, 0.95)
        for row, text in enumerate(self._title_lines(area.width())):
            painter.drawText(QRectF(0, row * line, area.width() + 2, line), LEFT, text)
        painter.setFont(theme().font(SMALL))
        for key, x, row in self._placed(area.width()):
            draw_symbol(painter, key.shape, key.colour, QPointF(x + 8, (row + 0.5) * line), radius)
            painter.setPen(QColor(theme().muted))
            left = x + 8 + 2.4 * radius
            painter.drawText(QRectF(left, row * line, area.width() - left, line), LEFT, key.text)
        painter.restore()

    def _title_lines(self, width: float) -> list[str]:
        metrics = QFontMetricsF(theme().font(0.95))
        if theme().printed:
            return wrapped(self.title, metrics, width, _PRINTED_TITLE_LINES)
        if ending := one_line(self.ending):
            room = width - metrics.horizontalAdvance(ending)
            return [elided(self.title.removesuffix(self.ending), metrics, room) + ending]
        return wrapped(self.title, metrics, width, 1 if self.keys_below else _TITLE_LINES)

    def _placed(self, width: float) -> list[tuple[LegendEntry, float, int]]:
        """Each key with its x and line. Those past the last line give way to a count of them."""
        small, names = QFontMetricsF(theme().font(SMALL)), Labels([key.text for key in self.keys])
        room = width - 29 * theme().scale
        keys = [key._replace(text=names.fitted(key.text, small, room)) for key in self.keys]
        widths = [small.horizontalAdvance(key.text) + 29 * theme().scale for key in keys]
        taken = QFontMetricsF(theme().font(0.95)).horizontalAdvance(one_line(self.title)) + 12
        beside = taken + sum(widths) <= width and not self.keys_below
        x, row = (width - sum(widths), 0) if beside else (0.0, len(self._title_lines(width)))
        last_row = max(row, 1) + _LEGEND_LINES - 1
        placed: list[tuple[LegendEntry, float, int]] = []
        for key, each in zip(keys, widths, strict=True):
            if x and x + each > width + 8:
                x, row = 0, row + 1
            if row > last_row:
                more = LegendEntry(
                    f"and {len(self.keys) - len(placed) + 1} more", "transparent", "circle"
                )
                placed[-1] = (more, *placed[-1][1:])
                break
            placed.append((key, x, row))
            x += each
        return placed


def _line_height() -> float:
    return 18 * theme().scale


def draw_message(painter: QPainter, area: QRectF, message: str) -> None:
    """What an empty view shows: what to do next."""
    set_text_style(painter, theme().muted, 1)
    flags = CENTRE | Qt.TextFlag.TextWordWrap
    painter.drawText(area.adjusted(20, 4, -20, -4), flags, message)
