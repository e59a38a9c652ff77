"""A domination run whose agent has plug-ins. Python plays the agent's part of each step."""

from functools import partial

from qtviz.agents.kernels.cbretaliate import window_is_full
from qtviz.agents.plugged_agent import PluggedAgent
from qtviz.agents.schema import NONE
from qtviz.domination.arena import arena_of
from qtviz.domination.external import situation_after
from qtviz.domination.kernels.match import finish_plugged_step, measured_window
from qtviz.domination.prize import prize_at, reward_for
from qtviz.domination.schema import AGENT, DominationRun
from qtviz.domination.simulation import DominationSimulation
from qtviz.domination.spaces import spaces_of
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import Batch
from qtviz.runs.rows import Ints


class PluggedSimulation(DominationSimulation):
    _agent: PluggedAgent

    def __init__(self, run: DominationRun) -> None:
        super().__init__(run, PluggedAgent)
        self._settings, self._arena, self._spaces = (
            run.settings,
            arena_of(run),
            spaces_of(run.settings),
        )

    def advance(self, steps: int, progress: Progress = silent) -> Batch:
        return self._agent.whole_steps(partial(super().advance, steps, progress))

    def _play(self, unwanted: Ints, steps: int) -> None:
        super()._play(unwanted, 0)
        with self._agent.stopping_on_failure():
            for _ in range(steps):
                if not self._can_play():
                    break
                self._play_step(unwanted[:0])

    def _can_play(self) -> bool:
        last = self._buffers.steps[self._buffers.counts[0]["steps"] - 1]
        unfinished = int(last["game"]) + int(last["last"]) < self._world.settings[AGENT].games
        return unfinished and self._agent.ready and self._rival.ready and self.waiting is None

    def _play_step(self, no_cases: Ints) -> None:
        world, buffers, agent, spaces = self._world, self._buffers, self._agent, self._spaces
        index, count = int(buffers.counts[0]["steps"]), len(world.bots)
        before, row, forced = buffers.steps[index - 1], buffers.steps[index], world.forced[AGENT]
        state = 0 if before["last"] else int(before["states"][-1])
        world.chosen[:] = agent.choose(state, NONE if forced == NONE else spaces.column_of[forced])
        super()._play(no_cases, 1)

        if agent.needs_situation:
            bots = buffers.bots[index * count : (index + 1) * count]
            agent.observe(situation_after(row, bots, AGENT, spaces, self._arena))
        next_state, difference = int(row["states"][-1]), self._settings.reward == "difference"
        earned = world.earnings[prize_at(self._settings, int(row["step"]))]
        reward = reward_for(earned, state, next_state, difference)
        is_full = window_is_full(agent.learner.q, int(row["step"]), bool(before["last"]))
        window = measured_window(world, buffers) if is_full else None
        outcome = agent.learn(reward, next_state, False, window, world.features)
        finish_plugged_step(buffers, world.settings, outcome.value, agent.removed)
