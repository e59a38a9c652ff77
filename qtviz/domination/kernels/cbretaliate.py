"""CBRetaliate: store the table after a won window, and retrieve one after a lost window."""

import numpy as np

from qtviz.domination.kernels.cases import add, least_useful, match, remove, slot_of, tune
from qtviz.domination.kernels.retaliate import copy_in, copy_out
from qtviz.domination.kernels.state import Cases, Floats, Learner, Notes, Row, inner, whole
from qtviz.domination.layout import NOBODY, RANKED, Outcome
from qtviz.qcases.log import Removal
from qtviz.runs.table import Rows


@inner
def is_due(traits: Row, mind: Row, lead: int, step: int) -> bool:
    """Whether a full window, won by `lead` points, calls for a review."""
    wanted = (lead > 0 and traits["storing"] != 0) or (lead < 0 and traits["retrieving"] != 0)
    return bool(wanted or _on_trial(traits, mind, step))


@inner
def _on_trial(traits: Row, mind: Row, step: int) -> bool:
    return bool(mind["parent"] != NOBODY and mind["retrieved_step"] == step - traits["window"])


@inner
def review(learner: Learner, row: Row, enemy_label: int, lot: np.uint64) -> int:
    """Act on the window whose points and features are in the next review and query."""
    traits, mind, cases, notes = learner.traits[0], learner.mind[0], learner.cases, learner.notes
    counts, step = notes.counts[0], whole(row["step"])
    note, query = notes.reviews[counts["reviews"]], notes.queries[counts["reviews"]]
    counts["reviews"] += 1
    lead = note["points"][0] - note["points"][1]
    note["step"], note["case"], note["judged"] = step, NOBODY, NOBODY
    for place in range(RANKED):
        note["ranked"][place], note["similarities"][place] = NOBODY, 0.0
        note["tunings"][place] = NOBODY
    if _on_trial(traits, mind, step):
        note["judged"] = _judge(cases, notes, traits, mind, lead, step)
    outcome = Outcome.NOTHING.value
    if lead > 0 and traits["storing"]:
        outcome, note["case"] = Outcome.STORED.value, mind["next_id"]
        _store(learner, row, enemy_label, query)
    elif lead < 0 and traits["retrieving"]:
        outcome = Outcome.NO_MATCH.value
        slot = match(cases, traits, mind, query, lot, note)
        if slot != NOBODY:
            outcome, note["case"] = Outcome.RETRIEVED.value, cases.ids[slot]
            _reuse(learner, slot, query, step)
    note["outcome"] = outcome
    return outcome


@inner
def _judge(cases: Cases, notes: Notes, traits: Row, mind: Row, lead: int, step: int) -> int:
    """Credit the last case retrieved with the window after it. Returns its id if it is left."""
    slot = slot_of(cases.ids, mind, mind["parent"])
    if slot == NOBODY:
        return NOBODY
    if lead > 0:
        cases.slots[slot]["useful_step"] = step
    if lead != 0 and cases.own_weights.size:
        index = notes.counts[0]["tunings"]
        rate = traits["local_rate"] if lead > 0 else -traits["local_rate"]
        tune(cases, slot, rate, notes.tuned_weights[index])
        notes.tunings[index]["step"], notes.tunings[index]["id"] = step, mind["parent"]
        cases.slots[slot]["tuning"] = mind["tunings"]
        notes.counts[0]["tunings"] += 1
        mind["tunings"] += 1
    return int(mind["parent"])


@inner
def _store(learner: Learner, row: Row, enemy_label: int, query: Floats) -> None:
    traits, mind, cases, notes = learner.traits[0], learner.mind[0], learner.cases, learner.notes
    counts, step = notes.counts[0], whole(row["step"])
    while mind["cases"] and (
        mind["cases"] == len(cases.slots)
        or mind["case_cells"] + mind["listed"] > traits["cell_limit"]
    ):
        slot = least_useful(cases, mind)
        discard(cases, mind, notes.removals, counts, slot, step, whole(Removal.LIMIT.value))
    case = notes.stored[counts["stored"]]
    counts["stored"] += 1
    case["step"], case["useful_step"], case["tuning"] = step, step, NOBODY
    case["run"], case["game"], case["decision"] = traits["run"], row["game"], row["decision"]
    case["opponent"], case["parent"] = enemy_label, mind["parent"]
    case["pooled_at"] = copy_out(learner.table, mind, cases.pool, step)
    case["first_cell"], case["cell_count"] = case["pooled_at"] + mind["pool_shift"], mind["listed"]
    add(cases, mind, case, query)
    mark_keyframe(notes.keyframes, counts, mind, step, case["first_cell"], case["cell_count"])


@inner
def _reuse(learner: Learner, slot: int, query: Floats, step: int) -> None:
    mind, cases, notes = learner.mind[0], learner.cases, learner.notes
    case = cases.slots[slot]
    first, count = case["pooled_at"], case["cell_count"]
    copy_in(learner.table, mind, cases.pool[first : first + count])
    mark_keyframe(notes.keyframes, notes.counts[0], mind, step, case["first_cell"], count)
    mind["parent"], mind["retrieved_step"] = cases.ids[slot], step
    for feature in range(len(query)):
        cases.trial_query[feature] = query[feature]


@inner
def discard(
    cases: Cases, mind: Row, removals: Rows, counts: Row, slot: int, step: int, reason: int
) -> None:
    removal = removals[counts["removals"]]
    counts["removals"] += 1
    removal["step"], removal["id"], removal["reason"] = step, cases.ids[slot], reason
    remove(cases, mind, slot)


@inner
def mark_keyframe(
    keyframes: Rows, counts: Row, mind: Row, step: int, first_cell: int, count: int
) -> None:
    """Note that after this step the live table equals these rows of the record's cells."""
    keyframe = keyframes[counts["keyframes"]]
    counts["keyframes"] += 1
    keyframe["step"], keyframe["first_cell"], keyframe["cell_count"] = step, first_cell, count
    mind["stale"] = 0
