"""CBRetaliate, as in section 2.2 of Hogg et al.

It stores its Q-table after a won window, and retrieves the most similar case's after a lost one.
With living cases the situation decides instead of the score.
"""

from qtviz.agents.kernels import cases as base
from qtviz.agents.kernels.snapshots import load_table, save_table
from qtviz.agents.kernels.state import Counters, Learner, QLearner, Window
from qtviz.agents.schema import NONE, Outcome, ReviewRow
from qtviz.agents.settings import LearnerSettings
from qtviz.qcases.log import Removal
from qtviz.runs.kernels.jit import entry, inner
from qtviz.runs.kernels.streams import Streams, mix
from qtviz.runs.rows import Floats, as_int64, choice_code

_AT_RANDOM = choice_code(LearnerSettings, "retrieval", "random")


@inner
def extend_window(settings: LearnerSettings, counters: Counters, step: int, first: bool) -> bool:
    """Add this step, or the episode that it ends, and say whether the window is full.

    A window starts again with a `first` step, and after a store or a retrieval.
    """
    unbroken = not first and counters["last_step"] == step - 1
    counters["watched"] = min(counters["watched"] + 1, settings.window) if unbroken else 1
    return counters["watched"] == settings.window


@entry
def window_is_full(q: QLearner, step: int, first: bool) -> bool:
    """`extend_window`, for Python."""
    return extend_window(q.settings[0], q.counters[0], step, first)


@inner
def needs_review(settings: LearnerSettings, counters: Counters, window: Window) -> bool:
    """If not, `review` would do nothing, and a game need not measure the window's features."""
    lead = _lead(settings, window)
    may_store = settings.storing and (settings.living_cases or lead > 0)
    may_retrieve = settings.retrieving and (settings.living_cases or lead < 0)
    ends_losing_stretch = counters["unproven"] and lead > 0
    return may_store or may_retrieve or ends_losing_stretch or _follows_retrieval(counters, window)


@inner
def _lead(settings: LearnerSettings, window: Window) -> float:
    """Positive if the window was won, and negative if it was lost."""
    lead = window.points - window.par
    return 1.0 if lead == 0 and settings.tie_wins else lead


@inner
def _follows_retrieval(counters: Counters, window: Window) -> bool:
    return counters["parent"] != NONE and counters["retrieved_step"] == window.first_step - 1


@entry
def will_search(q: QLearner, window: Window) -> bool:
    """Whether `review` compares the window with the cases."""
    settings, counters = q.settings[0], q.counters[0]
    if settings.living_cases:
        return needs_review(settings, counters, window)
    return _lead(settings, window) < 0 and settings.retrieving and not counters["unproven"]


@entry
def review(learner: Learner, window: Window, features: Floats, streams: Streams, actor: int) -> int:
    """Judge the window that ends with this step, store or retrieve, and return the `Outcome`."""
    q, cases, _ = learner
    settings, counters, lead = q.settings[0], q.counters[0], _lead(q.settings[0], window)
    if not needs_review(settings, counters, window):
        return Outcome.NOTHING.value
    row, slot = _begin_review(learner, window, features), as_int64(NONE)
    if will_search(q, window):
        slot = base.most_similar(cases, counters, features, settings.threshold, row)
    if settings.living_cases:
        outcome = _by_situation(settings, counters, NONE if slot == NONE else cases.ids[slot])
    else:
        outcome = _by_score(settings, counters, lead, slot != NONE)
    if outcome == Outcome.RETRIEVED and settings.retrieval == _AT_RANDOM:
        slot = base.random_case(cases, counters["cases"], mix(~streams[actor]), row)
    _carry_out(learner, window, features, outcome, slot, row)
    return outcome


@entry
def obey(learner: Learner, window: Window, features: Floats, outcome: int, slot: int) -> None:
    """Like `review`, if a user's rule has chosen the `Outcome`, and the case to use or revise."""
    _carry_out(learner, window, features, outcome, slot, _begin_review(learner, window, features))


@inner
def _begin_review(learner: Learner, window: Window, features: Floats) -> ReviewRow:
    (q, cases, buffers), counters = learner, learner.q.counters[0]
    row = base.add_review(cases, buffers, counters, window, features)
    if _follows_retrieval(counters, window):
        row["judged"] = _credit_retrieval(learner, _lead(q.settings[0], window), window.last_step)
    return row


@inner
def _carry_out(
    learner: Learner, window: Window, features: Floats, outcome: int, slot: int, row: ReviewRow
) -> None:
    settings, counters = learner.q.settings[0], learner.q.counters[0]
    if outcome == Outcome.RETRIEVED:
        row["case"] = _reuse(learner, slot, features, window.last_step)
    elif outcome == Outcome.STORED:
        row["case"] = _store(learner, window, features)
    elif outcome == Outcome.REVISED:
        row["case"] = _revise(learner, window, slot)
    if row["case"] != NONE and (settings.living_cases or outcome == Outcome.RETRIEVED):
        counters["parent"] = row["case"]
    if row["case"] != NONE or settings.living_cases:
        counters["watched"] = 0
    if outcome == Outcome.RETRIEVED or _lead(settings, window) > 0:
        counters["unproven"] = settings.retrieve_once and outcome == Outcome.RETRIEVED
    row["outcome"] = outcome


@inner
def _by_score(settings: LearnerSettings, counters: Counters, lead: float, matched: bool) -> int:
    """The paper's rule, which `retrieve_once` limits to one retrieval in a losing stretch."""
    if lead > 0 and settings.storing:
        return Outcome.STORED.value
    if lead < 0 and settings.retrieving and not counters["unproven"]:
        found = counters["cases"] > 0 if settings.retrieval == _AT_RANDOM else matched
        return Outcome.RETRIEVED.value if found else Outcome.NO_MATCH.value
    return Outcome.NOTHING.value


@inner
def _by_situation(settings: LearnerSettings, counters: Counters, best_id: int) -> int:
    """The rule of living cases: the situation is new, the same as before, or another known one."""
    if best_id == NONE:
        return Outcome.STORED.value if settings.storing else Outcome.NO_MATCH.value
    if best_id == counters["parent"]:
        return Outcome.REVISED.value if settings.storing else Outcome.NOTHING.value
    return Outcome.RETRIEVED.value if settings.retrieving else Outcome.NOTHING.value


@inner
def _store(learner: Learner, window: Window, features: Floats) -> int:
    """Keep the features and the live table as a new case, and return its id."""
    (q, cases, buffers), counters = learner, learner.q.counters[0]
    _make_room(learner, as_int64(1), window.last_step)
    slot = base.add_slot(cases, counters, features)
    save_table(q, cases.slots[slot], window.last_step)
    return base.add_case(cases, buffers, counters, slot, window)


@inner
def _reuse(learner: Learner, slot: int, features: Floats, step: int) -> int:
    """Go on learning on a copy of a case's table, and return the case's id."""
    q, cases, _ = learner
    load_table(q, cases.slots[slot], step)
    q.counters[0]["retrieved_step"] = step
    for feature in range(len(features)):
        cases.last_query[feature] = features[feature]
    return int(cases.ids[slot])


@inner
def _revise(learner: Learner, window: Window, slot: int) -> int:
    """Replace a case by a new one with its features and weights, and the live table."""
    (q, cases, buffers), counters, step = learner, learner.q.counters[0], window.last_step
    was_tuned = cases.slots[slot]["tuning"] != NONE
    base.remove_case(cases, buffers, counters, slot, step, Removal.SUPERSEDED)
    save_table(q, cases.slots[slot], step)
    id_ = base.add_case(cases, buffers, counters, slot, window)
    if was_tuned:
        base.record_tuning(cases, buffers, counters, slot, step)
    _make_room(learner, as_int64(0), step)
    return id_


@inner
def _make_room(learner: Learner, added: int, step: int) -> None:
    """Evict cases until the base is within its limits with `added` more. The newest one stays."""
    (q, cases, buffers), counters = learner, learner.q.counters[0]
    while counters["cases"] + added > 1 and (
        counters["cases"] + added > len(cases.slots)
        or counters["case_cells"] + added * counters["listed"] > q.settings[0].cell_limit
    ):
        slot = base.least_useful(cases, counters)
        base.remove_case(cases, buffers, counters, slot, step, Removal.LIMIT)


@inner
def _credit_retrieval(learner: Learner, lead: float, step: int) -> int:
    """Credit the last case retrieved with the window after it. Returns its id, unless it left."""
    (q, cases, buffers), counters = learner, learner.q.counters[0]
    slot, rate = base.slot_of(cases.ids, counters, counters["parent"]), q.settings[0].local_rate
    if slot == NONE:
        return NONE
    if lead > 0:
        cases.slots[slot]["useful_step"] = step
    if lead != 0 and cases.local_weights.size:
        base.tune(cases, slot, rate if lead > 0 else -rate)
        base.record_tuning(cases, buffers, counters, slot, step)
    return counters["parent"]
