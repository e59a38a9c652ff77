"""What if a case had not been retrieved? The parts that are the same in every game.

Both sides go on learning, with storing and retrieving off and the situation held still. Otherwise
the side without the case would retrieve it a moment later, and nothing would be compared.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from qtviz.agents.plugins import plugin_names
from qtviz.agents.schema import Outcome
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run, S
from qtviz.runs.table import ChunkedTable

SEEDS = 100
MOST_SEEDS = MOST_STEPS = 2000
ENDLESS = 10_000_000
"""The most games that a run can be set to."""
_CASE_TABLES = ("cases", "removals", "reviews", "queries", "tunings")

Continuation = Callable[[int], Floats]
"""Plays on from a fixed moment with a seed, and gives what each step or episode earned."""


def retrieved_case(run: Run[Any], cursor: int) -> int:
    """The case that the last step before `cursor` retrieved, or `SettingError`."""
    reviews = run.record["reviews"].between(cursor - 1, cursor)
    if not len(reviews) or reviews[0]["outcome"] != Outcome.RETRIEVED:
        raise SettingError(
            f"No case was retrieved at step {cursor:,}. The retrieval log lists the steps."
        )
    if "learner" in plugin_names(run):
        raise SettingError("A what-if cannot copy your own learner, so it cannot play on.")
    return int(reviews[0]["case"])


def starting_points(run: Run[S], cursor: int, **held: Any) -> tuple[Run[S], Run[S]]:
    """The run just after a retrieval, and as it would have been without. Both have no cases.

    `held` are the settings that hold the situation still.
    """
    record = run.record.until(cursor)
    record = record.replaced(**{t: ChunkedTable.empty(record[t].dtype) for t in _CASE_TABLES})
    settings = run.settings_at(cursor - 1)
    settings = settings.changed(storing=False, retrieving=False, games=ENDLESS, **held)
    about = {**run.about, "plugins": {}}
    taken = replace(run, record=record, settings=settings, about=about, changes=(), plugins=None)
    # A retrieval reaches the live table as a keyframe.
    without = record.replaced(keyframes=record["keyframes"].until(cursor - 1))
    return taken, replace(taken, record=without)


def running_totals(play: Continuation, first_seed: int, seeds: int, progress: Progress) -> Floats:
    """Shape (seeds, 1 + steps). The first continuation has the run's own seed."""
    earned = []
    for index in range(seeds):
        progress(index / seeds)
        earned.append(play((first_seed + index) % 2**63))
    return np.pad(np.cumsum(earned, axis=1, dtype=np.float64), ((0, 0), (1, 0)))
