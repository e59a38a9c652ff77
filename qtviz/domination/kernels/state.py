"""What the kernels work on. Python allocates all of it, and none of it is ever saved."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import ORIGIN
from qtviz.runs.record import STEP
from qtviz.runs.table import Rows

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Row = Any
"""One row of a structured array. Writing to it writes to the array."""

whole = cast(Callable[[Any], int], np.int64)
"""Widens a field or a constant. Numba's `int` keeps its type, and would compile callees twice."""

CHOICE_STREAM, COMBAT_STREAM, SCHEDULE_STREAM, STREAMS = 0, 2, 4, 5
"""The first two are pairs: add the side."""


def _fields(**names: str) -> np.dtype[Any]:
    return np.dtype([(name, kind) for kind, listed in names.items() for name in listed.split()])


RULES = _fields(
    i8="seed games bots held_limit decision_limit respawn_ticks switch_every shuffled",
    f8="range_squared",
)
TEAM = _fields(i8="code kind action enemy_label")
"""`action` is a fixed team's; `enemy_label` is how the origins of its cases name its enemy."""

FIGHTER = _fields(i8="cell health order target gap wound")
TAPE_COUNTS = _fields(i8="steps games events")

TRAITS = _fields(
    f8="alpha gamma epsilon bonus threshold local_rate",
    i8="learning storing retrieving at_random utility_reward window cell_limit run "
    "counted_steps nearest_bots living_cases",
)
MIND = _fields(
    i8="listed stale last_step watched parent retrieved_step "
    "cases case_cells next_id relearn_id tunings pool_used pool_shift"
)
"""A learner's running state.

`stale` counts updates since the last keyframe. `parent` is the case last retrieved or, with living
cases, the one in use. Cell i of the pool is, if it was written in this batch, row `i + pool_shift`
of the record's `cells`.
"""

NOTE_COUNTS = _fields(i8="updates keyframes reviews stored removals tunings")
SLOT = np.dtype(
    [
        STEP,
        *ORIGIN.descr,
        *_fields(i8="first_cell cell_count pooled_at useful_step tuning").descr,
    ]
)


class World(NamedTuple):
    """The map, the rules and the teams; see `Arena` and `Spaces` for the shapes."""

    rules: Rows
    walls: NDArray[np.bool_]
    points: Ints
    """Shape (cells, 2): x and y."""
    hops: Ints
    """Shape (locations, cells): where a bot is after walking for a tick."""
    walks: Floats
    distances: Floats
    location_cells: Ints
    spawn_cells: Ints
    owners: Ints
    utility: Ints
    mirrored: Ints
    destinations: Ints
    deals: Ints
    """Shape (bots!, bots): every order of the bots, their own first."""
    policy: Ints
    turns: Rows
    """Shape (opponents, 2): both teams in each opponent's turn."""
    forced: Ints
    """Shape (2,): actions given for the next step."""
    fighters: Rows
    """The agent's bots, then the opponent's."""
    streams: NDArray[np.uint64]


class Tape(NamedTuple):
    """The arena's rows. `steps` and `bots` begin with the last window, which is all its state."""

    counts: Rows
    steps: Rows
    bots: Rows
    games: Rows
    events: Rows


class Table(NamedTuple):
    """A live Q-table, flat."""

    values: Floats
    visits: NDArray[np.int32]
    forbidden: NDArray[np.bool_]
    is_listed: NDArray[np.bool_]
    listed: NDArray[np.int32]
    """The cells that are not blank, ascending."""
    column_of: Ints
    action_of: Ints
    appeals: Floats
    """Shape (columns,): room for what a choice compares."""


class Cases(NamedTuple):
    """A case base in slots, of which the first `mind["cases"]` are in use, in no order."""

    slots: Rows
    ids: Ints
    case_weights: Floats
    features: Floats
    """Shape (features, slots)."""
    own_weights: Floats
    """The same shape, or empty without local weights."""
    weights: Floats
    slopes: Floats
    pool: Rows
    """The cells of the cases' tables, and those of this batch's keyframes."""
    trial_query: Floats
    """What the last retrieval asked for."""
    sums: Floats
    best: Ints
    merits: Floats


class Notes(NamedTuple):
    """A learner's rows."""

    counts: Rows
    updates: Rows
    keyframes: Rows
    reviews: Rows
    queries: Floats
    stored: Rows
    stored_features: Floats
    removals: Rows
    tunings: Rows
    tuned_weights: Floats


class Learner(NamedTuple):
    traits: Rows
    mind: Rows
    table: Table
    cases: Cases
    notes: Notes
