"""Why a team did what it did at a step, read from the record."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.advice import forbidden_cells
from qtviz.domination.counting import bonus_of, counted_alpha
from qtviz.domination.layout import AGENT, NOBODY, DominationRun, Mode, Outcome, learner_run
from qtviz.domination.qtable import LiveTable, table_at, table_before_review, weights_at
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import team_name
from qtviz.qcases.base import Feature
from qtviz.qcases.log import Removal
from qtviz.qcases.retrieval import local_similarities


@dataclass(frozen=True)
class Bonus:
    """`amount = weight * sqrt(sqrt(state_visits) / (visits + 1))`, counted before the choice."""

    amount: float
    weight: float
    state_visits: int
    visits: int
    best_value: float
    """The highest value of an allowed action, bonuses aside."""


@dataclass(frozen=True)
class Choice:
    """A learner explores when `draw < epsilon`, unless its action is forced."""

    column: int
    draw: float
    epsilon: float
    value: float
    """That of the chosen action, when it was chosen."""
    ties: int
    """How many allowed actions had the best value, with any bonus."""
    bonus: Bonus | None = None
    """The chosen action's, if the learner gives any."""


@dataclass(frozen=True)
class Update:
    """`new = old + alpha * (reward + gamma * next_best - old)`"""

    old: float
    alpha: float
    """The step size of this update."""
    reward: int
    gamma: float
    next_best: float
    new: float
    visits: int
    """The cell's count, this update included."""
    least_alpha: float | None = None
    """Where the step size falls with the visits, what it falls to."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A case that a retrieval ranked. Arrays have shape (features,)."""

    id: int
    similarity: float
    case_weight: float
    """Multiplies the similarity in the ranking of the cases that pass the threshold."""
    features: NDArray[np.float64]
    local_similarities: NDArray[np.float64]
    weights: NDArray[np.float64]

    @property
    def contributions(self) -> NDArray[np.float64]:
        """They add up to `similarity`."""
        return self.weights * self.local_similarities


@dataclass(frozen=True, eq=False)
class Review:
    """CBRetaliate's look back over a window."""

    outcome: Outcome
    window: range
    """Its steps."""
    points: tuple[int, int]
    """What the team and its enemy scored in it."""
    features: tuple[Feature, ...]
    query: NDArray[np.float64]
    case: int | None
    """The id of the case that was stored or retrieved, or of the revision."""
    candidates: tuple[Candidate, ...]
    """The best case and its runners-up; none if the base was empty or not searched."""
    threshold: float
    at_random: bool
    """Whether a case was retrieved by lot, which ignores the threshold."""
    living: bool
    """Whether the situation decided, not the points. A revision replaces the first candidate."""
    judged: int | None
    """The case that was retrieved just before the window, and is credited with its result."""
    evicted: tuple[int, ...]
    before: LiveTable
    after: LiveTable
    """Differs from `before` only after a retrieval."""


@dataclass(frozen=True, eq=False)
class Why:
    """A step from one side's view: choose, play four seconds, update, then store or retrieve."""

    step: int
    team: str
    mode: Mode
    state: int
    action: int
    """As played: with `nearest_bots`, the chosen column's locations in any order."""
    next_state: int
    utilities: tuple[int, int]
    """U(s) and U(s′)."""
    choice: Choice | None = None
    """None for a team that does not learn."""
    update: Update | None = None
    """None also while learning is off."""
    review: Review | None = None


def why(run: DominationRun, step: int, side: int = AGENT) -> Why:
    own = learner_run(run, side)
    row, settings, spaces = (
        run.record["steps"].row(step),
        own.settings_at(step),
        spaces_of(own.settings),
    )
    seen = np.array([row["state"], row["states"][-1]])
    state, next_state = (seen if side == AGENT else spaces.mirrored[seen]).tolist()
    choice = update = None
    for made in own.record["updates"].between(step, step + 1):
        old, column = float(made["old"]), int(made["cell"]) % len(spaces.columns)
        bonus = _bonus(own, step, state, column, settings.bonus_in_use)
        choice = Choice(
            column, float(made["draw"]), settings.epsilon, old, int(made["ties"]), bonus
        )
        if settings.learning:
            visits, counted = int(made["visits"]), settings.step_size == "visits"
            update = Update(
                old=old,
                alpha=counted_alpha(settings.alpha, max(visits, 1)) if counted else settings.alpha,
                reward=int(made["reward"]),
                gamma=settings.gamma,
                next_best=float(made["next_best"]),
                new=float(made["value"]),
                visits=visits,
                least_alpha=settings.alpha if counted else None,
            )
    return Why(
        step=step,
        team=run.settings.agent if side == AGENT else team_name(int(row["opponent"])),
        mode=Mode(row["modes"][side]),
        state=state,
        action=int(row["actions"][side]),
        next_state=next_state,
        utilities=(int(spaces.utility[state]), int(spaces.utility[next_state])),
        choice=choice,
        update=update,
        review=_review(own, step),
    )


def _bonus(run: DominationRun, step: int, state: int, column: int, weight: float) -> Bonus | None:
    if not weight:
        return None
    table = table_at(run, step)
    visits = table.visits[state].clip(0).tolist()
    counts = sum(visits), visits[column]
    best = table.values[state][~forbidden_cells(run)[state]].max()
    return Bonus(bonus_of(weight, *counts), weight, *counts, float(best))


def _review(run: DominationRun, step: int) -> Review | None:
    record, settings = run.record, run.settings_at(step)
    if not len(rows := record["reviews"].between(step, step + 1)):
        return None
    row, query = rows[0], record["queries"].between(step, step + 1)["features"][0]
    features = tuple(Feature(*described[:3]) for described in run.about["cases"]["features"])
    case_weights = run.about["advice"].get("case_weights", ())

    def candidate(id_: int, similarity: float, tuning: int) -> Candidate:
        values = np.array(record["cases"].row(id_)["features"])
        tuned = tuning != NOBODY
        return Candidate(
            id=id_,
            similarity=similarity,
            case_weight=case_weights[id_] if id_ < len(case_weights) else 1.0,
            features=values,
            local_similarities=local_similarities(features, query, values),
            weights=record["tunings"].row(tuning)["weights"] if tuned else weights_at(run, step),
        )

    ranked = zip(
        *(row[name].tolist() for name in ("ranked", "similarities", "tunings")), strict=True
    )
    removals = record["removals"].between(step, step + 1)
    after, retrieved = table_at(run, step + 1), row["outcome"] == Outcome.RETRIEVED
    return Review(
        outcome=Outcome(row["outcome"]),
        window=range(step + 1 - settings.window, step + 1),
        points=(int(row["points"][0]), int(row["points"][1])),
        features=features,
        query=query,
        case=None if row["case"] == NOBODY else int(row["case"]),
        candidates=tuple(candidate(*entry) for entry in ranked if entry[0] != NOBODY),
        threshold=settings.threshold,
        at_random=bool(retrieved) and settings.retrieval == "random",
        living=settings.living_cases,
        judged=None if row["judged"] == NOBODY else int(row["judged"]),
        evicted=tuple(removals["id"][removals["reason"] == Removal.LIMIT].tolist()),
        before=table_before_review(run, step) if retrieved else after,
        after=after,
    )
