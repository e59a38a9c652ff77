"""Counts move sequences with the compiled move generator, to check and time it."""

import numpy as np

from qtviz.chess.kernels.moves import EVERY_MOVE, MAX_MOVES, ZERO, generate
from qtviz.chess.kernels.position import load, play, plies_of, store
from qtviz.chess.kernels.search import Frame
from qtviz.runs.kernels.jit import entry
from qtviz.runs.rows import new_rows


@entry
def count_leaves(positions, depth, frames, moves):
    """Perft of the first position, for a depth of at least 1."""
    position, ply, start, leaves = load(positions[0]), 0, ZERO, 0
    while True:
        frame, end = frames[ply], generate(position, moves, start, EVERY_MOVE)
        if ply == depth - 1:
            leaves, end = leaves + end - start, start
        store(frame, position)
        frame.next, frame.end = start, end
        while frame.next == frame.end:
            ply -= 1
            if ply < 0:
                return leaves
            frame = frames[ply]
        position, start = play(load(frame), moves[frame.next]), frame.end
        frame.next += 1
        ply += 1


def perft(board, depth):
    room = new_rows(Frame, depth), np.zeros(depth * MAX_MOVES, np.int64)
    return count_leaves(plies_of(board), depth, *room) if depth else 1
