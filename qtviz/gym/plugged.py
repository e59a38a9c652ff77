"""A Gymnasium run whose agent has plug-ins. Python plays the agent's part of each step."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from qtviz.agents.kernels.episodes import last_window
from qtviz.agents.plugged_agent import PluggedAgent
from qtviz.agents.plugins import own_feature_count
from qtviz.gym.kernels.play import (
    begin_plugged_step,
    fills_window,
    finish_plugged_step,
    move_plugged,
)
from qtviz.gym.schema import Ending, GymRun
from qtviz.gym.simulation import GymSimulation
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import Batch
from qtviz.runs.rows import Ints


@dataclass(frozen=True, eq=False)
class Situation:
    """What a step has led to."""

    observation: Any
    info: dict[str, Any]
    state: int
    """The observation's row of the Q-table."""
    action: int
    reward: float
    terminated: bool
    truncated: bool
    episode: int
    decision: int
    """How many steps this episode has had."""
    env: Any


class PluggedSimulation(GymSimulation):
    _agent: PluggedAgent

    def __init__(self, run: GymRun) -> None:
        super().__init__(run, PluggedAgent)
        self._measured = len(run.about["cases"]["features"]) - own_feature_count(run)

    def advance(self, steps: int, progress: Progress = silent) -> Batch:
        return self._agent.whole_steps(partial(super().advance, steps, progress))

    def _play(self, unwanted: Ints, steps: int) -> None:
        super()._play(unwanted, 0)
        status, pulse = self._status, self._watchdog.pulse
        with self._agent.stopping_on_failure():
            for _ in range(steps):
                over = status["episode"] >= status["episodes"] or pulse.stopped
                if over or not (self._agent.ready and self._play_step()):
                    break

    def _play_step(self) -> bool:
        """False if the environment failed."""
        world, status, agent, (reset, step) = (
            self._world,
            self._status,
            self._agent,
            self._callbacks,
        )
        if not begin_plugged_step(world, reset):
            return False
        row, first = world.steps[status["new_steps"]], status["step"] == status["first_step"]
        row["action"], row["mode"] = agent.choose(row["state"], status["forced"], bool(first))
        if not move_plugged(world, step):
            return False

        if agent.needs_situation:
            agent.observe(self._situation(row))
        window = None
        if row["ending"] != Ending.NONE and fills_window(world, agent.learner.q, self._recent):
            window = last_window(self._recent, status["step"], world.labels[row["context"]])
        terminated, features = row["ending"] == Ending.TERMINATED, world.features[: self._measured]
        outcome = agent.learn(row["reward"], row["next_state"], terminated, window, features)
        finish_plugged_step(world, outcome.value, agent.removed)
        return True

    def _situation(self, row: Any) -> Situation:
        assert self._stepper is not None
        (observation, *_, info), status = self._stepper.returned, self._status
        return Situation(
            observation=observation,
            info=info,
            state=int(row["next_state"]),
            action=int(row["action"]),
            reward=float(row["reward"]),
            terminated=bool(row["ending"] == Ending.TERMINATED),
            truncated=bool(row["ending"] == Ending.TRUNCATED),
            episode=int(status["episode"]),
            decision=int(status["step"] + 1 - status["first_step"]),
            env=self._envs[row["context"]],
        )
