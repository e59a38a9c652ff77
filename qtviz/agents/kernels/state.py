"""What the learners' kernels work on. Python allocates all of it, and none of it is ever saved."""

from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.schema import KeyframeRow, ReviewRow, UpdateRow
from qtviz.agents.settings import LearnerSettings
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.log import CellRow, RemovalRow
from qtviz.runs.rows import Floats, Ints, RowArray, StepRow

BATCH = 4096
"""The most steps that the buffers hold: a few milliseconds of compiled play."""


class Counters(TypedDict):
    """A learner's running state. Those named `new_…` count the rows in this batch's buffers."""

    listed: int
    since_keyframe: int
    last_step: int
    last_cell: int
    last_old: float
    """The cell of SARSA's last update, and its value before that."""
    watched: int
    parent: int
    """The case last retrieved or, with living cases, the one in use."""
    retrieved_step: int
    unproven: bool
    """With `retrieve_once`: whether no window has been won since the last retrieval."""
    own_similarity: bool
    """Whether Python fills `Cases.similarities` before a search, from a user's function."""
    run: int
    cases: int
    case_cells: int
    next_id: int
    relearn_id: int
    """When `next_id` reaches this, the feature weights must be learned again."""
    tunings: int
    pool_used: int
    pool_shift: int
    """Cell i of the pool is, if written in this batch, row `i + pool_shift` of `cells`."""
    new_updates: int
    new_keyframes: int
    new_reviews: int
    new_cases: int
    new_removals: int
    new_tunings: int


class Slot(KeyframeRow):
    """A case's row in the record, without its features, and what the learner knows of it."""

    run: int
    game: int
    decision: int
    opponent: int
    parent: int
    pool_start: int
    useful_step: int
    """When it was stored, or last won the window after its retrieval."""
    tuning: int
    """The row of `tunings` that has its own weights, or `NONE`."""


class TuningRow(StepRow):
    id: int


class Window(NamedTuple):
    """A stretch of steps and its result. The last three fields go into a stored case's origin."""

    first_step: int
    last_step: int
    points: float
    par: float
    """The points to beat, such as the enemy's."""
    game: int = UNKNOWN
    decision: int = UNKNOWN
    opponent: int = UNKNOWN


class QLearner(NamedTuple):
    """Retaliate. Its Q-table is flat: cell `state * actions + action`."""

    settings: RowArray[LearnerSettings]
    counters: RowArray[Counters]
    values: Floats
    visits: NDArray[np.int32]
    forbidden: NDArray[np.bool_]
    is_listed: NDArray[np.bool_]
    listed: NDArray[np.int32]
    """The cells that have been given a value, ascending. Only these are ever copied."""
    action_scores: Floats
    """Shape (actions,): working space for Q + bonus."""
    pool: RowArray[CellRow]
    """The cells of the cases' tables, and those of this batch's keyframes."""
    updates: RowArray[UpdateRow]
    keyframes: RowArray[KeyframeRow]


class Cases(NamedTuple):
    """A case base in slots, of which the first `counters["cases"]` are in use, in no order."""

    slots: RowArray[Slot]
    ids: Ints
    case_weights: Floats
    features: Floats
    """Shape (features, slots)."""
    local_weights: Floats
    """The same shape, or empty if all cases share `weights`."""
    weights: Floats
    slopes: Floats
    last_query: Floats
    """The features that the last retrieval looked for."""
    similarities: Floats
    """Working space for a retrieval, as are `best` and `merits`."""
    best: Ints
    merits: Floats


class CaseBuffers(NamedTuple):
    """A batch's new rows. Vectors lie apart, so that one kernel serves any number of features."""

    reviews: RowArray[ReviewRow]
    queries: Floats
    cases: RowArray[Slot]
    case_features: Floats
    removals: RowArray[RemovalRow]
    tunings: RowArray[TuningRow]
    tuned_weights: Floats


class Learner(NamedTuple):
    """CBRetaliate."""

    q: QLearner
    cases: Cases
    buffers: CaseBuffers
