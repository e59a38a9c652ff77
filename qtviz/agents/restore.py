"""Rebuilds a learner from its tables in the record, checking every value that a kernel will use."""

from typing import Any

import numpy as np

from qtviz.agents.advice import forbidden_cells, stored_advice
from qtviz.agents.checks import learner_limits
from qtviz.agents.kernels import state
from qtviz.agents.kernels.state import BATCH, Cases, Counters, Learner, QLearner, Slot
from qtviz.agents.qtable import replay, table_rows, weights_at
from qtviz.agents.schema import NONE, RANKED, KeyframeRow, Outcome, ReviewRow, UpdateRow
from qtviz.agents.settings import LearnerSettings
from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import CELL, REMOVAL, CellRow, RemovalRow, case_base
from qtviz.qcases.retrieval import slopes_of
from qtviz.qcases.tables import LARGEST_VALUE, QTables
from qtviz.runs.rows import Floats, Ints, new_rows, settings_rows
from qtviz.runs.run import Run
from qtviz.runs.table import Rows
from qtviz.runs.validation import require_ranges, require_within


def restore(run: Run[Any]) -> Learner:
    """The learner at the end of a checked run, or `ValueError` if its record is damaged."""
    base, features = case_base(run), len(run.about["cases"]["features"])
    q = _q_learner(run, base.tables)
    cases = _cases(run, base, q.counters[0])
    _restore_reviews(run, cases, q.counters[0])
    _restore_tunings(run, cases, q.counters[0])
    buffers = state.CaseBuffers(
        reviews=new_rows(ReviewRow, BATCH, run.record["reviews"].dtype),
        queries=np.zeros((BATCH, features)),
        cases=new_rows(Slot, BATCH),
        case_features=np.zeros((BATCH, features)),
        removals=new_rows(RemovalRow, BATCH + len(cases.slots), REMOVAL),
        # A step can tune a case and then hand its weights to a revision.
        tunings=new_rows(state.TuningRow, 2 * BATCH),
        tuned_weights=np.zeros((2 * BATCH, features)),
    )
    return Learner(q, cases, buffers)


def copy_fields(source: Rows, target: Rows) -> None:
    """Copy the fields that both arrays have."""
    for name in set(source.dtype.names or ()).intersection(target.dtype.names or ()):
        target[name] = source[name]


def _q_learner(run: Run[Any], stored: QTables) -> QLearner:
    record, limits, counters = run.record, learner_limits(run), new_rows(Counters, 1)
    keyframe, size, own = record["keyframes"].read(-1), len(record["cells"]), counters[0]
    require_ranges("keyframes", keyframe, limits["keyframes"])
    require_within("table", keyframe["first_cell"] + keyframe["cell_count"], 0, size)
    cells, updates = table_rows(run, run.steps, run.steps)
    for piece in cells + updates:
        require_ranges("Q-values", piece, limits["cells"])
    table = replay(run, cells, updates)
    is_listed, listed = table.visits.ravel() > 0, np.zeros(table.visits.size, np.int32)
    for piece in cells:
        is_listed[piece["cell"]] = True
    own["listed"], own["since_keyframe"] = int(is_listed.sum()), sum(map(len, updates))
    listed[: own["listed"]] = np.flatnonzero(is_listed)
    own["run"], own["last_step"] = run.about["run"], NONE
    for last in record["updates"].read(-1):
        require_within("window", last["watched"], 0, min(run.settings.window, run.steps))
        own["last_step"], own["watched"] = last["step"], last["watched"]
        require_ranges("updates", last, limits["updates"])
        own["last_cell"], own["last_old"] = last["cell"], last["old"]
    require_within("Q-value", stored.values, -LARGEST_VALUE, LARGEST_VALUE)
    pool = new_rows(CellRow, len(stored.cells), CELL)
    pool["cell"], pool["value"], pool["visits"] = stored.cells, stored.values, stored.visits
    own["pool_used"], own["pool_shift"] = len(pool), size - len(pool)
    return QLearner(
        settings=settings_rows(LearnerSettings, run.settings_at(run.steps)),
        counters=counters,
        values=table.values.ravel(),
        visits=table.visits.ravel(),
        forbidden=forbidden_cells(run).ravel(),
        is_listed=is_listed,
        listed=listed,
        action_scores=np.zeros(stored.shape[1]),
        pool=pool,
        updates=new_rows(UpdateRow, BATCH, record["updates"].dtype),
        keyframes=new_rows(KeyframeRow, BATCH, record["keyframes"].dtype),
    )


def _cases(run: Run[Any], base: CaseBase, counters: Counters) -> Cases:
    settings, stored = run.settings, run.record["cases"]
    weights, limit, count = weights_at(run, run.steps), settings.case_limit, len(base)
    require_within("number of cases", count, 0, limit)
    _check_weights(weights)
    cases = Cases(
        slots=new_rows(Slot, limit),
        ids=np.zeros(limit, np.int64),
        case_weights=np.ones(limit),
        features=np.zeros((len(weights), limit)),
        local_weights=np.zeros((len(weights), limit if settings.local_weights else 0)),
        weights=weights,
        slopes=slopes_of(base.features),
        last_query=np.zeros(len(weights)),
        similarities=np.zeros(limit),
        best=np.zeros(RANKED, np.int64),
        merits=np.zeros(RANKED),
    )
    slots = cases.slots[:count]
    copy_fields(stored.take(base.ids), slots)
    slots["pool_start"] = base.tables.starts[:-1]
    slots["useful_step"], slots["tuning"] = slots["step"], NONE
    cases.ids[:count], cases.features[:, :count] = base.ids, base.feature_values.T
    cases.local_weights[:, :count] = weights[:, None]
    given = stored_advice(run).get("case_weights", np.empty(0))
    weighted = base.ids[base.ids < len(given)]
    cases.case_weights[: len(weighted)] = given[weighted]
    counters["cases"], counters["case_cells"] = count, len(base.tables.cells)
    counters["next_id"], counters["relearn_id"] = len(stored), NONE
    if every := settings.relearn_every:
        since_start = len(stored) - stored.count_before(0)
        counters["relearn_id"] = len(stored) + every - since_start % every
    return cases


def _check_weights(weights: Floats) -> None:
    require_within("feature weight", weights, 0, 1.001)
    require_within("feature weight", weights.sum(axis=-1), 0.999, 1.001)


def _slots_of(ids: Ints, cases: Cases, counters: Counters) -> tuple[Ints, Ints]:
    """Which of these ids are still in the base, and their slots, which are still in id order."""
    present = cases.ids[: counters["cases"]]
    kept = np.flatnonzero(np.isin(ids, present))
    return kept, np.searchsorted(present, ids[kept])


def _restore_reviews(run: Run[Any], cases: Cases, counters: Counters) -> None:
    """When each case was last useful, the last retrieval, and the case in use."""
    counters["parent"], counters["retrieved_step"], first = NONE, NONE - 1, 0
    for piece in run.record["reviews"].pieces():
        points, par = piece["points"].T
        is_won = points >= par if run.settings.tie_wins else points > par
        won = piece[is_won]
        kept, slots = _slots_of(won["judged"], cases, counters)
        cases.slots["useful_step"][slots] = won["step"][kept]
        retrieved = piece["outcome"] == Outcome.RETRIEVED
        for last in np.flatnonzero(retrieved)[-1:].tolist():
            counters["retrieved_step"] = piece["step"][last]
            cases.last_query[:] = run.record["queries"].row(first + last)["features"]
        for was_retrieval in retrieved[retrieved | is_won][-1:].tolist():
            counters["unproven"] = was_retrieval and run.settings.retrieve_once
        used = piece["case"] != NONE if run.settings.living_cases else retrieved
        for id_ in piece["case"][used][-1:].tolist():
            require_within("retrieval", id_, 0, counters["next_id"] - 1)
            counters["parent"] = id_
        first += len(piece)


def _restore_tunings(run: Run[Any], cases: Cases, counters: Counters) -> None:
    for piece in run.record["tunings"].pieces():
        _check_weights(piece["weights"])
        kept, slots = _slots_of(piece["id"], cases, counters)
        cases.slots["tuning"][slots] = counters["tunings"] + kept
        cases.local_weights[:, slots] = piece["weights"][kept].T
        counters["tunings"] += len(piece)
