"""CBRetaliate's case base: storing, revising, evicting, ranking and tuning."""

import numpy as np

from qtviz.domination.kernels.state import Cases, Floats, Row, whole
from qtviz.domination.layout import NOBODY, RANKED
from qtviz.qcases.kernels.retrieval import local_similarity, shortlist, weigh
from qtviz.runs.kernels.jit import inner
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
def revise(cases: Cases, mind: Row, slot: int, case: Row) -> None:
    """Put a new case in a slot, where it takes over the features and their weights."""
    mind["case_cells"] += case["cell_count"] - cases.slots[slot]["cell_count"]
    cases.slots[slot] = case
    cases.ids[slot], cases.case_weights[slot] = mind["next_id"], 1.0
    mind["next_id"] += 1


@inner
def match(cases: Cases, traits: Row, mind: Row, query: Floats, review: Row) -> int:
    """The slot of the best case that passes the threshold, or NOBODY. `review` gets the ranking."""
    if not mind["cases"]:
        return NOBODY
    sums, best = cases.sums[: mind["cases"]], cases.best
    weigh(query, cases.slopes, cases.weights, cases.own_weights, cases.features, sums)
    found = shortlist(sums, cases.case_weights, cases.ids, traits["threshold"], best, cases.merits)
    note_ranking(cases, found, review)
    return best[0] if cases.merits[0] > 0 else NOBODY


@inner
def draw(cases: Cases, mind: Row, lot: np.uint64, review: Row) -> int:
    """After a `match` among at least one case: the slot of any case, ranked alone in its place."""
    cases.best[0] = _drawn(cases.ids[: mind["cases"]], lot)
    note_ranking(cases, whole(1), review)
    return int(cases.best[0])


@inner
def note_ranking(cases: Cases, found: int, review: Row) -> None:
    """Write the first `found` of `cases.best` to the review, and blanks after them."""
    ranked, similarities, tunings = review["ranked"], review["similarities"], review["tunings"]
    for place in range(RANKED):
        if place < found:
            slot = cases.best[place]
            ranked[place], similarities[place] = cases.ids[slot], cases.sums[slot]
            tunings[place] = cases.slots[slot]["tuning"]
        else:
            ranked[place], similarities[place], tunings[place] = NOBODY, 0.0, NOBODY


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
def tune(cases: Cases, slot: int, rate: float) -> None:
    """Scale a case's weights by 1 + rate × how well each feature had matched, and normalise."""
    weights, total = cases.own_weights, 0.0
    for feature in range(len(weights)):
        asked, value = cases.trial_query[feature], cases.features[feature, slot]
        matched = local_similarity(asked, value, cases.slopes[feature])
        weights[feature, slot] *= 1 + rate * matched
        total += weights[feature, slot]
    for feature in range(len(weights)):
        weights[feature, slot] /= total
