"""Why the agent did what it did at a step, read from the record."""

from dataclasses import dataclass

from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Mode
from qtviz.agents.why import Choice, Review, Update, explain_step
from qtviz.gym.schema import Ending, GymRun
from qtviz.runs.rows import Floats


@dataclass(frozen=True, eq=False)
class Why:
    """A step: choose, move, update and, at the end of a window, store or retrieve."""

    step: int
    context: int
    mode: Mode
    state: int
    action: int
    reward: float
    next_state: int
    ending: Ending
    values: Floats
    """The state's Q-values from which the action was chosen."""
    planned: bool
    """Whether SARSA chose it a step earlier, before that step's update."""
    choice: Choice | None
    update: Update | None
    """None while learning is off."""
    review: Review | None


def why(run: GymRun, step: int) -> Why:
    steps = run.record["steps"]
    row = steps.row(step)
    state, mode = int(row["state"]), Mode(row["mode"])
    within_episode = step > 0 and steps.row(step - 1)["ending"] == Ending.NONE
    planned = bool(run.settings.on_policy and within_episode and mode != Mode.FORCED)
    choice, update, review = explain_step(run, step)
    return Why(
        step=step,
        context=int(row["context"]),
        mode=mode,
        state=state,
        action=int(row["action"]),
        reward=float(row["reward"]),
        next_state=int(row["next_state"]),
        ending=Ending(row["ending"]),
        values=table_at(run, step - planned).values[state],
        planned=planned,
        choice=choice,
        update=update,
        review=review,
    )
