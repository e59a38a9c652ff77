"""A window of play on a small map: who held each location for how long, and where the bots were."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from qtviz.domination.arena import arena_of
from qtviz.domination.features import ownership_shares
from qtviz.domination.prize import prize_at
from qtviz.domination.schema import OPPONENT, DominationRun
from qtviz.gui.widgets.arena_map import draw_ground, fitted, team_colour
from qtviz.gui.widgets.legend import draw_symbol
from qtviz.gui.widgets.painting import CENTRE, set_bold_font
from qtviz.gui.widgets.retrieval_figure import SmallMap
from qtviz.gui.widgets.theme import faded, theme
from qtviz.runs.rows import Floats

_KEY = "Rings show how long each team held a location, and dots where the enemy's bots stood."
_FULL_TURN = 360 * 16


def small_map(run: DominationRun, step: int | None, features: Floats, label: int) -> SmallMap:
    """Without a step, only the features are known, and they do not tell where the bots were."""
    arena, settings, prize = arena_of(run), run.settings, None
    shares, cells = np.nan_to_num(ownership_shares(settings, features)).clip(0, 1), []
    if step is not None:
        length = min(settings.window, int(run.record["steps"].row(step)["decision"]) + 1)
        bots = run.record["bots"].between(step + 1 - length, step + 1)["cells"][:, -1]
        cells = bots.reshape(length, 2, -1)[:, OPPONENT].ravel().tolist()
        prize = prize_at(settings, step) if settings.has_prize else None

    def draw(painter: QPainter, box: QRectF) -> None:
        colours, to_pixels = theme(), fitted(arena, box)
        cell = to_pixels.m11()
        draw_ground(painter, arena, to_pixels, ())
        radius = max(3.2 * cell, 8)
        for place, location in enumerate(arena.locations.tolist()):
            centre, start = to_pixels.map(QPointF(*location)), _FULL_TURN // 4
            disc = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
            if place == prize:
                corner = centre + QPointF(1.1, -1.1) * radius
                draw_symbol(painter, "star", colours.highlight, corner, 0.6 * radius)
            draw_symbol(painter, "circle", colours.muted, centre, radius)
            for side, share in enumerate(shares[:, place].tolist()):
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(team_colour(side)))
                painter.drawPie(disc, start, span := -round(share * _FULL_TURN))
                start += span
            draw_symbol(painter, "circle", colours.window, centre, 0.66 * radius)
        for at in cells:
            centre = to_pixels.map(QPointF(*arena.centres[at].tolist()))
            draw_symbol(painter, "circle", faded(colours.theirs, 0.5), centre, max(0.7 * cell, 1.5))
        set_bold_font(painter, max(9, 0.7 * radius))
        painter.setPen(QColor(colours.text))
        for number, location in enumerate(arena.locations.tolist(), 1):
            centre = to_pixels.map(QPointF(*location)) - QPointF(radius, radius)  # clear of dots
            painter.drawText(QRectF(centre.x() - 20, centre.y() - 20, 40, 40), CENTRE, str(number))

    height, width = arena.walls.shape
    return SmallMap(width / height, draw, _KEY + " A star marks the prize." * settings.has_prize)
