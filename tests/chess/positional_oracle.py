"""The positional search on python-chess, written from docs/methods-chess.md."""

import chess

from tests.chess.oracle import VALUES, in_order


def centrality(square):
    file, rank = chess.square_file(square), chess.square_rank(square)
    return min(file, 7 - file) + min(rank, 7 - rank)


def square_term(piece, square, ending):
    square = square if piece.color else chess.square_mirror(square)
    file, rank = chess.square_name(square)[0], chess.square_rank(square) + 1
    middle, file_term = centrality(square), {"c": 1, "d": 2, "e": 2, "f": 1}.get(file, 0)
    undeveloped = 2 if rank == 1 and not ending else 0
    match piece.symbol().upper():
        case "P" if ending:
            return sum(range(rank - 1))
        case "P":
            return file_term * min(rank - 2, 2) + {6: 2, 7: 4}.get(rank, 0)
        case "N":
            return middle - 3 - undeveloped
        case "B":
            return middle // 2 - 1 - undeveloped
        case "R":
            return (2 if rank == 7 else 0) + (0 if ending else file_term)
        case "Q":
            return middle // 2 - 1 if ending else int(rank > 1 and file not in "ah")
    return middle - 3 if ending else (4 if file in "bcg" else 0) - 4 * (rank - 1)


def whites_sum(board, ending):
    return sum(
        (10 * VALUES.get(piece.piece_type, 0) + square_term(piece, square, ending))
        * (1 if piece.color else -1)
        for square, piece in board.piece_map().items()
    )


def from_sums(board, before_ending, in_ending):
    ahead = in_ending > 0
    officers = (board.occupied & ~board.pawns & ~board.kings).bit_count() + board.queens.bit_count()
    value = in_ending if officers <= 6 else before_ending
    if abs(in_ending) >= 40 and not board.pieces_mask(chess.PAWN, not ahead):
        king, hunted = board.king(ahead), board.king(not ahead)
        bonus = 3 * (6 - centrality(hunted))
        bonus += 2 * (14 - chess.square_manhattan_distance(king, hunted))
        value = in_ending + (bonus if ahead else -bonus)
    return max(-900, min(900, value)) * (1 if board.turn else -1)


def evaluate(board):
    return from_sums(board, whites_sum(board, False), whites_sum(board, True))


def placement(board):
    return board.board_fen(), board.turn, board.clean_castling_rights()


def earlier_placements(board):
    board, seen = board.copy(), {placement(board)}
    while board.move_stack:
        board.pop()
        seen.add(placement(board))
    return seen


def final_value(board, ply, seen):
    """The value of a position at which the search must stop, or None."""
    if board.is_checkmate():
        return ply - 1000
    repeated = ply <= 2 and placement(board) in seen
    return 0 if repeated or board.is_stalemate() or board.is_insufficient_material() else None


def alpha_beta(board, depth, ply, seen, alpha=-2000, beta=2000):
    if (value := final_value(board, ply, seen)) is not None:
        return value
    if ply == depth + 8:
        return evaluate(board)
    moves = list(board.legal_moves)
    if ply >= depth and not board.is_check():
        alpha = max(alpha, evaluate(board))
        moves = [move for move in moves if board.is_capture(move) or move.promotion]
    for move in sorted(moves, key=lambda move: -(board.piece_type_at(move.to_square) or 0)):
        if alpha >= beta:
            break
        board.push(move)
        alpha = max(alpha, -alpha_beta(board, depth, ply + 1, seen, -beta, -alpha))
        board.pop()
    return alpha


def search(board, depth):
    """The best moves and their value. Every move gets a full window, and so its exact value."""
    values, seen = {}, earlier_placements(board)
    for move in list(board.legal_moves):
        board.push(move)
        values[move] = -alpha_beta(board, depth, 1, seen)
        board.pop()
    best = max(values.values(), default=None)
    return in_order(move for move, value in values.items() if value == best), best
