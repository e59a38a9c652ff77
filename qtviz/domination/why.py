"""Why a team did what it did at a step, read from the record."""

from dataclasses import dataclass

import numpy as np

from qtviz.agents.plugins import agent_name
from qtviz.agents.schema import Mode
from qtviz.agents.why import Choice, Review, Update, explain_step
from qtviz.domination.prize import earnings, prize_at
from qtviz.domination.schema import AGENT, DominationRun, learner_run
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import team_name


@dataclass(frozen=True, eq=False)
class Why:
    """A step from one side's view: choose, play four seconds, update, then store or retrieve."""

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
    row, spaces = run.record["steps"].row(step), spaces_of(run.settings)
    seen = np.array([row["state"], row["states"][-1]])
    state, next_state = (seen if side == AGENT else spaces.mirrored[seen]).tolist()
    choice, update, review = explain_step(learner_run(run, side), step)
    ours, theirs = earnings(run.settings)[prize_at(run.settings, step)].T
    utility = ours - theirs
    return Why(
        team=agent_name(run) if side == AGENT else team_name(int(row["opponent"])),
        mode=Mode(row["modes"][side]),
        state=state,
        action=int(row["actions"][side]),
        next_state=next_state,
        utilities=(int(utility[state]), int(utility[next_state])),
        choice=choice,
        update=update,
        review=review,
    )
