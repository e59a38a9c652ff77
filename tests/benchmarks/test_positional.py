"""The positional search beside the same search on python-chess, and what-if continuations."""

import random

import chess
import pytest

from qtviz.chess.search import top_moves
from qtviz.chess.what_if import SEEDS, Continuations, what_if
from qtviz.chess.why import why
from qtviz.gui.workspaces.chess.what_if import FIRST_SECONDS
from tests.benchmarks.conftest import seconds_for
from tests.benchmarks.test_chess import gain, search_job, searched_boards
from tests.chess.oracle import VALUES, in_order, play
from tests.chess.positional_oracle import from_sums, square_term, whites_sum

WORTH = {
    (color, kind, square): complex(
        *(
            (10 * VALUES.get(kind, 0) + square_term(chess.Piece(kind, color), square, ending))
            * (1 if color else -1)
            for ending in (False, True)
        )
    )
    for color in chess.COLORS
    for kind in chess.PIECE_TYPES
    for square in chess.SQUARES
}
"""Both sums in one number, as the kernel has them."""


def pushed(board, move, sums):
    """Play a move, and return the sums after it."""
    turn, kind, target = board.turn, board.piece_type_at(move.from_square), move.to_square
    unusual, taken = (
        board.is_castling(move) or board.is_en_passant(move),
        board.piece_type_at(target),
    )
    board.push(move)
    if unusual:
        return complex(whites_sum(board, False), whites_sum(board, True))
    sums += WORTH[turn, move.promotion or kind, target] - WORTH[turn, kind, move.from_square]
    return sums - WORTH[not turn, taken, target] if taken else sums


def ordered(board, moves, killer, by_squares):
    def key(move):
        kind, turn, won = board.piece_type_at(move.from_square), board.turn, gain(board, move)
        if won or move == killer:
            return -100 - (8 * won - kind + 20 * (move == killer))
        if not by_squares:
            return 0
        better = WORTH[turn, kind, move.to_square] - WORTH[turn, kind, move.from_square]
        return -better.real if turn else better.real

    return sorted(moves, key=key)


def alpha_beta(board, sums, depth, ply, alpha, beta, killers):
    if board.is_insufficient_material():
        return 0
    best, moves = -2000, []
    if ply == depth + 8 or (ply >= depth and not board.is_check()):
        best = from_sums(board, sums.real, sums.imag)
        if best < beta and ply < depth + 8:
            promotions = board.generate_legal_moves(
                board.pawns, chess.BB_BACKRANKS & ~board.occupied
            )
            moves = [*board.generate_legal_captures(), *promotions]
    else:
        moves = list(board.legal_moves)
    if not moves and not any(board.legal_moves):
        return ply - 1000 if board.is_check() else 0
    for move in ordered(board, moves, killers.get(ply) if ply < depth else None, ply < depth - 1):
        after = pushed(board, move, sums)
        value = -alpha_beta(board, after, depth, ply + 1, -beta, -max(alpha, best), killers)
        board.pop()
        if (best := max(best, value)) >= beta:
            killers[ply] = move
            break
    return best


def tied_moves(board, depth):
    """With the kernel's running sums, order of moves, killers and window."""
    sums, values, best, killers = (
        complex(whites_sum(board, False), whites_sum(board, True)),
        {},
        -2000,
        {},
    )
    for move in ordered(board, board.legal_moves, None, True):
        after = pushed(board, move, sums)
        values[move] = -alpha_beta(board, after, depth, 1, -2000, 1 - best, killers)
        board.pop()
        best = max(best, values[move])
    return in_order(move for move, value in values.items() if value == best)


def test_decision(versus):
    boards = list(searched_boards(play(evaluation="positional", games=20, seed=11)))
    sample, found = random.Random(0).sample(boards, 50), []
    peer = seconds_for(lambda: found.append([tied_moves(board, 3) for board in sample]))
    assert top_moves(sample, 3, evaluation="positional") == found[0]
    job = search_job(sample, 3, positional=True)
    versus("Depth-3 positional decision", job, {"python-chess": peer}, per=len(sample))


@pytest.mark.parametrize("evaluation", ["material", "positional"])
def test_what_if(versus, evaluation):
    run = play(evaluation=evaluation, games=500, seed=11)
    cursor = run.record.game_span(498).start + 2
    while not ((reason := why(run, cursor)) and reason.chosen):
        cursor += 1
    versus(
        f"First chess what-if after 498 games, {evaluation}",
        lambda: Continuations(run, cursor).play(SEEDS, FIRST_SECONDS).sentence,
    )
    versus(f"All {SEEDS} pairs, {evaluation}", lambda: what_if(run, cursor))
