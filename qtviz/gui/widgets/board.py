"""A chessboard between its players' names, and two small ones side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import chess
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QRadialGradient

from qtviz.chess.lines import Stroke
from qtviz.gui.widgets.canvas import MARGIN, Canvas
from qtviz.gui.widgets.legend import Heading, LegendEntry, draw_symbol
from qtviz.gui.widgets.painting import CENTRE, LEFT, RIGHT, set_bold_font, set_text_style
from qtviz.gui.widgets.squares import (
    INK,
    Arrow,
    Grid,
    draw_arrow,
    draw_coordinates,
    draw_piece,
    draw_squares,
    draw_stroke,
    draw_weight,
)
from qtviz.gui.widgets.theme import faded, theme

LAST_MOVE, CHECK = "#ffd83d", "#ff2a1f"

_PLAYER_ROW_PIXELS, _HEADING_PIXELS = 25, 38
_BAR_PIXELS, _BAR_GAP = 16, 4
_MAX_WEIGHTS = 6


class PlayerInfo(NamedTuple):
    """What is written beside a player's side of the board."""

    name: str = ""
    lead: str = ""
    """In material."""
    note: str = ""
    urgent: bool = False


@dataclass(frozen=True, eq=False)
class BoardScene:
    board: chess.Board = field(default_factory=chess.Board)
    bottom: chess.Color = chess.WHITE
    last: chess.Move | None = None
    before: chess.Board | None = None
    """The position before `last`, from which its pieces slide."""
    badge: LegendEntry | None = None
    """Marks the square that `last` went to."""
    glyph: tuple[str, str] | None = None
    """The verdict on `last`, such as "??", and its colour."""
    arrows: Sequence[Arrow] = ()
    """The most important first."""
    drawn: Sequence[Stroke] = ()
    players: tuple[PlayerInfo, PlayerInfo] = (PlayerInfo(), PlayerInfo())
    """By colour: Black's, then White's."""
    movable: bool = False
    evaluation: tuple[float, str] | None = None
    """White's share of a bar beside the board, and the score to write on it."""


class PieceBox(NamedTuple):
    piece: chess.Piece
    box: QRectF


class BoardView(Canvas):
    def __init__(self) -> None:
        super().__init__("Board")
        self.setMinimumSize(220, 200)
        self.scene = BoardScene()
        self.phase = 1.0
        """How far the last move has got, 0 to 1."""

    def show_scene(self, heading: Heading, scene: BoardScene) -> None:
        """The last keys are left out if they would run into the board."""
        while (
            heading.keys and heading.height(self.width() - 2 * MARGIN) > self.picture_area().top()
        ):
            heading = heading._replace(keys=heading.keys[:-1])
        self.heading, self.scene = heading, scene
        self.setAccessibleDescription(f"{heading.title}. {scene.board.fen()}")
        self.show_message("")

    def show_phase(self, phase: float) -> None:
        if phase != self.phase:
            self.phase = phase
            self.update()

    @property
    def grid(self) -> Grid:
        player = _PLAYER_ROW_PIXELS * theme().scale
        bar = (_BAR_PIXELS + _BAR_GAP) * theme().scale * bool(self.scene.evaluation)
        room = self.picture_area().adjusted(0, player, -bar, -player)
        return Grid.fitted(room, self.scene.bottom)

    def picture_area(self) -> QRectF:
        """The same whatever the legend holds, so that the board stands still from move to move."""
        return QRectF(self.rect()).adjusted(MARGIN, _HEADING_PIXELS * theme().scale, -MARGIN, 0)

    def parts(self) -> dict[str, QRectF]:
        grid = self.grid
        return {name: grid.box(square) for square, name in enumerate(chess.SQUARE_NAMES)}

    def describe(self, point: QPointF) -> str:
        if (square := self.grid.square_at(point)) is None:
            return ""
        line = chess.square_name(square)
        if piece := self.scene.board.piece_at(square):
            line += f": {chess.COLOR_NAMES[piece.color]} {chess.piece_name(piece.piece_type)}"
        arrows = [a for a in self.scene.arrows if square in (a.move.from_square, a.move.to_square)]
        return "\n".join([line, *(arrow.text for arrow in arrows)])

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        scene, grid = self.scene, self.grid
        draw_squares(painter, grid)
        self.draw_highlights(painter, grid)
        draw_coordinates(painter, grid)
        for piece, box in self.placed(grid):
            draw_piece(painter, piece, box)
        for arrow in reversed(scene.arrows):
            draw_arrow(painter, grid, arrow)
        for arrow in reversed([a for a in scene.arrows if a.weight is not None][:_MAX_WEIGHTS]):
            draw_weight(painter, grid, arrow)
        for each in scene.drawn:
            draw_stroke(painter, grid, each)
        if scene.last and scene.badge:
            _draw_badge(painter, grid.box(scene.last.to_square), scene.badge)
        if scene.last and scene.glyph:
            _draw_glyph(painter, grid.box(scene.last.to_square), *scene.glyph)
        if scene.evaluation:
            _draw_evaluation(painter, grid, *scene.evaluation)
        for color in chess.COLORS:
            self._draw_player(painter, grid, color)

    def draw_highlights(self, painter: QPainter, grid: Grid) -> None:
        board, last = self.scene.board, self.scene.last
        for square in (last.from_square, last.to_square) if last else ():
            painter.fillRect(grid.box(square), faded(LAST_MOVE, 0.5))
        if board.is_check() and (king := board.king(board.turn)) is not None:
            glow = QRadialGradient(grid.box(king).center(), grid.size * 0.65)
            glow.setStops([(0.3, QColor(CHECK)), (1.0, faded(CHECK, 0))])
            painter.fillRect(grid.box(king), glow)

    def placed(self, grid: Grid) -> list[PieceBox]:
        """Each piece where it is now; those in motion come last."""
        scene, now = self.scene, self.scene.board.piece_map()
        if self.phase >= 1 or not scene.last or scene.before is None:
            return [PieceBox(piece, grid.box(square)) for square, piece in now.items()]
        # Comparing the positions covers castling, en passant and promotion alike.
        standing, moving = scene.before.piece_map(), []
        left = {piece: square for square, piece in standing.items() if now.get(square) != piece}
        share = self.phase**2 * (3 - 2 * self.phase)
        for square, piece in [each for each in now.items() if standing.get(each[0]) != each[1]]:
            origin = left.get(piece, scene.last.from_square)
            start, end = grid.box(origin), grid.box(square)
            way = (end.topLeft() - start.topLeft()) * share
            moving.append(PieceBox(standing.pop(origin), start.translated(way)))
        return [*(PieceBox(piece, grid.box(square)) for square, piece in standing.items()), *moving]

    def _draw_player(self, painter: QPainter, grid: Grid, color: chess.Color) -> None:
        player, colours = self.scene.players[color], theme()
        height = _PLAYER_ROW_PIXELS * colours.scale
        top = grid.area.bottom() if color == grid.bottom else grid.area.top() - height
        box = QRectF(grid.area.left(), top, grid.area.width(), height)
        painter.setPen(colours.pen(colours.muted))
        painter.setBrush(QColor("white" if color else "black"))
        painter.drawEllipse(QPointF(box.left() + height / 4, box.center().y()), *[height / 5] * 2)
        box.setLeft(box.left() + 0.7 * height)
        set_text_style(
            painter, colours.highlight if player.urgent else colours.muted, 0.95, bold=player.urgent
        )
        painter.drawText(box, RIGHT, player.note)
        room = box.width() - QFontMetricsF(painter.font()).horizontalAdvance(player.note) - 8
        room -= height * len(player.lead) / 2
        metrics = set_text_style(painter, colours.text, 1, bold=True)
        name = metrics.elidedText(player.name, Qt.TextElideMode.ElideRight, room)
        painter.drawText(box, LEFT, name)
        box.setLeft(box.left() + metrics.horizontalAdvance(name) + height / 4)
        set_text_style(painter, colours.muted, 0.95)
        painter.drawText(box, LEFT, player.lead)


class BoardPair(Canvas):
    """Two captioned positions, with the squares in which they differ framed."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setMinimumHeight(110)
        self.boards: dict[str, chess.Board] = {}
        self.differing = chess.SquareSet()
        self.arrows: Sequence[Sequence[Arrow]] = ()
        self._bottom = chess.WHITE

    def show_boards(
        self,
        boards: dict[str, chess.Board],
        differing: chess.SquareSet,
        arrows: Sequence[Sequence[Arrow]],
        bottom: chess.Color,
    ) -> None:
        """`arrows` has a list for each board. Those with a label get it written on them."""
        self.boards, self.differing, self.arrows, self._bottom = boards, differing, arrows, bottom
        self.update()

    def grids(self) -> list[Grid]:
        room = self.picture_area().adjusted(0, 17 * theme().scale, 0, 0)
        step = (room.width() + MARGIN) / 2
        room.setWidth(step - MARGIN)
        return [Grid.fitted(room.translated(side * step, 0), self._bottom) for side in (0, 1)]

    def describe(self, point: QPointF) -> str:
        return "\n".join(f"{caption}: {board.epd()}" for caption, board in self.boards.items())

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        diagrams = zip(self.grids(), self.boards.items(), self.arrows, strict=False)
        for grid, (caption, board), arrows in diagrams:
            set_text_style(painter, theme().muted)
            painter.drawText(grid.area.topLeft() - QPointF(0, 4 * theme().scale), caption)
            draw_squares(painter, grid)
            painter.setPen(theme().pen(INK, 1.5))
            painter.setBrush(QColor(theme().theirs))
            for square in self.differing:
                painter.drawRect(grid.box(square))
            draw_coordinates(painter, grid)
            for square, piece in board.piece_map().items():
                draw_piece(painter, piece, grid.box(square))
            for arrow in arrows:
                draw_arrow(painter, grid, arrow)
            for arrow in arrows:
                if arrow.label:
                    draw_weight(painter, grid, arrow)


def _draw_evaluation(painter: QPainter, grid: Grid, white_share: float, label: str) -> None:
    """The score is written along the bar, at the end of the side that is ahead."""
    colours, length = theme(), grid.area.height()
    bar = QRectF(0, 0, length, _BAR_PIXELS * colours.scale)
    painter.save()
    painter.translate(grid.area.bottomRight() + QPointF(_BAR_GAP * colours.scale, 0))
    painter.rotate(-90)
    painter.fillRect(bar, QColor(INK))
    black = length * (1 - white_share)
    white = bar.adjusted(0, 0, -black, 0) if grid.bottom else bar.adjusted(black, 0, 0, 0)
    painter.fillRect(white, QColor("white"))
    painter.fillRect(QRectF(length / 2 - 1, 0, 2, bar.height()), QColor(colours.muted))
    painter.setPen(colours.pen(colours.muted))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(bar)
    leader = white_share >= 0.5
    set_text_style(painter, INK if leader else "white", 0.85, bold=True)
    painter.drawText(bar.adjusted(4, 0, -4, 0), LEFT if leader == grid.bottom else RIGHT, label)
    painter.restore()


def _draw_glyph(painter: QPainter, box: QRectF, glyph: str, colour: str) -> None:
    radius = box.width() * 0.2
    disc = QRectF(box.left(), box.top(), 2 * radius, 2 * radius)
    draw_symbol(painter, "circle", colour, disc.center(), radius)
    set_bold_font(painter, 1.3 * radius)
    painter.setPen(QColor(theme().panel))
    painter.drawText(disc, CENTRE, glyph)


def _draw_badge(painter: QPainter, box: QRectF, badge: LegendEntry) -> None:
    radius = box.width() * 0.16
    centre = box.topRight() + QPointF(-radius, radius) * 1.05
    draw_symbol(painter, "circle", theme().panel, centre, radius)
    draw_symbol(painter, badge.shape, badge.colour, centre, radius * 0.58)
