"""CBRetaliate: store the table after a won window, and retrieve one after a lost window.

With living cases it is the situation that decides, not the score.
"""

import numpy as np

from qtviz.domination.kernels.cases import (
    add,
    draw,
    least_useful,
    match,
    note_ranking,
    remove,
    revise,
    slot_of,
    tune,
)
from qtviz.domination.kernels.retaliate import copy_in, copy_out
from qtviz.domination.kernels.state import Cases, Floats, Ints, Learner, Notes, Row, whole
from qtviz.domination.layout import NOBODY, Outcome
from qtviz.qcases.log import Removal
from qtviz.runs.kernels.jit import inner
from qtviz.runs.table import Rows


@inner
def is_due(traits: Row, mind: Row, lead: int, step: int) -> bool:
    """Whether a full window, won by `lead` points, calls for a review."""
    living = traits["living_cases"] != 0
    wanted = ((living or lead > 0) and traits["storing"] != 0) or (
        (living or lead < 0) and traits["retrieving"] != 0
    )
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
    note_ranking(cases, whole(0), note)
    if _on_trial(traits, mind, step):
        note["judged"] = _judge(cases, notes, traits, mind, lead, step)
    slot = whole(NOBODY)
    if traits["living_cases"] or (lead < 0 and traits["retrieving"]):
        slot = match(cases, traits, mind, query, note)
    if traits["living_cases"]:
        outcome = _by_situation(cases.ids, traits, mind, slot)
    else:
        outcome = _by_score(traits, mind, lead, slot)
    if outcome == Outcome.RETRIEVED:
        slot = draw(cases, mind, lot, note) if traits["at_random"] else slot
        note["case"] = cases.ids[slot]
        _reuse(learner, slot, query, step)
    elif outcome == Outcome.STORED or outcome == Outcome.REVISED:
        note["case"] = mind["next_id"]
        _store(learner, row, enemy_label, query, slot)
    note["outcome"] = outcome
    return outcome


@inner
def _by_score(traits: Row, mind: Row, lead: int, slot: int) -> int:
    """The paper's rule. `slot` is that of the case that matched, if any."""
    if lead > 0 and traits["storing"]:
        return Outcome.STORED.value
    if lead < 0 and traits["retrieving"]:
        found = mind["cases"] > 0 if traits["at_random"] else slot != NOBODY
        return Outcome.RETRIEVED.value if found else Outcome.NO_MATCH.value
    return Outcome.NOTHING.value


@inner
def _by_situation(ids: Ints, traits: Row, mind: Row, slot: int) -> int:
    """The rule of living cases: the situation is new, the same as before, or another known one."""
    if slot == NOBODY:
        return Outcome.STORED.value if traits["storing"] else Outcome.NO_MATCH.value
    if ids[slot] == mind["parent"]:
        return Outcome.REVISED.value if traits["storing"] else Outcome.NOTHING.value
    return Outcome.RETRIEVED.value if traits["retrieving"] else Outcome.NOTHING.value


@inner
def _judge(cases: Cases, notes: Notes, traits: Row, mind: Row, lead: int, step: int) -> int:
    """Credit the last case retrieved with the window after it. Returns its id if it is left."""
    slot = slot_of(cases.ids, mind, mind["parent"])
    if slot == NOBODY:
        return NOBODY
    if lead > 0:
        cases.slots[slot]["useful_step"] = step
    if lead != 0 and cases.own_weights.size:
        tune(cases, slot, traits["local_rate"] if lead > 0 else -traits["local_rate"])
        _note_tuning(cases, notes, mind, slot, step)
    return int(mind["parent"])


@inner
def _note_tuning(cases: Cases, notes: Notes, mind: Row, slot: int, step: int) -> None:
    index = notes.counts[0]["tunings"]
    notes.tunings[index]["step"], notes.tunings[index]["id"] = step, cases.ids[slot]
    for feature in range(len(cases.weights)):
        notes.tuned_weights[index, feature] = cases.own_weights[feature, slot]
    cases.slots[slot]["tuning"] = mind["tunings"]
    notes.counts[0]["tunings"] += 1
    mind["tunings"] += 1


@inner
def _store(learner: Learner, row: Row, enemy_label: int, query: Floats, revised: int) -> None:
    """Store the table as a new case, which replaces the one in slot `revised`, if that is any."""
    traits, mind, cases, notes = learner.traits[0], learner.mind[0], learner.cases, learner.notes
    counts, step = notes.counts[0], whole(row["step"])
    case, features = notes.stored[counts["stored"]], notes.stored_features[counts["stored"]]
    counts["stored"] += 1
    case["step"], case["useful_step"], case["tuning"] = step, step, NOBODY
    case["run"], case["game"], case["decision"] = traits["run"], row["game"], row["decision"]
    case["opponent"], case["parent"] = enemy_label, mind["parent"]
    case["pooled_at"] = copy_out(learner.table, mind, cases.pool, step)
    case["first_cell"], case["cell_count"] = case["pooled_at"] + mind["pool_shift"], mind["listed"]
    mark_keyframe(notes.keyframes, counts, mind, step, case["first_cell"], case["cell_count"])
    for feature in range(len(query)):
        features[feature] = (
            query[feature] if revised == NOBODY else cases.features[feature, revised]
        )
    if traits["living_cases"]:
        mind["parent"] = mind["next_id"]
    if revised != NOBODY:
        was_tuned = cases.slots[revised]["tuning"] != NOBODY
        _note_removal(
            notes.removals, counts, cases.ids[revised], step, whole(Removal.SUPERSEDED.value)
        )
        revise(cases, mind, revised, case)
        if was_tuned:
            _note_tuning(cases, notes, mind, revised, step)
    # A revision is in the base already, as its most recently useful case; a new case has to fit.
    added = whole(revised == NOBODY)
    while mind["cases"] + added > 1 and (
        mind["cases"] + added > len(cases.slots)
        or mind["case_cells"] + added * mind["listed"] > traits["cell_limit"]
    ):
        slot = least_useful(cases, mind)
        discard(cases, mind, notes.removals, counts, slot, step, whole(Removal.LIMIT.value))
    if added:
        add(cases, mind, case, query)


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
    _note_removal(removals, counts, cases.ids[slot], step, reason)
    remove(cases, mind, slot)


@inner
def _note_removal(removals: Rows, counts: Row, id_: int, step: int, reason: int) -> None:
    removal = removals[counts["removals"]]
    counts["removals"] += 1
    removal["step"], removal["id"], removal["reason"] = step, id_, reason


@inner
def mark_keyframe(
    keyframes: Rows, counts: Row, mind: Row, step: int, first_cell: int, count: int
) -> None:
    """Note that after this step the live table equals these rows of the record's cells."""
    keyframe = keyframes[counts["keyframes"]]
    counts["keyframes"] += 1
    keyframe["step"], keyframe["first_cell"], keyframe["cell_count"] = step, first_cell, count
    mind["stale"] = 0
