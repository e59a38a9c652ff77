"""Paints NumPy arrays whole: as pixels, and as lines."""

import numpy as np
from numpy.typing import NDArray
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QImage, QPainter

_EXPORTED_DENSITY, _LONGEST_EXPORTED = 2, 1500


def image_of(colours: NDArray[np.uint8]) -> QImage:
    """An RGBA array, in the format that Qt enlarges fastest."""
    pixels = np.ascontiguousarray(colours)
    height, width, _ = pixels.shape
    image = QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def draw_pixels(painter: QPainter, target: QRectF, colours: NDArray[np.uint8] | QImage) -> None:
    """Draw an RGBA array, or its image, as crisp blocks."""
    image = colours if isinstance(colours, QImage) else image_of(colours)
    if painter.paintEngine().type() != painter.paintEngine().Type.Raster:
        # Viewers of SVG and PDF smooth an image as they enlarge it.
        width, height = (
            cells * max(1, round(min(_EXPORTED_DENSITY * room, _LONGEST_EXPORTED) / cells))
            for cells, room in ((image.width(), target.width()), (image.height(), target.height()))
        )
        image = image.scaled(width, height)
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
    painter.drawImage(target, image)


def draw_lines(painter: QPainter, ends: NDArray[np.float64]) -> None:
    """Draw lines of shape (lines, 4), without making a Python object of each."""
    lines = PrimitiveArray(QLineF, 4)
    lines.resize(len(ends))
    lines.ndarray()[:] = ends
    painter.drawLines(*lines.drawargs())


def is_bright(colours: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Which RGBA colours want black text on them rather than white."""
    return np.asarray(colours[..., :3] @ np.array([0.3, 0.59, 0.11]) > 135)
