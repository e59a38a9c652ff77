"""CBRetaliate's case base: adding, removing, ranking and tuning cases, and recording each."""

import numpy as np

from qtviz.agents.kernels.state import CaseBuffers, Cases, Counters, Window
from qtviz.agents.schema import NONE, RANKED, ReviewRow
from qtviz.qcases.equations import local_similarity
from qtviz.qcases.kernels.retrieval import shortlist, weigh
from qtviz.qcases.log import Removal
from qtviz.runs.kernels.jit import inner
from qtviz.runs.kernels.streams import mix
from qtviz.runs.rows import Floats, Ints, as_int64


@inner
def slot_of(ids: Ints, counters: Counters, id_: int) -> int:
    for slot in range(counters["cases"]):
        if ids[slot] == id_:
            return slot
    return NONE


@inner
def least_useful(cases: Cases, counters: Counters) -> int:
    """The slot of the case longest without being stored or winning a window; then the oldest."""
    slots, ids, least = cases.slots, cases.ids, 0
    oldest = slots[0]["useful_step"]
    for slot in range(1, counters["cases"]):
        step = slots[slot]["useful_step"]
        if step < oldest or (step == oldest and ids[slot] < ids[least]):
            least, oldest = slot, step
    return least


@inner
def add_slot(cases: Cases, counters: Counters, features: Floats) -> int:
    """A further slot with these features, the shared weights and as yet no case."""
    slot = counters["cases"]
    counters["cases"] += 1
    for feature in range(len(features)):
        cases.features[feature, slot] = features[feature]
        if cases.local_weights.size:
            cases.local_weights[feature, slot] = cases.weights[feature]
    return slot


@inner
def add_case(
    cases: Cases, buffers: CaseBuffers, counters: Counters, slot: int, window: Window
) -> int:
    """Make a new case of a slot that has its features and its table, and return its id."""
    case, index = cases.slots[slot], counters["new_cases"]
    case["step"], case["useful_step"], case["tuning"] = window.last_step, window.last_step, NONE
    case["run"], case["game"], case["decision"] = counters["run"], window.game, window.decision
    case["opponent"], case["parent"] = window.opponent, counters["parent"]
    cases.ids[slot], cases.case_weights[slot] = counters["next_id"], 1.0
    buffers.cases[index] = case
    for feature in range(len(cases.weights)):
        buffers.case_features[index, feature] = cases.features[feature, slot]
    counters["case_cells"] += case["cell_count"]
    counters["next_id"] += 1
    counters["new_cases"] += 1
    return int(cases.ids[slot])


@inner
def remove_case(
    cases: Cases, buffers: CaseBuffers, counters: Counters, slot: int, step: int, reason: Removal
) -> None:
    """A superseded case leaves its slot to its revision; the last case moves into any other's."""
    row = buffers.removals[counters["new_removals"]]
    row["step"], row["id"], row["reason"] = step, cases.ids[slot], reason.value
    counters["new_removals"] += 1
    counters["case_cells"] -= cases.slots[slot]["cell_count"]
    if reason == Removal.SUPERSEDED:
        return
    counters["cases"] = last = counters["cases"] - 1
    cases.slots[slot] = cases.slots[last]
    cases.ids[slot], cases.case_weights[slot] = cases.ids[last], cases.case_weights[last]
    for feature in range(len(cases.weights)):
        cases.features[feature, slot] = cases.features[feature, last]
        if cases.local_weights.size:
            cases.local_weights[feature, slot] = cases.local_weights[feature, last]


@inner
def add_review(
    cases: Cases, buffers: CaseBuffers, counters: Counters, window: Window, features: Floats
) -> ReviewRow:
    """Record a window and its features, as yet with no case ranked, judged or used."""
    row, query = buffers.reviews[counters["new_reviews"]], buffers.queries[counters["new_reviews"]]
    row["step"], row["case"], row["judged"] = window.last_step, NONE, NONE
    row["points"][0], row["points"][1] = window.points, window.par
    _record_ranking(cases, as_int64(0), row)
    for feature in range(len(features)):
        query[feature] = features[feature]
    counters["new_reviews"] += 1
    return row


@inner
def most_similar(
    cases: Cases, counters: Counters, query: Floats, threshold: float, row: ReviewRow
) -> int:
    """The slot of the best case whose SIM (equation 4) exceeds the threshold, or `NONE`."""
    count = counters["cases"]
    if not count:
        return NONE
    sums, best = cases.similarities[:count], cases.best
    if not counters["own_similarity"]:
        weigh(query, cases.slopes, cases.weights, cases.local_weights, cases.features, sums)
    found = shortlist(sums, cases.case_weights, cases.ids, threshold, best, cases.merits)
    _record_ranking(cases, found, row)
    return best[0] if cases.merits[0] > 0 else NONE


@inner
def random_case(cases: Cases, count: int, random_key: np.uint64, row: ReviewRow) -> int:
    """The slot of any case, which replaces the ranking that `most_similar` has just recorded.

    The lowest hash of key and id wins, so the order of the slots does not matter.
    """
    cases.best[0], lowest = 0, mix(random_key + np.uint64(cases.ids[0]))
    for slot in range(1, count):
        hashed = mix(random_key + np.uint64(cases.ids[slot]))
        if hashed < lowest:
            cases.best[0], lowest = slot, hashed
    _record_ranking(cases, as_int64(1), row)
    return int(cases.best[0])


@inner
def _record_ranking(cases: Cases, found: int, row: ReviewRow) -> None:
    """Write the first `found` of `cases.best` to a review, and blanks after them."""
    ranked, similarities, tunings = row["ranked"], row["similarities"], row["tunings"]
    for place in range(RANKED):
        if place < found:
            slot = cases.best[place]
            ranked[place], similarities[place] = cases.ids[slot], cases.similarities[slot]
            tunings[place] = cases.slots[slot]["tuning"]
        else:
            ranked[place], similarities[place], tunings[place] = NONE, 0.0, NONE


@inner
def tune(cases: Cases, slot: int, rate: float) -> None:
    """Scale a case's weights by 1 + rate × how well each feature had matched, and normalise."""
    weights, total = cases.local_weights, 0.0
    for feature in range(len(weights)):
        asked, value = cases.last_query[feature], cases.features[feature, slot]
        weights[feature, slot] *= 1 + rate * local_similarity(asked, value, cases.slopes[feature])
        total += weights[feature, slot]
    for feature in range(len(weights)):
        weights[feature, slot] /= total


@inner
def record_tuning(
    cases: Cases, buffers: CaseBuffers, counters: Counters, slot: int, step: int
) -> None:
    index = counters["new_tunings"]
    buffers.tunings[index]["step"], buffers.tunings[index]["id"] = step, cases.ids[slot]
    for feature in range(len(cases.weights)):
        buffers.tuned_weights[index, feature] = cases.local_weights[feature, slot]
    cases.slots[slot]["tuning"] = counters["tunings"]
    counters["new_tunings"] += 1
    counters["tunings"] += 1
