"""A case base learned from games that were played elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import chess
import numpy as np

from qtviz.chess.encoding import move_code
from qtviz.chess.game import begin
from qtviz.chess.played import RESULTS, ChessRun, learner_side
from qtviz.chess.schema import BOTH_COLORS, TABLES, RatingRow
from qtviz.chess.settings import ChessSettings
from qtviz.chess.validity import board_problem
from qtviz.runs.errors import SettingError
from qtviz.runs.record import PROLOGUE
from qtviz.runs.rows import choice_code, new_rows


class ExternalGame(NamedTuple):
    start: chess.Board
    moves: Sequence[chess.Move]
    result: str
    """As in PGN. The moves of a game with no result are stored but not rated."""


def learn(
    games: Iterable[ExternalGame],
    name: str = "Learned cases",
    settings: ChessSettings | None = None,
) -> ChessRun:
    """A run with no steps, whose learner has stored and rated both sides' moves, game by game.

    `games` is read once, so it may parse and report progress as it goes. A game is learned up to
    its first null move. Chess960, variants and impossible positions are left out;
    `about["learned"]` has the number of `games` that gave a move and, under `skipped`, a line for
    each that was left out.
    """
    from qtviz.chess.kernels.match import learn_game, replay
    from qtviz.chess.kernels.memory import GameResult, new_memory, with_room
    from qtviz.chess.kernels.position import plies_of
    from qtviz.chess.kernels.search import new_stack

    run = begin(settings or ChessSettings())
    rule = choice_code(ChessSettings, "rating_rule", run.settings.rating_rule)
    side = learner_side(run.settings).value
    memory, scratch = new_memory(np.empty(0, TABLES["cases"])), new_stack().moves
    ratings, skipped, learned = run.record["ratings"], [], 0
    for number, (start, moves, result) in enumerate(games):
        if problem := "it is Chess960" if start.chess960 else board_problem(start):
            skipped.append(f"Game {number + 1}: {problem}.")
            continue
        codes = [move_code(move) for move in takewhile(bool, moves)]
        plies = plies_of(start, codes)
        if (legal := replay(plies, scratch)) < len(codes):
            where = f"{moves[legal].uci()}, at ply {legal + 1}"
            raise SettingError(f"Game {number + 1} has an illegal move, {where}.")
        score, colors = (RESULTS.index(result), BOTH_COLORS) if result in RESULTS else (0, 0)
        memory, rows = with_room(memory, len(codes)), new_rows(RatingRow, len(codes), ratings.dtype)
        outcome = GameResult(PROLOGUE, number, score, side, colors, rule)
        ratings = ratings.extended(rows[: learn_game(memory, plies[:-1], outcome, rows)])
        learned += bool(codes)
    record = run.record.replaced(ratings=ratings)
    return replace(
        run,
        name=name,
        record=record.extended({"cases": memory.cases[: memory.size[0]]}),
        about={"learned": {"games": learned, "skipped": skipped}},
    )
