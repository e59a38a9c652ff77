"""A study's chess matches, and what is measured in them."""

import chess
import numpy as np

from qtviz.chess.game import begin
from qtviz.chess.played import ChessRun
from qtviz.chess.summary import first_win_streak, summarise, winning_lines
from qtviz.experiments.outcome import Line, Outcome, block_ends, block_means, fifth
from qtviz.experiments.recipe import Recipe
from qtviz.runs.progress import Progress
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop


def play_match(recipe: Recipe, seed: int, progress: Progress) -> ChessRun:
    assert recipe.chess is not None
    return RunLoop(Document(), begin(recipe.chess.changed(seed=seed))).finish(progress)


def measure_match(run: ChessRun) -> Outcome:
    games, lines = summarise(run), winning_lines(run)
    hold, ends = first_win_streak(games), block_ends(len(games), 2)
    case_use = np.cumsum(games.case_moves) / np.cumsum(games.moves)
    return Outcome.of(
        measures={
            "score": games.score.mean(),
            "late_score": games.score[-fifth(len(games)) :].mean(),
            "case_use": case_use[-1],
            "hold": (len(games) if hold is None else hold) + 1,
            "held": float(hold is not None),
            "lines": len(lines),
            "first_line": lines[0].found + 1 if lines else None,
            "any_line": float(bool(lines)),
            "both_lines": float(len({line.color for line in lines}) == 2),
        },
        x=ends.tolist(),
        curves={
            "score_so_far": (np.cumsum(games.score)[ends - 1] / ends).tolist(),
            "recent_score": block_means(games.score, ends),
            "case_use_so_far": case_use[ends - 1].tolist(),
        },
        lines=[
            Line(chess.COLOR_NAMES[line.color], line.moves, line.found + 1, len(line.games))
            for line in lines
        ],
    )
