"""A context's grid world, small."""

from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter

from qtviz.gui.widgets.retrieval_figure import SmallMap
from qtviz.gui.widgets.theme import theme
from qtviz.gui.widgets.world_map import draw_tile
from qtviz.gym.grids import FREE, first_plans, plans_at
from qtviz.gym.schema import GymRun, context_names
from qtviz.qcases.base import UNKNOWN
from qtviz.runs.rows import Floats


def small_map(run: GymRun, step: int | None, features: Floats, label: int) -> SmallMap | None:
    """With the tiles where they were at the step."""
    plans = first_plans(run) if step is None else plans_at(run, step)
    name, names = run.about["cases"]["opponents"][label], context_names(run)
    if not plans or label == UNKNOWN or name not in names:
        return None
    plan = plans[names.index(name)]
    height, width = plan.shape

    def draw(painter: QPainter, box: QRectF) -> None:
        cell = box.width() / width

        def square(row: int, column: int) -> QRectF:
            return QRectF(box.left() + column * cell, box.top() + row * cell, cell, cell)

        painter.fillRect(box, QColor(theme().border))
        for row, letters in enumerate(plan.rows):
            for column, letter in enumerate(letters):
                inside = square(row, column).adjusted(0.3, 0.3, -0.3, -0.3)
                painter.fillRect(inside, QColor(theme().raised))
                if letter != FREE:
                    draw_tile(painter, letter, square(row, column))
        painter.setPen(theme().pen(theme().text, 2))
        for wall in (square(*tile) for tile in plan.walls):
            painter.drawLine(QLineF(wall.topRight(), wall.bottomRight()))

    return SmallMap(width / height, draw)
