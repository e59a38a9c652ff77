"""Why a learner chose, updated, stored or retrieved as it did, read from the record."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from qtviz.agents.advice import forbidden_cells
from qtviz.agents.plugins import plugin_names
from qtviz.agents.qtable import LiveTable, replay, table_at, table_rows, weights_at
from qtviz.agents.schema import NONE, Outcome, table_shape
from qtviz.agents.settings import LearnerSettings
from qtviz.agents.visits import exploration_bonus, step_size
from qtviz.qcases.base import Feature
from qtviz.qcases.log import Removal, scales_at
from qtviz.qcases.retrieval import local_similarities
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run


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
class OwnStep:
    """What can be seen of a step by a user's own learner: not its reasons, but its Q-table."""

    learner: str
    best_value: float
    """The state's highest, when it chose."""
    reward: float
    new: float | None
    """The chosen action's value after it had learned; None while learning is off."""
    other_cells: int | None
    """How many further values it changed; None if it also retrieved a case."""

    @property
    def learned(self) -> bool:
        return self.new is not None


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
    own: OwnStep | None = None
    """For a user's own learner, to which `draw` and `epsilon` do not apply."""


@dataclass(frozen=True)
class Update:
    """`new = old + alpha * (reward + gamma * next_best - old)`"""

    old: float
    alpha: float
    """The step size of this update."""
    reward: float
    gamma: float
    next_best: float
    """The next state's best value or, for SARSA, that of the action chosen there."""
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
    features: Floats
    local_similarities: Floats
    weights: Floats

    @property
    def contributions(self) -> Floats:
        """They add up to `similarity`."""
        return self.weights * self.local_similarities


@dataclass(frozen=True, eq=False)
class Review:
    """How CBRetaliate judged a window, and what it did about it."""

    outcome: Outcome
    window: range
    """Its steps."""
    points: tuple[float, float]
    """What the learner scored in it, and what it had to beat."""
    features: tuple[Feature, ...]
    query: Floats
    case: int | None
    """The id of the case that was stored or retrieved, or of the revision."""
    candidates: tuple[Candidate, ...]
    """The best case and its runners-up; none if the base was empty or not searched."""
    threshold: float
    at_random: bool
    """Whether a case was retrieved at random, which ignores the threshold."""
    living: bool
    """Whether the situation decided, not the points. A revision replaces the first candidate."""
    held_back: bool
    """Whether it was lost, but a case had already been retrieved in this losing stretch."""
    judged: int | None
    """The case that was retrieved just before the window, and is credited with its result."""
    evicted: tuple[int, ...]
    before: LiveTable
    """With the step's update."""
    after: LiveTable
    """Differs from `before` only after a retrieval."""
    rule: str = ""
    """The name of a user's own rule. It decided, and knew nothing of the threshold."""
    switched_off: str = ""
    """Which of storing and retrieving was off, so that the rule could not ask for it."""
    similarity: str = ""
    """That of a user's own similarity, which the candidates' contributions do not add up to."""


def explain_step(run: Run[Any], step: int) -> tuple[Choice | None, Update | None, Review | None]:
    """All are None if the learner did not play the step; the update also while learning is off,
    and for a user's own learner.
    """
    if not len(rows := run.record["updates"].between(step, step + 1)):
        return None, None, None
    row = dict(zip(rows.dtype.names or (), rows.item(0), strict=True))
    settings = run.settings_at(step)
    state, column = divmod(row["cell"], table_shape(run)[1])
    if "learner" in plugin_names(run):
        review = _review(run, step, settings)
        return _own_choice(run, row, settings.learning, review), None, review
    bonus = _bonus(run, step, state, column, settings.bonus_in_use)
    choice = Choice(column, row["draw"], settings.epsilon, row["old"], row["ties"], bonus)
    falling = settings.step_size == "visits"
    update = Update(
        old=row["old"],
        alpha=step_size(settings.alpha, max(row["visits"], 1)) if falling else settings.alpha,
        reward=row["reward"],
        gamma=settings.gamma,
        next_best=row["next_best"],
        new=row["value"],
        visits=row["visits"],
        least_alpha=settings.alpha if falling else None,
    )
    return choice, update if settings.learning else None, _review(run, step, settings)


def _own_choice(
    run: Run[Any], row: Mapping[str, Any], learning: bool, review: Review | None
) -> Choice:
    before, after = (table_at(run, row["step"] + later).values for later in (0, 1))
    state, column = divmod(row["cell"], before.shape[1])
    changed, best = before != after, float(before[state].max())
    changed[state, column] = False
    retrieved = review is not None and review.outcome == Outcome.RETRIEVED
    own = OwnStep(
        learner=plugin_names(run)["learner"],
        best_value=best,
        reward=row["reward"],
        new=row["value"] if learning else None,
        other_cells=None if retrieved else int(changed.sum()),
    )
    return Choice(column, np.nan, np.nan, row["old"], int((before[state] == best).sum()), own=own)


def _bonus(run: Run[Any], step: int, state: int, column: int, weight: float) -> Bonus | None:
    if not weight:
        return None
    table = table_at(run, step)
    visits = table.visits[state].clip(0).tolist()
    counts = sum(visits), visits[column]
    best = table.values[state][~forbidden_cells(run)[state]].max()
    return Bonus(exploration_bonus(weight, *counts), weight, *counts, float(best))


def _review(run: Run[Any], step: int, settings: LearnerSettings) -> Review | None:
    record = run.record
    if not len(rows := record["reviews"].between(step, step + 1)):
        return None
    row, query = rows[0], record["queries"].between(step, step + 1)["features"][0]
    described = zip(run.about["cases"]["features"], scales_at(run, step + 1).tolist(), strict=True)
    features = tuple(Feature(name, category, scale) for (name, category, *_), scale in described)
    rule, similarity = (plugin_names(run).get(kind, "") for kind in ("rule", "similarity"))
    case_weights = run.about["advice"].get("case_weights", ())

    def candidate(id_: int, similarity: float, tuning: int) -> Candidate:
        values = np.array(record["cases"].row(id_)["features"])
        tuned = tuning != NONE
        return Candidate(
            id=id_,
            similarity=similarity,
            case_weight=case_weights[id_] if id_ < len(case_weights) else 1.0,
            features=values,
            local_similarities=local_similarities(features, query, values),
            weights=record["tunings"].row(tuning)["weights"] if tuned else weights_at(run, step),
        )

    ranked = zip(*(row[key].tolist() for key in ("ranked", "similarities", "tunings")), strict=True)
    removals = record["removals"].between(step, step + 1)
    after, retrieved = table_at(run, step + 1), row["outcome"] == Outcome.RETRIEVED
    first_step = step + 1 - settings.window
    if settings.window_in_episodes:
        first_step = record.game_span(max(record.game_at(step + 1) + 1 - settings.window, 0)).start
    idle = row["outcome"] == Outcome.NOTHING and settings.retrieving and not settings.living_cases
    return Review(
        outcome=Outcome(row["outcome"]),
        window=range(first_step, step + 1),
        points=tuple(row["points"].tolist()),
        features=features,
        query=query,
        case=None if row["case"] == NONE else int(row["case"]),
        candidates=tuple(candidate(*entry) for entry in ranked if entry[0] != NONE),
        threshold=settings.threshold,
        at_random=bool(retrieved) and settings.retrieval == "random" and not rule,
        living=settings.living_cases,
        held_back=bool(idle and not rule and row["points"][0] < row["points"][1]),
        judged=None if row["judged"] == NONE else int(row["judged"]),
        evicted=tuple(removals["id"][removals["reason"] == Removal.LIMIT].tolist()),
        before=replay(run, *table_rows(run, step, step + 1)) if retrieved else after,
        after=after,
        rule=rule,
        switched_off=" and ".join(n for n in ("storing", "retrieving") if not getattr(settings, n)),
        similarity=similarity,
    )
