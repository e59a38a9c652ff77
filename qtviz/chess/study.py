"""Chess matches in a study, and what is measured in them."""

from collections.abc import Collection
from typing import Any, Self

import chess
import numpy as np
from pydantic import Field, model_validator

from qtviz.chess.game import CHESS, begin
from qtviz.chess.played import ChessRun
from qtviz.chess.settings import ChessSettings
from qtviz.chess.summary import first_win_streak, summarise, winning_lines
from qtviz.runs.outcome import Measure, Outcome, block_ends, block_means, fifth, running_means
from qtviz.runs.study import FIRST_KEYS, RunContext, RunSpec

_MEASURES = {
    "score": Measure("Score", "A win counts 1 and a draw ½."),
    "late_score": Measure("Late score", "The score over the last fifth of the games."),
    "repeats": Measure("Repeated games", "The games that repeat an earlier one move for move."),
    "new_score": Measure("Score in new games", "The score over the games that repeat none."),
    "case_use": Measure("Case use", "Moves taken from cases, over all the player's moves."),
    "hold": Measure.count_of(
        "Games until it holds",
        "The first game of ten straight wins; one more than the match has, if there is none.",
    ),
    "held": Measure(
        "Matches that hold", "Whether the match has ten straight wins.", yes_or_no=True
    ),
    "lines": Measure.count_of("Winning lines", "Won games played at least three times."),
    "first_line": Measure.count_of(
        "Game of the first line", "Matches with no winning line are left out."
    ),
    "any_line": Measure(
        "Matches with a line", "Whether the match has a winning line.", yes_or_no=True
    ),
    "both_lines": Measure(
        "Lines for both colours", "Whether each colour has a winning line.", yes_or_no=True
    ),
}
_CURVES = {
    "score_so_far": Measure("Score so far", "The mean score of all games up to this one."),
    "recent_score": Measure("Recent score", "The mean score since the point before."),
    "case_use_so_far": Measure("Case use so far", "The case-use ratio up to this game."),
}


class MatchSpec(RunSpec):
    GAME, MEASURES, CURVES = CHESS, _MEASURES, _CURVES
    PADDING = FIRST_KEYS
    LINE_COLUMNS = ("colour", "moves", "found", "played")

    settings: ChessSettings = Field(alias="chess")

    def play(self, seed: int, context: RunContext) -> ChessRun:
        return context.play(begin(self.settings.changed(seed=seed)))

    def measure(self, run: ChessRun, wanted: Collection[str], context: RunContext) -> Outcome:
        games, lines = summarise(run), winning_lines(run)
        streak, ends = first_win_streak(games), block_ends(len(games), 2)
        case_use = np.cumsum(games.case_moves) / np.cumsum(games.moves)
        # The same moves with the colours swapped are another game for the player.
        played = np.column_stack([run.record["games"].column("line"), games.white])
        new = np.unique(played, axis=0, return_index=True)[1]
        return Outcome.of(
            measures={
                "score": games.score.mean(),
                "late_score": games.score[-fifth(len(games)) :].mean(),
                "repeats": 1 - len(new) / len(games),
                "new_score": games.score[new].mean(),
                "case_use": case_use[-1],
                "hold": (len(games) if streak is None else streak) + 1,
                "held": float(streak is not None),
                "lines": len(lines),
                "first_line": lines[0].found + 1 if lines else None,
                "any_line": float(bool(lines)),
                "both_lines": float(len({line.color for line in lines}) == 2),
            },
            x=ends.tolist(),
            curves={
                "score_so_far": running_means(games.score, ends),
                "recent_score": block_means(games.score, ends),
                "case_use_so_far": case_use[ends - 1].tolist(),
            },
            lines=[
                (chess.COLOR_NAMES[line.color], line.moves, line.found + 1, len(line.games))
                for line in lines
            ],
        )

    def reported_settings(self) -> dict[str, Any]:
        values = super().reported_settings()
        return {name: value for name, value in values.items() if not name.startswith("engine_")}

    @property
    def effort(self) -> float:
        return 1000 * self.settings.games

    @property
    def kernels(self) -> Collection[str]:
        return ("chess",)

    @model_validator(mode="after")
    def _check_players(self) -> Self:
        if {"human", "engine"} & set(self.settings.sides) or self.settings.engine_path:
            raise ValueError("A study plays built-in players only, never a person or an engine")
        return self
