"""A board on which moves are dragged or clicked, and on which the right button draws."""

import chess
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QWheelEvent

from qtviz.chess.lines import Stroke
from qtviz.gui.widgets.board import BoardScene, BoardView, PieceBox
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.legend import Heading, draw_symbol
from qtviz.gui.widgets.squares import (
    INK,
    LIGHT_SQUARE,
    Grid,
    draw_piece,
    draw_ring,
    draw_stroke,
)
from qtviz.gui.widgets.theme import faded

TARGET = "#14603c"

_NOTCH = 120
_LANDING_MS = 800
_PROMOTIONS = (chess.QUEEN, chess.KNIGHT, chess.ROOK, chess.BISHOP)
_Key = Qt.KeyboardModifier


def _pen(keys: Qt.KeyboardModifier) -> str:
    """Shift draws in red, Ctrl or Alt in blue, and both together in yellow."""
    red = bool(keys & _Key.ShiftModifier)
    blue = bool(keys & (_Key.ControlModifier | _Key.AltModifier))
    return ("green", "red", "blue", "yellow")[red + 2 * blue]


@catches_errors
class PlayableBoard(BoardView):
    touched = Signal()
    """A piece was picked up."""
    moved = Signal(object)
    """A legal move was made. It is for the owner to show the position after it."""
    drawn = Signal(object)
    """A `Stroke` was drawn. It is for the owner to keep it."""
    wheeled = Signal(int)
    """Steps forward; negative for back."""

    def __init__(self) -> None:
        super().__init__()
        self.picked: chess.Square | None = None
        self.promotions: dict[chess.Square, chess.Move] = {}
        """While the picker is open: the move that each of its squares stands for."""
        self._stroke: Stroke | None = None
        self._held_at: QPointF | None = None
        self._picked_again = False
        self._dropped: chess.Move | None = None
        # A dropped piece rests where it fell until its move is shown, or is overdue.
        self._landing = QTimer(self, singleShot=True, interval=_LANDING_MS)
        self._landing.timeout.connect(self.update)
        self._turned = 0

    def show_scene(self, heading: Heading, scene: BoardScene) -> None:
        if scene.board != self.scene.board:
            self.picked, self.promotions, self._held_at = None, {}, None
            self._dropped = self._dropped if self._dropped == scene.last else None
            self._landing.stop()
            self._stroke = None
        super().show_scene(heading, scene)

    def show_phase(self, phase: float) -> None:
        """A dragged piece is not animated: it is already on its square."""
        super().show_phase(1.0 if self._dropped else phase)

    def targets(self) -> dict[chess.Square, chess.Move]:
        """Where the picked piece can go. A king also castles by going to its rook."""
        if self.picked is None:
            return {}
        board = self.scene.board
        moves = list(board.generate_legal_moves(chess.BB_SQUARES[self.picked]))
        targets = {move.to_square: move for move in moves}
        for move in () if board.chess960 else filter(board.is_castling, moves):
            file = 7 * board.is_kingside_castling(move)
            targets[chess.square(file, chess.square_rank(move.to_square))] = move
        return targets

    def draw_highlights(self, painter: QPainter, grid: Grid) -> None:
        super().draw_highlights(painter, grid)
        if self.picked is not None:
            painter.fillRect(grid.box(self.picked), faded(TARGET, 0.45))
        for square in self.targets():
            colour = faded(TARGET, 0.55)
            if self.scene.board.piece_at(square):
                draw_ring(painter, grid, square, colour)
            else:
                draw_symbol(painter, "circle", colour, grid.box(square).center(), grid.size * 0.14)

    def placed(self, grid: Grid) -> list[PieceBox]:
        if self._held_at is not None and self.picked is not None:
            origin, centre = self.picked, self._held_at
        elif self._dropped and self._landing.isActive():
            origin, centre = self._dropped.from_square, grid.box(self._dropped.to_square).center()
        else:
            return super().placed(grid)
        pieces = self.scene.board.piece_map()
        held = PieceBox(pieces.pop(origin), QRectF(0, 0, grid.size, grid.size))
        held.box.moveCenter(centre)
        return [*(PieceBox(piece, grid.box(square)) for square, piece in pieces.items()), held]

    def draw_picture(self, painter: QPainter, area: QRectF) -> None:
        super().draw_picture(painter, area)
        grid = self.grid
        if self._stroke:
            draw_stroke(painter, grid, self._stroke)
        if not self.promotions:
            return
        painter.fillRect(grid.area, faded(INK, 0.6))
        for kind, square in zip(_PROMOTIONS, self.promotions, strict=True):
            box, inset = grid.box(square), grid.size * 0.08
            draw_symbol(painter, "circle", QColor(LIGHT_SQUARE), box.center(), grid.size / 2)
            piece = chess.Piece(kind, self.scene.board.turn)
            draw_piece(painter, piece, box.adjusted(inset, inset, -inset, -inset))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        square, board = self.grid.square_at(event.position()), self.scene.board
        offered, self.promotions = self.promotions, {}
        drawing = event.button() == Qt.MouseButton.RightButton and self.picked is None
        if drawing and square is not None and not offered:
            self._stroke = square, square, _pen(event.modifiers())
        if event.button() != Qt.MouseButton.LeftButton or square is None or not self.scene.movable:
            self.picked = self._held_at = None
        elif offered:
            if square in offered:
                self.moved.emit(offered[square])
        elif square in self.targets():
            self._move_to(square, dragged=False)
        elif board.color_at(square) == board.turn:
            self._picked_again, self.picked = square == self.picked, square
            self._held_at = event.position()
            self.touched.emit()
        else:
            self.picked = None
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._stroke and (square := self.grid.square_at(event.position())) is not None:
            self._stroke = self._stroke[0], square, self._stroke[2]
            self.update()
        if self._held_at is not None:
            self._held_at = event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if stroke := self._stroke:
            self._stroke = None
            self.drawn.emit(stroke)
            self.update()
        if self._held_at is None:
            return
        square, self._held_at = self.grid.square_at(event.position()), None
        if square is not None and square in self.targets():
            self._move_to(square, dragged=True)
        elif square != self.picked or self._picked_again:
            self.picked = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A touchpad turns by less than a notch at a time."""
        self._turned -= event.angleDelta().y()
        if steps := int(self._turned / _NOTCH):
            self._turned -= steps * _NOTCH
            self.wheeled.emit(steps)

    def _move_to(self, square: chess.Square, *, dragged: bool) -> None:
        move, self.picked = self.targets()[square], None
        if move.promotion:
            inwards = -8 if self.scene.board.turn else 8
            self.promotions = {
                square + place * inwards: chess.Move(move.from_square, square, kind)
                for place, kind in enumerate(_PROMOTIONS)
            }
        else:
            self._dropped = move if dragged else None
            self._landing.start()
            self.moved.emit(move)
