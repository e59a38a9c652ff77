"""The recorded episodes of someone's own agent, as a kind of run that can only be viewed.

They share a Gymnasium run's steps, episodes and labels. Why the agent chose is not known.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from qtviz.agents.qtable import table_at
from qtviz.gym import results
from qtviz.gym.checks import check_recorded, recorded_limits
from qtviz.gym.schema import Ending
from qtviz.runs.game import Columns, Game
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run
from qtviz.runs.settings import Settings


@dataclass(frozen=True, eq=False)
class ObservedStep:
    """What was seen of a step. A Q-value that was not seen is NaN."""

    state: int
    action: int
    reward: float
    next_state: int
    ending: Ending
    values: Floats
    """The state's Q-values as they were last read before the step."""
    new_value: float
    """The action's Q-value as it was last read before the next step."""


def observed_step(run: Run[Any], step: int) -> ObservedStep:
    row = run.record["steps"].row(step)
    state, action = int(row["state"]), int(row["action"])
    return ObservedStep(
        state=state,
        action=action,
        reward=float(row["reward"]),
        next_state=int(row["next_state"]),
        ending=Ending(row["ending"]),
        values=table_at(run, step).values[state],
        new_value=float(table_at(run, step + 1).values[state, action]),
    )


def _known(columns_of: Callable[[Run[Any]], Columns], run: Run[Any]) -> Columns:
    columns = columns_of(run)
    return {name: column for name, column in columns.items() if name not in ("context", "choice")}


RECORDED: Game[Settings] = Game(
    name="recorded",
    version=1,
    settings=Settings,
    step_name="step",
    game_name="episode",
    step_seconds=0.2,
    events=(),
    check=check_recorded,
    limits=recorded_limits,
    results=partial(_known, results.result_columns),
    decisions=partial(_known, results.decision_columns),
)
