"""What a study can measure, by kind of run."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

Kind = Literal["chess", "domination", "clusters"]

_COUNT = (0, math.inf)


class Measure(NamedTuple):
    label: str
    meaning: str
    percent: bool = True
    decimals: int = 1
    yes_or_no: bool = False
    """Whether each run's value is 1 or 0."""
    limits: tuple[float, float] = (0, 1)
    """No value lies outside these."""

    def format(self, value: float, *, signed: bool = False) -> str:
        """A value as people read it. The difference of two percentages is in points."""
        if math.isnan(value):
            return "–"
        shown = (100 * value if self.percent else value) + 0.0
        text = f"{shown:{'+' * signed},.{self.decimals}f}".replace("-", "−")
        return text + "%" * (self.percent and not signed)


MEASURES: Mapping[Kind, Mapping[str, Measure]] = {
    "chess": {
        "score": Measure("Score", "A win counts 1 and a draw ½."),
        "late_score": Measure("Late score", "The score over the last fifth of the games."),
        "case_use": Measure("Case use", "Moves taken from cases, over all the player's moves."),
        "hold": Measure(
            "Games until it holds",
            "The first game of ten straight wins; one more than the match has, if there is none.",
            percent=False,
            limits=_COUNT,
        ),
        "held": Measure(
            "Matches that hold", "Whether the match has ten straight wins.", yes_or_no=True
        ),
        "lines": Measure(
            "Winning lines", "Won games played at least three times.", percent=False, limits=_COUNT
        ),
        "first_line": Measure(
            "Game of the first line",
            "Matches with no winning line are left out.",
            percent=False,
            limits=_COUNT,
        ),
        "any_line": Measure(
            "Matches with a line", "Whether the match has a winning line.", yes_or_no=True
        ),
        "both_lines": Measure(
            "Lines for both colours", "Whether each colour has a winning line.", yes_or_no=True
        ),
    },
    "domination": {
        "share": Measure("Score share", "The agent's share of each game's points."),
        "early_share": Measure("Early share", "The score share over the first fifth of the games."),
        "late_share": Measure("Late share", "The score share over the last fifth of the games."),
        "regret": Measure(
            "Regret",
            "The score share lost against the best fixed reply to each opponent.",
            limits=(-1, 1),
        ),
        "recovery": Measure(
            "Decisions to recover",
            "From a change of opponent to the end of the first winning window, or of the turn.",
            percent=False,
            limits=_COUNT,
        ),
        "reuse": Measure("Retrievals that won", "Whether the window after a retrieval was won."),
        "early_reuse": Measure(
            "Early retrievals that won", "The same, over the first fifth of the games."
        ),
        "invariants": Measure(
            "Invariant states",
            "Those found in the training run's cases.",
            percent=False,
            limits=_COUNT,
        ),
    },
    "clusters": {
        "rand_index": Measure(
            "Adjusted Rand index",
            "How well the clusters follow the opponents: 1 fully, 0 by chance.",
            percent=False,
            decimals=2,
            limits=(-1, 1),
        ),
    },
}

CURVES: Mapping[Kind, Mapping[str, Measure]] = {
    "chess": {
        "score_so_far": Measure("Score so far", "The mean score of all games up to this one."),
        "recent_score": Measure("Recent score", "The mean score since the point before."),
        "case_use_so_far": Measure("Case use so far", "The case-use ratio up to this game."),
    },
    "domination": {
        "recent_share": Measure("Recent score share", "The mean share since the point before."),
        "share_so_far": Measure("Score share so far", "The mean share up to this game."),
    },
    "clusters": {"rand_index": MEASURES["clusters"]["rand_index"]},
}

CURVE_STEP: Mapping[Kind, str] = {"chess": "Game", "domination": "Game", "clusters": "Decision"}
"""What the x of a curve counts."""
