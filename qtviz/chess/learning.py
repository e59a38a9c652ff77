"""A case base learned from games that were played elsewhere."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import chess
import numpy as np

from qtviz.chess.codes import move_code, position_of
from qtviz.chess.faults import fault_of
from qtviz.chess.game import begin
from qtviz.chess.layout import NO_CASE, NO_MOVE, TABLES
from qtviz.chess.played import RESULTS, ChessRun, learner_side
from qtviz.chess.settings import ChessSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.record import PROLOGUE


class ForeignGame(NamedTuple):
    start: chess.Board
    moves: Sequence[chess.Move]
    result: str
    """As in PGN. The moves of a game with no result are stored but not rated."""


def learn(
    games: Iterable[ForeignGame],
    name: str = "Learned cases",
    settings: ChessSettings | None = None,
) -> ChessRun:
    """A run with no steps, whose learner has stored and rated both sides' moves, game by game.

    `games` is read once, so it may parse and report progress as it goes. A game is learned up to
    its first null move. Chess960, variants and impossible positions are left out;
    `about["learned"]` has the number of `games` that gave a move and, under `skipped`, a line for
    each that was left out.
    """
    from qtviz.chess.kernels.match import replay, study
    from qtviz.chess.kernels.memory import (
        BOTH_COLORS,
        PLY,
        RATING_RULES,
        Verdict,
        new_memory,
        with_room,
    )
    from qtviz.chess.kernels.search import new_stack

    run = begin(settings or ChessSettings())
    rule, side = RATING_RULES[run.settings.rating_rule], learner_side(run.settings).value
    memory, scratch = new_memory(np.empty(0, TABLES["cases"])), new_stack().moves
    ratings, skipped, learned = run.record["ratings"], [], 0
    for number, (start, moves, result) in enumerate(games):
        if fault := "it is Chess960" if start.chess960 else fault_of(start):
            skipped.append(f"Game {number + 1}: {fault}.")
            continue
        codes = [move_code(move) for move in takewhile(bool, moves)]
        plies = np.empty(len(codes) + 1, PLY)
        plies[0] = (*position_of(start), NO_MOVE, NO_CASE)
        plies["move"][:-1], plies["case"] = codes, NO_CASE
        if (legal := replay(plies, scratch)) < len(codes):
            move = moves[legal].uci()
            raise SettingError(
                f"Game {number + 1} has an illegal move, {move}, at ply {legal + 1}."
            )
        score, colors = (RESULTS.index(result), BOTH_COLORS) if result in RESULTS else (0, 0)
        memory, rows = with_room(memory, len(codes)), np.empty(len(codes), TABLES["ratings"])
        verdict = Verdict(PROLOGUE, number, score, side, colors, rule)
        ratings = ratings.extended(rows[: study(memory, plies[:-1], verdict, rows)])
        learned += bool(codes)
    record = run.record.replaced(ratings=ratings)
    return replace(
        run,
        name=name,
        record=record.extended({"cases": memory.cases[: memory.size[0]]}),
        about={"learned": {"games": learned, "skipped": skipped}},
    )
