"""Who is ahead in material, without the spikes of exchanges that are under way."""

from collections.abc import Iterable, Sequence

import chess
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qtviz.chess.lines import material_lead
from qtviz.runs.rows import Ints

_BRIEF = 3
"""The plies from a capture to its recapture, if a check or a threat comes in between."""


def settled(leads: Sequence[int], first: chess.Color) -> Ints:
    """White's leads at each ply of a game in which `first` starts, with its exchanges played out.

    After a capture that is answered by another, the side to move has the better of stopping and
    of going on as the game did. A running median then drops the leads that are only `_BRIEF`.
    """
    values = list(leads)
    for ply in range(len(values) - 2, 0, -1):
        if leads[ply - 1] != leads[ply] != leads[ply + 1]:
            better = max if (ply % 2 == 0) == first else min
            values[ply] = better(leads[ply], values[ply + 1])
    windows = sliding_window_view(np.pad(values, _BRIEF, "edge"), 2 * _BRIEF + 1)
    medians: Ints = np.sort(windows)[:, _BRIEF]
    return medians


def recaptures(board: chess.Board) -> list[chess.Move]:
    """The captures on the last move's square that are worth making, each by the least piece."""
    if not (board.move_stack and board.peek()):
        return []
    captures = board.generate_legal_captures(to_mask=chess.BB_SQUARES[board.peek().to_square])
    move = min(captures, key=lambda each: board.piece_type_at(each.from_square) or 0, default=None)
    if move is None:
        return []
    after = board.copy(stack=False)
    after.push(move)
    line = [move, *recaptures(after)]
    gain = material_lead(played(board, line)) - material_lead(board)
    return line if (gain > 0 if board.turn else gain < 0) else []


def played(board: chess.Board, moves: Iterable[chess.Move]) -> chess.Board:
    """A copy of the board after some moves, which are all that its stack holds."""
    board = board.copy(stack=False)
    for move in moves:
        board.push(move)
    return board


def advantage(start: chess.Board, moves: Sequence[chess.Move]) -> Ints:
    """White's settled lead at each ply from 0. An exchange left open is played out."""
    board, leads = start.copy(stack=False), [material_lead(start)]

    def follow(line: Sequence[chess.Move]) -> None:
        for move in line:
            board.push(move)
            leads.append(material_lead(board))

    follow(moves)
    if moves and leads[-1] != leads[-2]:
        follow(recaptures(board))
    return settled(leads, start.turn)[: len(moves) + 1]
