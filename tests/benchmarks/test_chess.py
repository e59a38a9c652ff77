"""Chess beside python-chess, Stockfish and NumPy, on positions and cases from real matches."""

import random

import chess
import chess.engine
import numpy as np
import pytest

from qtviz.chess.encoding import position_of
from qtviz.chess.explorer import explore, review
from qtviz.chess.kernels.memory import match, new_memory
from qtviz.chess.kernels.moves import EVERY_MOVE, ZERO, generate
from qtviz.chess.kernels.position import load, plies_of
from qtviz.chess.kernels.positional import search_all
from qtviz.chess.kernels.search import new_stack
from qtviz.chess.learning import ExternalGame, learn
from qtviz.chess.played import board_at
from qtviz.chess.schema import PLANES, TABLES, Source
from qtviz.chess.search import top_moves
from qtviz.chess.summary import summarise
from qtviz.chess.why import why
from qtviz.runs.kernels.jit import entry
from tests.benchmarks.conftest import format, seconds_for
from tests.chess.games import played_game
from tests.chess.oracle import VALUES, count_leaves, in_order, lead, play
from tests.chess.perft import perft
from tests.chess.test_engine import STOCKFISH


def gain(board, move):
    taken = chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)
    return VALUES.get(taken, 0) + VALUES.get(move.promotion, 1) - 1


def ordered(board):
    return sorted(((gain(board, move), move) for move in board.legal_moves), key=lambda p: -p[0])


def alpha_beta(board, material, depth, ply, alpha, beta):
    if depth == 0:
        return ply - 1000 if board.is_checkmate() else material
    best = None
    for won, move in ordered(board):
        board.push(move)
        value = -alpha_beta(board, -material - won, depth - 1, ply + 1, -beta, -alpha)
        board.pop()
        best, alpha = value if best is None else max(best, value), max(alpha, value)
        if alpha >= beta:
            break
    if best is None:
        return ply - 1000 if board.is_check() else 0
    return best


def tied_moves(board, depth):
    """The same search on python-chess: gains first, running material, a window open to ties."""
    values, best, material = {}, -2000, lead(board)
    for won, move in ordered(board):
        board.push(move)
        values[move] = -alpha_beta(board, -material - won, depth - 1, 1, -2000, 1 - best)
        board.pop()
        best = max(best, values[move])
    return in_order(move for move, value in values.items() if value == best)


def searched_boards(run):
    for number in range(len(run.record["games"])):
        board = chess.Board()
        for move in played_game(run, number).moves:
            if move.source.is_searched:
                yield board.copy(stack=False)
            board.push(move.move)


def search_job(boards, depth, positional=False):
    roots = np.concatenate([plies_of(board) for board in boards], dtype=plies_of(boards[0]).dtype)
    stack = new_stack()
    tied = np.empty(218 * len(roots), np.int64)
    return lambda: search_all(roots, depth, positional, stack, tied, np.empty(len(roots), np.int64))


@pytest.fixture(scope="module")
def match_run():
    return play(games=500, seed=11)


@pytest.fixture(scope="module")
def boards(match_run):
    return list(searched_boards(match_run))


@pytest.fixture(scope="module")
def long_run():
    run = play(opponent="abr", games=9000, seed=12)
    assert len(run.record["cases"]) >= 1_000_000
    return run


@pytest.mark.parametrize(("depth", "count"), [(3, 200), (4, 30)])
def test_decision(versus, boards, depth, count):
    sample = random.Random(0).sample(boards, count)
    assert top_moves(sample, depth) == [tied_moves(board, depth) for board in sample]
    peers = {"python-chess": seconds_for(lambda: [tied_moves(board, depth) for board in sample])}
    if STOCKFISH:
        with chess.engine.SimpleEngine.popen_uci(STOCKFISH) as engine:
            limit = chess.engine.Limit(depth=depth)
            peers["Stockfish, all lines"] = seconds_for(
                lambda: [engine.analyse(board, limit, multipv=256) for board in sample]
            )
    versus(f"Depth-{depth} decision in a match", search_job(sample, depth), peers, per=count)
    versus(f"Depth-{depth} `top_moves`", lambda: top_moves(sample, depth), peers, per=count)


def test_perft(versus):
    board = chess.Board()
    versus("Perft 4", lambda: perft(board, 4), {"python-chess": lambda: count_leaves(board, 4)})


def test_match(figure, boards):
    whole, search = (
        seconds_for(lambda: play(games=500, seed=11)),
        seconds_for(search_job(boards, 3)),
    )
    figure("A 500-game MACE2 match", f"{format(whole)}, {whole / search:.2f}× its searches")


def test_refined_match(versus, figure):
    settings = {"preset": "refined", "player": "mace3", "opponent": "abr", "games": 500, "seed": 11}
    run = play(**settings)
    whole = seconds_for(lambda: play(**settings))
    search = seconds_for(search_job(list(searched_boards(run)), 3))
    figure("A 500-game refined match", f"{format(whole)}, {whole / search:.2f}× its searches")
    chosen = np.flatnonzero(run.record["steps"].column("source") == Source.PATTERN).tolist()
    steps = random.Random(0).sample(chosen, 50)
    versus("Why patterns chose a move", lambda: [why(run, at + 1) for at in steps], per=len(steps))


@entry
def match_all(memory, queries, moves, matches):
    found = 0
    for index in range(len(queries)):
        position = load(queries[index])
        legal = moves[: generate(position, moves, ZERO, EVERY_MOVE)]
        found += match(memory, ZERO, position, np.bool_(True), legal, matches)
    return found


@pytest.mark.parametrize("size", [20_000, 1_000_000])
def test_near_lookup(versus, figure, long_run, size):
    cases = long_run.record["cases"].read()
    memory = new_memory(cases[:size])
    queries = cases[np.random.default_rng(0).choice(np.arange(size, len(cases)), 5000)]
    moves, matches = new_stack().moves, np.empty(size, TABLES["matches"])
    columns = {name: cases[name][:size].copy() for name in (*PLANES, "turn")}

    def scan(query):
        differing = columns[PLANES[0]] ^ query[PLANES[0]]
        for plane in PLANES[1:]:
            differing |= columns[plane] ^ query[plane]
        near = np.bitwise_count(differing) <= 2
        return np.flatnonzero(near & (columns["turn"] == query["turn"]))

    ours = seconds_for(lambda: match_all(memory, queries, moves, matches)) / len(queries)
    theirs = seconds_for(lambda: [scan(query) for query in queries[:50]]) / 50
    versus(f"Near lookup among {size:,} chess cases", ours, {"NumPy scan": theirs})
    held = sum(array.nbytes for array in memory) / size
    figure(f"Memory for {size:,} chess cases, just after growing", f"{held:.0f} bytes a case")


@pytest.mark.parametrize("which", ["match_run", "long_run"])
def test_views(versus, request, which):
    run = request.getfixturevalue(which)
    cursors = random.Random(0).sample(range(run.steps), 20)
    moves = [move.move for move in played_game(run, 7).moves]

    def seek(cursor):
        game = played_game(run, run.record.game_at(cursor))
        return game, board_at(run, cursor), why(run, cursor), summarise(run, cursor)

    size = f"in a {run.settings.games:,}-game chess run"
    versus(f"Seek {size}", lambda: [seek(cursor) for cursor in cursors], per=len(cursors))
    versus(f"Case explorer {size}", lambda: explore(run, run.steps, chess.Board()))
    versus(f"Review of a game {size}", lambda: review(run, run.steps, chess.Board(), moves))


def test_learning(versus, long_run):
    played = [played_game(long_run, number) for number in range(1000)]
    games = [ExternalGame(chess.Board(), [m.move for m in g.moves], g.result) for g in played]

    def in_a_dictionary():
        scores = {}
        for start, moves, result in games:
            board = start.copy()
            for move in moves:
                scores.setdefault((position_of(board), move), []).append(result)
                board.push(move)

    versus("Learning a game", lambda: learn(games), {"python-chess": in_a_dictionary}, len(games))
