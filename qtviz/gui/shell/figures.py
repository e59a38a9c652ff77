"""Any view as PNG, SVG or PDF."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QSizeF
from PySide6.QtGui import QColor, QImage, QImageWriter, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.style import restyle
from qtviz.gui.widgets.table_view import TableView
from qtviz.gui.widgets.theme import LIGHT, theme, use_theme
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import valid_in_markup
from qtviz.runs.output import replacing

KINDS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF drawing"}
LARGEST_SIDE = 16_000
_PIXELS_PER_INCH = 96


def image_of(view: QWidget, scale: float) -> QImage:
    """The view drawn afresh with `scale` pixels for each one on screen."""
    size = view.size() * scale
    if max(size.width(), size.height()) > LARGEST_SIDE:
        raise SettingError(f"A picture may be {LARGEST_SIDE:,} pixels wide or high at most.")
    image = QImage(size, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(QColor(theme().panel))
    with QPainter(image) as painter:
        _draw(view, painter)
    return image


def drawing_of(view: QWidget, kind: str) -> bytes:
    """The view as the bytes of an .svg or .pdf file, with its text as text."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QSvgGenerator | QPdfWriter
    if kind == ".svg":
        device = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # SVG Tiny cannot clip
        device.setOutputDevice(buffer)
        device.setSize(view.size())
        device.setViewBox(view.rect())
        device.setDescription("")
    else:
        device = QPdfWriter(buffer)
        page = QSizeF(view.size()) / _PIXELS_PER_INCH
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        device.setPageSize(QPageSize(page, QPageSize.Unit.Inch, "", exact))
        device.setPageMargins(QMarginsF())
    device.setResolution(_PIXELS_PER_INCH)
    device.setTitle(view.accessibleName())
    with QPainter(device) as painter:
        painter.fillRect(view.rect(), QColor(theme().panel))
        _draw(view, painter)
    data = bytes(buffer.data().data())
    return valid_in_markup(data.decode()).encode() if kind == ".svg" else data


def capture(view: QWidget, kind: str, scale: float) -> QImage | bytes:
    """The GUI thread's half of an export."""
    return image_of(view, scale) if kind == ".png" else drawing_of(view, kind)


def write_figure(figure: QImage | bytes, path: Path) -> None:
    """The half of an export that any thread can do."""
    if isinstance(figure, QImage):
        buffer = QBuffer()
        QImageWriter(buffer, b"png").write(figure)
        figure = bytes(buffer.data().data())
    with replacing(path) as draft:
        draft.write_bytes(figure)


@contextmanager
def on_white(panel: Panel) -> Iterator[None]:
    """Give one panel the light theme while it is drawn."""
    before, sheet = theme(), panel.figure.styleSheet()
    try:
        use_theme(replace(LIGHT, scale=before.scale))
        panel.figure.setStyleSheet(f"* {{ background: white; color: {LIGHT.text}; }}")
        restyle(panel)
        panel.refresh()
        yield
    finally:
        use_theme(before)
        panel.figure.setStyleSheet(sheet)
        restyle(panel)
        panel.refresh()


def _draw(view: QWidget, painter: QPainter) -> None:
    if draw := getattr(view, "draw", None):
        draw(painter)
    elif view.findChild(TableView):
        for child in view.children():
            if isinstance(child, QWidget) and child.isVisibleTo(view):
                painter.save()
                painter.translate(child.pos())
                _draw(child, painter)
                painter.restore()
    else:
        view.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
