"""Which situation a stored case describes.

The record has the situation at the step that stored a case. That is not always the one that the
case will match: its window may straddle a change, and a revision keeps the features of the case
that it replaces.
"""

from typing import Any

import numpy as np

from qtviz.runs.record import PROLOGUE, Record
from qtviz.runs.registry import game_named, game_names
from qtviz.runs.rows import Ints
from qtviz.runs.run import Run

SUPERSEDED = 2
"""The reason for a removal after which a revision took the case's place."""


def first_versions(record: Record, ids: Ints) -> Ints:
    """For each case, the one whose features it has: itself, unless it is a revision."""
    removals = record["removals"].read()
    revised = removals[removals["reason"] == SUPERSEDED]
    if not len(revised):
        return ids
    steps = record["cases"].column("step")
    first, revisions = np.arange(len(steps)), np.searchsorted(steps, revised["step"])
    valid = (revised["id"] >= 0) & (revised["id"] < revisions) & (revisions < len(steps))
    first[revisions[valid]] = revised["id"][valid]
    while ((earlier := first[first]) != first).any():
        first = earlier
    return first[ids]


def window_situations(run: Run[Any], last_steps: Ints) -> Ints:
    """Shape (windows, steps): the situation at each step that a window's features measure.

    A window of episodes has the features of its last one.
    """
    length = 1 if run.settings.window_in_episodes else run.settings.window
    steps = (last_steps[:, None] + np.arange(1 - length, 1)).clip(0)
    distinct, places = np.unique(steps, return_inverse=True)
    situations_at = game_named(run.game).situations_at
    assert situations_at is not None
    return situations_at(run, distinct)[places.reshape(steps.shape)]


def case_situations(run: Run[Any], ids: Ints) -> Ints:
    """The situation that held for most of the window that each case's features were measured in.

    A tie goes to the earlier one, whose effects linger. Starting cases keep their own labels.
    """
    known = run.game in game_names() and game_named(run.game).situations_at
    firsts, places = np.unique(
        first_versions(run.record, ids) if known else ids, return_inverse=True
    )
    cases = run.record["cases"].take(firsts)
    labels, played = cases["opponent"].astype(np.int64), cases["step"] != PROLOGUE
    if known and played.any():
        windows = window_situations(run, cases["step"][played].astype(np.int64))
        length, present = windows.shape[1], np.unique(windows)
        votes = 2 * length**2 - np.arange(length)
        labels[played] = present[np.argmax([(windows == one) @ votes for one in present], axis=0)]
    return labels[places]
