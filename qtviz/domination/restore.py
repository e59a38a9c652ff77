"""Rebuilds a learner from its tables in the record, checking every value that a kernel will use."""

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.advice import forbidden_cells, kept_advice
from qtviz.domination.arena import arena_of
from qtviz.domination.features import features_of
from qtviz.domination.kernels.state import (
    MIND,
    NOTE_COUNTS,
    SLOT,
    TRAITS,
    Cases,
    Learner,
    Notes,
    Row,
    Table,
)
from qtviz.domination.layout import (
    KEYFRAME,
    NOBODY,
    RANKED,
    REVIEW,
    UPDATE,
    DominationRun,
    Outcome,
    feature_count,
)
from qtviz.domination.qtable import weights_at
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.start import cell_limit
from qtviz.domination.world import BATCH
from qtviz.qcases.base import ORIGIN
from qtviz.qcases.log import CELL, REMOVAL, case_base
from qtviz.qcases.retrieval import slopes_of
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.damage import require_within
from qtviz.runs.record import STEP
from qtviz.runs.table import Rows

SHARED_FIELDS = ("step", *(ORIGIN.names or ()), "first_cell", "cell_count")
"""What a slot and a row of the record's `cases` both have."""


def learner_of(run: DominationRun) -> Learner:
    """The learner at the end of a `learner_run`."""
    settings, mind = run.settings_at(run.steps), np.zeros(1, MIND)
    table, cases = _table(run, mind[0]), _cases(run, mind[0])
    _recall_reviews(run, mind[0], cases)
    _recall_tunings(run, mind[0], cases)
    features = feature_count(settings)
    notes = Notes(
        counts=np.zeros(1, NOTE_COUNTS),
        updates=np.zeros(BATCH, UPDATE),
        keyframes=np.zeros(BATCH, KEYFRAME),
        reviews=np.zeros(BATCH, REVIEW),
        queries=np.zeros((BATCH, features)),
        stored=np.zeros(BATCH, SLOT),
        stored_features=np.zeros((BATCH, features)),
        removals=np.zeros(BATCH + settings.case_limit, REMOVAL),
        # A step can tune a case and then hand its weights to a revision.
        tunings=np.zeros(2 * BATCH, [STEP, ("id", "<i8")]),
        tuned_weights=np.zeros((2 * BATCH, features)),
    )
    return Learner(traits_of(settings, run.about["run"]), mind, table, cases, notes)


def traits_of(settings: DominationSettings, run_number: int) -> Rows:
    traits = {
        **dict(settings),
        "at_random": settings.retrieval == "random",
        "utility_reward": settings.reward == "utility",
        "counted_steps": settings.step_size == "visits",
        "bonus": settings.bonus_in_use,
        "cell_limit": cell_limit(settings),
        "run": run_number,
    }
    return np.array([tuple(traits[name] for name in TRAITS.names or ())], TRAITS)


def _table(run: DominationRun, mind: Row) -> Table:
    spaces, record, forbidden = spaces_of(run.settings), run.record, forbidden_cells(run).ravel()
    size, keyframes = len(forbidden), record["keyframes"].read(-1)
    step, first, count = keyframes[0].tolist()
    require_within("table size", count, 0, size)
    require_within("table", first, 0, len(record["cells"]) - count)
    cells = record["cells"].read(first, first + count)
    updates = record["updates"].between(step + 1, run.steps)
    values, visits = np.zeros(size), np.zeros(size, np.int32)
    for entries in (cells, updates):
        require_within("cell", entries["cell"], 0, size - 1)
        require_within("Q-value", entries["value"], -LARGEST_VALUE, LARGEST_VALUE)
        require_within("visit count", entries["visits"], 0, np.inf)
        values[entries["cell"]], visits[entries["cell"]] = entries["value"], entries["visits"]
    is_listed, listed = visits > 0, np.zeros(size, np.int32)
    is_listed[cells["cell"]] = True
    mind["listed"], mind["stale"], mind["last_step"] = is_listed.sum(), len(updates), NOBODY
    listed[: mind["listed"]] = np.flatnonzero(is_listed)
    for last in record["updates"].read(-1):
        require_within("window", last["watched"], 0, min(run.settings.window, run.steps))
        mind["last_step"], mind["watched"] = last["step"], last["watched"]
    columns = spaces.column_of, spaces.action_of
    return Table(values, visits, forbidden, is_listed, listed, *columns, np.zeros(spaces.shape[1]))


def _cases(run: DominationRun, mind: Row) -> Cases:
    settings, record = run.settings, run.record
    base, weights, limit = case_base(run), weights_at(run, run.steps), settings.case_limit
    present, tables, count = base.ids, base.tables, len(base)
    require_within("number of cases", count, 0, limit)
    require_within("Q-value", tables.values, -LARGEST_VALUE, LARGEST_VALUE)
    rows, starts, pool = (
        record["cases"].take(present),
        tables.starts,
        np.zeros(len(tables.cells), CELL),
    )
    pool["cell"], pool["value"], pool["visits"] = tables.cells, tables.values, tables.visits
    _check_weights(weights)
    cases = Cases(
        slots=np.zeros(limit, SLOT),
        ids=np.zeros(limit, np.int64),
        case_weights=np.ones(limit),
        features=np.zeros((len(weights), limit)),
        own_weights=np.zeros((len(weights), limit if settings.local_weights else 0)),
        weights=weights,
        slopes=slopes_of(features_of(settings, arena_of(run))),
        pool=pool,
        trial_query=np.zeros(len(weights)),
        sums=np.zeros(limit),
        best=np.zeros(RANKED, np.int64),
        merits=np.zeros(RANKED),
    )
    slots = cases.slots[:count]
    for name in SHARED_FIELDS:
        slots[name] = rows[name]
    slots["pooled_at"], slots["useful_step"], slots["tuning"] = starts[:-1], rows["step"], NOBODY
    cases.ids[:count], cases.features[:, :count] = present, rows["features"].T
    cases.own_weights[:, :count] = weights[:, None]
    given = kept_advice(run).get("case_weights", np.empty(0))
    weighted = present[present < len(given)]
    cases.case_weights[: len(weighted)] = given[weighted]
    mind["cases"], mind["next_id"] = count, len(record["cases"])
    mind["case_cells"] = mind["pool_used"] = len(pool)
    mind["pool_shift"], mind["relearn_id"] = len(record["cells"]) - len(pool), NOBODY
    if every := settings.relearn_every:
        stored = len(record["cases"]) - record["cases"].count_before(0)
        mind["relearn_id"] = len(record["cases"]) + every - stored % every
    return cases


def _check_weights(weights: NDArray[np.float64]) -> None:
    require_within("feature weight", weights, 0, 1.001)
    require_within("feature weight", weights.sum(axis=-1), 0.999, 1.001)


def _slots_of(
    ids: NDArray[np.int64], cases: Cases, mind: Row
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Which of these ids are still in the base, and their slots, which as yet follow the ids."""
    present = cases.ids[: mind["cases"]]
    kept = np.flatnonzero(np.isin(ids, present))
    return kept, np.searchsorted(present, ids[kept])


def _recall_reviews(run: DominationRun, mind: Row, cases: Cases) -> None:
    mind["parent"], mind["retrieved_step"], first = NOBODY, NOBODY - run.settings.window, 0
    for piece in run.record["reviews"].pieces():
        won = piece[piece["points"][:, 0] > piece["points"][:, 1]]
        kept, slots = _slots_of(won["judged"], cases, mind)
        cases.slots["useful_step"][slots] = won["step"][kept]
        for last in np.flatnonzero(piece["outcome"] == Outcome.RETRIEVED)[-1:].tolist():
            mind["retrieved_step"] = piece["step"][last]
            cases.trial_query[:] = run.record["queries"].row(first + last)["features"]
        taken_up = (piece["outcome"] == Outcome.RETRIEVED) | (
            run.settings.living_cases & np.isin(piece["outcome"], (Outcome.STORED, Outcome.REVISED))
        )
        for id_ in piece["case"][taken_up][-1:].tolist():
            require_within("retrieval", id_, 0, mind["next_id"] - 1)
            mind["parent"] = id_
        first += len(piece)


def _recall_tunings(run: DominationRun, mind: Row, cases: Cases) -> None:
    for piece in run.record["tunings"].pieces():
        _check_weights(piece["weights"])
        kept, slots = _slots_of(piece["id"], cases, mind)
        cases.slots["tuning"][slots] = mind["tunings"] + kept
        cases.own_weights[:, slots] = piece["weights"][kept].T
        mind["tunings"] += len(piece)
