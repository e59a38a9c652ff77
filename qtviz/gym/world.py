"""The world at a cursor, read from the record."""

from dataclasses import dataclass

import numpy as np

from qtviz.gym.grids import Plan, plans_at
from qtviz.gym.schema import Ending, GymRun
from qtviz.runs.rows import Ints


@dataclass(frozen=True, eq=False)
class WorldView:
    """The episode of the last step played, as far as it has come."""

    episode: int
    context: int
    plan: Plan | None
    """None unless the environment is a known grid world."""
    trail: Ints
    """The episode's states, from its first to the present one. Empty before any step is played."""
    actions: Ints
    """Those between the states."""
    total_reward: float
    ending: Ending

    @property
    def state(self) -> int | None:
        return int(self.trail[-1]) if len(self.trail) else None


def world_at(run: GymRun, cursor: int) -> WorldView:
    record, episode = run.record, run.record.game_at(cursor)
    first = record.game_span(episode).start
    opening, steps = record["steps"].read(first, first + 1), record["steps"].read(first, cursor)
    context, plans = int(opening["context"].sum()), plans_at(run, cursor)
    return WorldView(
        episode=episode,
        context=context,
        plan=plans[context] if plans else None,
        trail=np.append(opening["state"], steps["next_state"]).astype(np.int64),
        actions=steps["action"].astype(np.int64),
        total_reward=float(steps["reward"].sum()),
        ending=Ending(steps["ending"][-1]) if len(steps) else Ending.NONE,
    )
