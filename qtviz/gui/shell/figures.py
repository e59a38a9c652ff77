"""Any view as PNG, SVG or PDF, either as it is on screen or laid out for a size of its own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QImageWriter, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QSplitterHandle,
    QWidget,
)

from qtviz.files.store.contents import Pointer
from qtviz.gui.figure_style import SCREEN_FONT, FigureStyle
from qtviz.gui.model.panel import Panel
from qtviz.gui.shell.pointers import exported_spots
from qtviz.gui.widgets.canvas import MARGIN
from qtviz.gui.widgets.eliding import shortened_texts
from qtviz.gui.widgets.legend import Heading
from qtviz.gui.widgets.plot import Plot
from qtviz.gui.widgets.spotlight import Spotlight, draw_spots
from qtviz.gui.widgets.style import restyle
from qtviz.gui.widgets.theme import LIGHT, Theme, theme, use_theme
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import valid_in_markup
from qtviz.runs.output import replacing

KINDS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF drawing"}
LARGEST_SIDE = 16_000
POINTS_PER_INCH = 72

_CONTROLS = (
    *(QAbstractButton, QAbstractSlider, QAbstractSpinBox),
    *(QComboBox, QLineEdit, QSplitterHandle),
)
_LAYOUT_PASSES = 3
"""What a panel shows depends on its room, and the room that its axes leave on what it shows."""


Rings = Mapping[Panel, Sequence[Pointer]]
"""The parts of panels to draw rings around."""


class _Page(NamedTuple):
    """Something to draw, with `zoom` points for each of its pixels. Its size is in points."""

    name: str
    size: QSize
    draw: Callable[[QPainter], None]
    zoom: float = 1.0

    @classmethod
    def of(cls, view: QWidget) -> "_Page":
        return cls(view.accessibleName(), view.size(), lambda painter: _draw(view, painter))

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)  # no JPEG in a PDF
        painter.fillRect(QRectF(QPoint(), self.size), QColor(theme().panel))
        painter.scale(self.zoom, self.zoom)
        self.draw(painter)


class Figure(NamedTuple):
    picture: QImage | bytes
    font_size: float
    shortened: list[str]
    """The texts that did not fit whole."""

    @property
    def image(self) -> QImage:
        assert isinstance(self.picture, QImage)
        return self.picture


def image_of(view: QWidget, scale: float) -> QImage:
    """The view drawn afresh with `scale` pixels for each one on screen."""
    return _image(_Page.of(view), scale)


def drawing_of(view: QWidget, kind: str) -> bytes:
    """The bytes of an .svg or .pdf file, with text as text and a point for each pixel."""
    return _drawing(_Page.of(view), kind)


def capture(view: QWidget, kind: str, scale: float) -> QImage | bytes:
    """The GUI thread's half of an export."""
    return image_of(view, scale) if kind == ".png" else drawing_of(view, kind)


def render(
    panel: Panel,
    style: FigureStyle,
    kind: str,
    scale: float = 2,
    colours: Theme = LIGHT,
    rings: Rings | None = None,
) -> Figure:
    """Lay a panel out for a figure, draw it and put it back, before the window is next painted.

    `scale` is the number of pixels per point in a PNG.
    """
    tried, own = [], {panel: (rings or {}).get(panel, ())}
    with _restyled(panel, replace(colours, scale=1.0, printed=style.printed, hints=False)):
        for font_size in style.font_sizes():
            with _laid_out(panel, style, font_size), shortened_texts() as shortened:
                page = _titled(panel.figure, style, font_size / SCREEN_FONT, own)
                picture = _image(page, scale) if kind == ".png" else _drawing(page, kind)
            tried.append(Figure(picture, font_size, sorted(shortened)))
            if not shortened:
                break
    return min(tried, key=lambda figure: len(figure.shortened))


def render_window(
    window: QWidget, style: FigureStyle, kind: str, scale: float, rings: Rings | None = None
) -> Figure:
    """A window as it is laid out now, scaled to fit the figure under any title.

    Any `rings` replace those on screen, which follow the cursor too late for a video.
    """
    if rings is not None:
        for light in window.findChildren(Spotlight):
            light.show_spots(())
    height = window.height() + _title_height(style, window.width())
    zoom = min(style.width / window.width(), style.height / height)
    page = _titled(window, style, zoom, rings or {})
    picture = _image(page, scale) if kind == ".png" else _drawing(page, kind)
    return Figure(picture, SCREEN_FONT * zoom, [])


def room_for(style: FigureStyle, font_size: float) -> QSize:
    """The pixels of the screen that a view has in a figure, under any title."""
    size = QSize(style.width, style.height) * (SCREEN_FONT / font_size)
    return size - QSize(0, _title_height(style, size.width()))


def write_figure(figure: QImage | bytes, path: Path) -> None:
    """The half of an export that any thread can do."""
    if isinstance(figure, QImage):
        buffer = QBuffer()
        QImageWriter(buffer, b"png").write(figure)
        figure = bytes(buffer.data().data())
    with replacing(path) as draft:
        draft.write_bytes(figure)


@contextmanager
def _restyled(panel: Panel, colours: Theme) -> Iterator[None]:
    if not panel.workspace.has_content:  # Another document has opened behind the dialog.
        raise SettingError("What this view showed is no longer open.")
    before, sheet = theme(), panel.figure.styleSheet()
    try:
        use_theme(colours)
        panel.figure.setStyleSheet(
            f"* {{ background: {colours.panel}; color: {colours.text}; "
            f"font-size: {colours.font().pixelSize()}px; }}"
        )
        restyle(panel)
        yield
    finally:
        use_theme(before)
        panel.figure.setStyleSheet(sheet)
        restyle(panel)
        panel.refresh()
        panel.invalidate()


@contextmanager
def _laid_out(panel: Panel, style: FigureStyle, font_size: float) -> Iterator[None]:
    view: Any = panel.figure
    size, limits = view.size(), (view.minimumSize(), view.maximumSize())
    plots = [each for each in (view, *view.findChildren(QWidget)) if isinstance(each, Plot)]
    own_heading = None
    try:
        view.setFixedSize(room_for(style, font_size))
        for _ in range(_LAYOUT_PASSES):
            panel.refresh()
            if style.title is not None and hasattr(view, "heading") and view.heading.title:
                own_heading, view.heading = view.heading, Heading("", view.heading.keys)
            if layout := view.layout():
                layout.activate()
            for plot in plots:
                plot.lay_out()
        yield
    finally:
        if own_heading:
            view.heading = own_heading
        view.setMinimumSize(limits[0])
        view.setMaximumSize(limits[1])
        view.resize(size)


def _titled(view: QWidget, style: FigureStyle, zoom: float, rings: Rings) -> _Page:
    def draw(painter: QPainter) -> None:
        Heading(style.title or "").draw(painter, QRectF(MARGIN, 2, view.width() - 2 * MARGIN, 0))
        painter.translate(0, _title_height(style, view.width()))
        _draw(view, painter)
        for panel, pointers in rings.items():
            spots = exported_spots(panel, pointers)
            if spots and panel.window() is view.window():
                corner = panel.figure.mapTo(view, QPoint())
                painter.translate(corner)
                draw_spots(painter, QRectF(panel.figure.rect()), spots)
                painter.translate(-corner)

    name = style.title or view.accessibleName()
    return _Page(name, QSize(style.width, style.height), draw, zoom)


def _title_height(style: FigureStyle, width: int) -> int:
    return round(Heading(style.title or "").height(width - 2 * MARGIN))


def _image(page: _Page, scale: float) -> QImage:
    size = page.size * scale
    if max(size.width(), size.height()) > LARGEST_SIDE:
        raise SettingError(f"A picture may be {LARGEST_SIDE:,} pixels wide or high at most.")
    image = QImage(size, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(QColor(theme().panel))
    with QPainter(image) as painter:
        page.paint(painter)
    per_metre = round(scale * POINTS_PER_INCH / 0.0254)
    image.setDotsPerMeterX(per_metre)
    image.setDotsPerMeterY(per_metre)
    return image


def _drawing(page: _Page, kind: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QSvgGenerator | QPdfWriter
    if kind == ".svg":
        device = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # SVG Tiny cannot clip
        device.setOutputDevice(buffer)
        device.setSize(page.size)
        device.setViewBox(QRectF(QPoint(), page.size))
        device.setDescription("")
    else:
        device = QPdfWriter(buffer)
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        device.setPageSize(QPageSize(QSizeF(page.size), QPageSize.Unit.Point, "", exact))
        device.setPageMargins(QMarginsF())
    device.setResolution(POINTS_PER_INCH)
    device.setTitle(page.name)
    with QPainter(device) as painter:
        page.paint(painter)
    data = bytes(buffer.data().data())
    return valid_in_markup(data.decode()).encode() if kind == ".svg" else data


def _draw(view: QWidget, painter: QPainter) -> None:
    if draw := getattr(view, "draw", None):
        draw(painter)
    elif any(hasattr(child, "draw") for child in view.findChildren(QWidget)):
        for child in view.children():
            if isinstance(child, QWidget) and child.isVisibleTo(view) and not child.isWindow():
                painter.save()
                painter.translate(child.pos())
                _draw(child, painter)
                painter.restore()
    elif not (theme().printed and isinstance(view, _CONTROLS)):
        view.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
