"""A match's results, as columns and as the command line reports them."""

import numpy as np

from qtviz.chess.played import ChessRun, learner_side
from qtviz.chess.schema import Ending
from qtviz.chess.settings import PLAYERS
from qtviz.chess.summary import summarise
from qtviz.runs.formatting import counted
from qtviz.runs.game import Columns, Report

_ENDINGS = np.array([ending.label for ending in Ending], object)


def result_columns(run: ChessRun) -> Columns:
    summary = summarise(run, side=learner_side(run.settings))
    return {
        "game": np.arange(1, len(summary.score) + 1),
        "colour": np.where(summary.white, "white", "black"),
        "score": summary.score,
        "moves": summary.moves,
        "case_moves": summary.case_moves,
        "case_use": summary.case_use,
        "cases": summary.cases,
        "ending": _ENDINGS[summary.ending],
    }


def report(run: ChessRun) -> Report:
    """From the player's side, even if it is the opponent that learns."""
    summary = summarise(run)
    columns = summary.score.tolist(), summary.moves.tolist(), summary.case_moves.tolist()
    games = [
        {"score": score, "moves": moves, "case_moves": case_moves}
        for score, moves, case_moves in zip(*columns, strict=True)
    ]
    colours, endings = np.where(summary.white, "White", "Black"), _ENDINGS[summary.ending]
    cases, case_use = int(summary.cases[-1]), summary.case_moves.sum() / max(1, summary.moves.sum())
    return Report(
        ["Game", "Colour", "Score", "Moves", "From cases", "Ending"],
        zip(range(1, len(games) + 1), colours, *columns, endings, strict=True),
        f"{PLAYERS[run.settings.player].label} scored {summary.score.mean():.1%} in "
        f"{counted(len(games), 'game')}, took {case_use:.1%} of its moves from cases, "
        f"and has {counted(cases, 'case')}.",
        {"games": games, "cases": cases},
    )
