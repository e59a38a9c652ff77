"""Which positions can be played from, and what is wrong with the others."""

import chess
from chess import Status

# Too much material and impossible checks are not here: such positions cannot be reached, but the
# rules still say what may be played in them. Castling rights that cannot be used are dropped.
_PROBLEMS = {
    Status.EMPTY_BOARD: "the board is empty",
    Status.MISSING_KING: "a king is missing",
    Status.TOO_MANY_KINGS: "a side has more than one king",
    Status.PAWNS_ON_BACKRANK: "a pawn stands on the first or last rank",
    Status.INVALID_EP_SQUARE: "no pawn can just have passed its en passant square",
    Status.OPPOSITE_CHECK: "the side that has just moved is in check",
}


def status_problem(status: Status) -> str | None:
    """Why a position with this `Board.status` cannot be played from, or None if it can."""
    return next((text for flag, text in _PROBLEMS.items() if flag in status), None)


def board_problem(board: chess.Board) -> str | None:
    """Why the compiled move generator cannot take a position, or None if it can."""
    if board.uci_variant != "chess":
        return f"it is a position of the variant {board.uci_variant}"
    if (status := board.status()) and (problem := status_problem(status)):
        return problem
    if board.chess960 and board.has_chess960_castling_rights():
        return "it has Chess960 castling rights"
    return None
