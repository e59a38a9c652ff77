"""Continuations of a Gymnasium run, with and without a retrieval."""

import numpy as np

from qtviz.agents import what_if as shared
from qtviz.agents.kernels.state import BATCH
from qtviz.gym.schema import GymRun
from qtviz.gym.simulation import GymSimulation
from qtviz.gym.stepper import Stepper
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.rows import Floats
from qtviz.runs.what_if import WhatIf, checked_count

EPISODES = 20
SEEDS_IN_PYTHON = 10
"""An environment without a transition table is about a hundred times slower."""


def what_if(
    run: GymRun,
    cursor: int,
    seeds: int | None = None,
    length: int | None = None,
    progress: Progress = silent,
) -> WhatIf:
    """The total return of `length` episodes after the retrieval just before `cursor`."""
    case = shared.retrieved_case(run, cursor)
    usual = shared.SEEDS if run.about["exact"] else SEEDS_IN_PYTHON
    seeds = checked_count("seeds", seeds, usual, shared.MOST_SEEDS)
    length = checked_count("length", length, EPISODES, shared.MOST_STEPS)
    totals: list[Floats] = []
    for side, start in enumerate(shared.starting_points(run, cursor)):
        part = stage(progress, side / 2, (side + 1) / 2)
        repeated = _Repeated(start, length, lambda _: progress(len(totals) / 2))
        totals.append(shared.running_totals(repeated.play, run.settings.seed, seeds, part))
    names = f"case {case}", "the table that it replaced"
    return WhatIf(totals[0], totals[1], names, "total return", "episode")


class _Repeated(GymSimulation):
    """Plays from the end of an episode again and again, always in that episode's context."""

    def __init__(self, run: GymRun, length: int, progress: Progress) -> None:
        super().__init__(run)
        self._context, self._progress = int(self._status["context"]), progress
        self._status["episodes"] = self._status["episode"] + length
        self._status["uses_cases"] = False
        self.connect(progress)
        world, only = self._world, [self._context] if run.about["exact"] else []
        self._world = world._replace(
            labels=world.labels[:1].copy(),  # the loop counts the contexts by their labels
            step_limits=world.step_limits[[self._context]],
            results=world.results[only],
            starts=world.starts[only],
        )
        self._first_status, self._restore = world.status.copy(), self._agent.checkpoint()

    def play(self, seed: int) -> Floats:
        self._restore()
        self._world.status[:] = self._first_status
        self._status["seed"], returns = seed, []
        while self._status["episode"] < self._status["episodes"]:
            returns.append(self.advance(BATCH, self._progress)["games"]["total_reward"].copy())
        return np.concatenate(returns)

    def _connect(self) -> Stepper:
        stepper = super()._connect()
        stepper.only_context = self._context
        return stepper
