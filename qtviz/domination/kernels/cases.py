"""CBRetaliate's case base: storing, evicting, ranking and tuning."""

import numpy as np

from qtviz.domination.kernels.state import Cases, Floats, Row, inner
from qtviz.domination.layout import NOBODY
from qtviz.qcases.kernels.retrieval import local_similarity, shortlist, weigh
from qtviz.runs.kernels.streams import mix
from qtviz.runs.table import Rows


@inner
def slot_of(ids: Rows, mind: Row, id_: int) -> int:
    for slot in range(mind["cases"]):
        if ids[slot] == id_:
            return slot
    return NOBODY


@inner
def least_useful(cases: Cases, mind: Row) -> int:
    """The slot of the case longest without being stored or winning a window; then the oldest."""
    slots, ids, least = cases.slots, cases.ids, 0
    oldest = slots[0]["useful_step"]
    for slot in range(1, mind["cases"]):
        step = slots[slot]["useful_step"]
        if step < oldest or (step == oldest and ids[slot] < ids[least]):
            least, oldest = slot, step
    return least


@inner
def remove(cases: Cases, mind: Row, slot: int) -> None:
    """Free a slot by moving the last case into it."""
    mind["case_cells"] -= cases.slots[slot]["cell_count"]
    mind["cases"] -= 1
    last = mind["cases"]
    cases.slots[slot] = cases.slots[last]
    cases.ids[slot], cases.case_weights[slot] = cases.ids[last], cases.case_weights[last]
    for feature in range(len(cases.weights)):
        cases.features[feature, slot] = cases.features[feature, last]
        if cases.own_weights.size:
            cases.own_weights[feature, slot] = cases.own_weights[feature, last]


@inner
def add(cases: Cases, mind: Row, case: Row, query: Floats) -> None:
    slot = mind["cases"]
    cases.slots[slot] = case
    cases.ids[slot], cases.case_weights[slot] = mind["next_id"], 1.0
    for feature in range(len(query)):
        cases.features[feature, slot] = query[feature]
        if cases.own_weights.size:
            cases.own_weights[feature, slot] = cases.weights[feature]
    mind["cases"] += 1
    mind["next_id"] += 1
    mind["case_cells"] += case["cell_count"]


@inner
def match(cases: Cases, traits: Row, mind: Row, query: Floats, lot: np.uint64, review: Row) -> int:
    """The slot of the case to retrieve, or NOBODY. The ranking goes in `review`."""
    if not mind["cases"]:
        return NOBODY
    sums, best, ids = cases.sums[: mind["cases"]], cases.best, cases.ids
    weigh(query, cases.slopes, cases.weights, cases.own_weights, cases.features, sums)
    if traits["at_random"]:
        found, best[0] = 1, _drawn(ids[: mind["cases"]], lot)
    else:
        found = shortlist(sums, cases.case_weights, ids, traits["threshold"], best, cases.merits)
    for place in range(found):
        review["ranked"][place] = ids[best[place]]
        review["similarities"][place] = sums[best[place]]
        review["tunings"][place] = cases.slots[best[place]]["tuning"]
    return best[0] if traits["at_random"] or cases.merits[0] > 0 else NOBODY


@inner
def _drawn(ids: Rows, lot: np.uint64) -> int:
    """Each case draws a ticket by its id, so the order of the slots does not matter."""
    winner, lowest = 0, mix(lot + np.uint64(ids[0]))
    for slot in range(1, len(ids)):
        ticket = mix(lot + np.uint64(ids[slot]))
        if ticket < lowest:
            winner, lowest = slot, ticket
    return winner


@inner
def tune(cases: Cases, slot: int, rate: float, tuned: Floats) -> None:
    """Scale a case's weights by 1 + rate × how well each feature had matched, and normalise."""
    total = 0.0
    for feature in range(len(tuned)):
        asked, value = cases.trial_query[feature], cases.features[feature, slot]
        matched = local_similarity(asked, value, cases.slopes[feature])
        tuned[feature] = cases.own_weights[feature, slot] * (1 + rate * matched)
        total += tuned[feature]
    for feature in range(len(tuned)):
        tuned[feature] /= total
        cases.own_weights[feature, slot] = tuned[feature]
