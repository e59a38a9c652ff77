"""Slow, obvious chess on python-chess, and ways to make runs and positions."""

import random
from collections import defaultdict
from dataclasses import dataclass, field, replace

import chess

from qtviz.chess.game import CHESS, begin
from qtviz.chess.settings import ChessSettings
from qtviz.runs.runner import Runner
from qtviz.runs.table import ChunkedTable

VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}


def runner(cases=None, **settings):
    return Runner(CHESS, begin(ChessSettings(**settings), cases))


def play(cases=None, **settings):
    return runner(cases, **settings).finish()


def contents(run):
    return {name: table.read().tobytes() for name, table in run.record.tables.items()}


def with_rows(run, name, rows):
    table = ChunkedTable.empty(rows.dtype).extended(rows)
    return replace(run, record=run.record.replaced(**{name: table}))


def lead(board):
    return sum(
        value * (len(board.pieces(kind, board.turn)) - len(board.pieces(kind, not board.turn)))
        for kind, value in VALUES.items()
    )


def minimax(board, depth, ply):
    if board.is_checkmate():
        return ply - 1000
    if depth == 0:
        return lead(board)
    return max(move_values(board, depth, ply).values(), default=0)


def move_values(board, depth, ply=0):
    values = {}
    for move in list(board.legal_moves):
        board.push(move)
        values[move] = -minimax(board, depth - 1, ply + 1)
        board.pop()
    return values


def in_order(moves):
    return sorted(moves, key=lambda move: (move.from_square, move.to_square, move.promotion or 0))


def best_moves(board, depth):
    values = move_values(board, depth)
    best = max(values.values(), default=None)
    return in_order(move for move, value in values.items() if value == best)


def count_leaves(board, depth):
    if depth == 1:
        return board.legal_moves.count()
    leaves = 0
    for move in list(board.legal_moves):
        board.push(move)
        leaves += count_leaves(board, depth - 1)
        board.pop()
    return leaves


def scattered(rng: random.Random, most: int):
    """A valid position of a few pieces, often with castling rights or an en passant capture."""
    while True:
        board = chess.Board(None)
        for square in rng.sample(chess.SQUARES, rng.randint(1, most)):
            board.set_piece_at(square, chess.Piece.from_symbol(rng.choice("PPPNBRQpppnbrq")))
        if rng.random() < 0.3:
            board.set_piece_at(chess.E1, chess.Piece.from_symbol("K"))
            board.set_piece_at(rng.choice([chess.A1, chess.H1]), chess.Piece.from_symbol("R"))
        else:
            board.set_piece_at(rng.choice(chess.SQUARES), chess.Piece.from_symbol("K"))
        corner = rng.choice([chess.A8, chess.H8, chess.A1, rng.choice(chess.SQUARES)])
        board.set_piece_at(corner, chess.Piece.from_symbol("k"))
        board.turn = rng.random() < 0.6
        if board.turn and rng.random() < 0.3:
            file = rng.randint(1, 6)
            board.set_piece_at(chess.A5 + file, chess.Piece.from_symbol("p"))
            board.set_piece_at(chess.A5 + file + rng.choice([-1, 1]), chess.Piece.from_symbol("P"))
            board.ep_square = chess.A6 + file
        board.castling_rights = chess.BB_CORNERS
        board.castling_rights = board.clean_castling_rights()
        if board.is_valid():
            return board.mirror() if rng.random() < 0.5 else board


def differing(one, other):
    """Between two lists of the 64 squares' contents."""
    return {square for square in chess.SQUARES if one[square] != other[square]}


def squares(board):
    return str(board.transform(chess.flip_vertical)).split()


@dataclass
class SlowCase:
    id: int
    epd: str
    squares: list
    turn: bool
    move: chess.Move
    rating: float = 0.5
    scores: list = field(default_factory=list)
    games: list = field(default_factory=list)


class SlowMemory:
    """One learner's cases, kept as the method describes them."""

    def __init__(self, ids, rule="halfway"):
        self.ids, self.rule = ids, rule
        self.cases = {}
        self.played = {}
        self.by_move = defaultdict(list)

    def matching(self, board, near):
        here, epd = squares(board), board.epd()
        found = [
            case
            for move in board.legal_moves
            for case in self.by_move[move]
            if case.turn == board.turn
            and (len(differing(here, case.squares)) <= 2 if near else case.epd == epd)
        ]
        return sorted(found, key=lambda case: (-case.rating, case.id))

    def store(self, board, move):
        key = board.epd(), move
        if key not in self.cases:
            self.cases[key] = SlowCase(next(self.ids), key[0], squares(board), board.turn, move)
            self.by_move[move].append(self.cases[key])
        self.use(self.cases[key])

    def use(self, case):
        self.played[case.id] = case

    def rate(self, game, white_score):
        for case in self.played.values():
            score = white_score if case.turn else 1 - white_score
            case.scores.append(score)
            case.games.append(game)
            if self.rule == "mean":
                case.rating = (0.5 + sum(case.scores)) / (1 + len(case.scores))
            else:
                case.rating += (score - case.rating) / 2
        self.played = {}
