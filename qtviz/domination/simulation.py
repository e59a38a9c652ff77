"""A domination run in progress."""

import numpy as np

from qtviz.agents.agent import Agent
from qtviz.agents.kernels.state import BATCH
from qtviz.agents.schema import NONE
from qtviz.domination.kernels.match import measure_moment, next_opponent, play
from qtviz.domination.schema import AGENT, OPPONENT, RIVAL, DominationRun, learner_run
from qtviz.domination.settings import DominationSettings
from qtviz.domination.start import require_policy
from qtviz.domination.teams import Team
from qtviz.domination.world import buffers_of, matchups_of, world_of
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import Batch, InputKind
from qtviz.runs.rows import Floats, Ints, settings_rows
from qtviz.runs.table import Rows

_PLAYS = (InputKind.PLAY, InputKind.OPPONENT_PLAY)
"""By side."""


class DominationSimulation:
    """Continues a checked run from the end of its record; see `Simulation`."""

    def __init__(self, run: DominationRun, agent: type[Agent] = Agent) -> None:
        rival = learner_run(run, OPPONENT)
        self._world, self._buffers = world_of(run, rival.settings), buffers_of(run)
        self._about, self._agent, self._rival = run.about, agent(run), Agent(rival)
        self._history = int(self._buffers.counts[0]["steps"])
        self._unwanted: set[int] = set()
        require_policy(run.settings_at(run.steps), "policy" in run.about["advice"])

    @property
    def waiting(self) -> InputKind | None:
        world, played = self._world, self._buffers.steps[: self._buffers.counts[0]["steps"]]
        kinds = world.matchups["kind"].reshape(-1, 2)
        turn = next_opponent(world.settings, played, len(kinds), world.streams)
        for side, kind in enumerate(kinds[turn].tolist()):
            if kind == Team.OUTSIDE and world.forced[side] == NONE:
                return _PLAYS[side]
        return None

    def advance(self, steps: int, progress: Progress = silent) -> Batch:
        if steps < 1 or self.waiting is not None:
            return {}
        self._rewind()
        self._agent.begin_batch()
        self._rival.begin_batch()
        buffers, unwanted = self._buffers, np.array(sorted(self._unwanted), np.int64)
        self._unwanted.clear()
        self._play(unwanted, int(min(steps, BATCH)))
        (stop, games, events), count = buffers.counts.item(), len(self._world.bots)
        return {
            "steps": buffers.steps[self._history : stop],
            "bots": buffers.bots[self._history * count : stop * count],
            "games": buffers.games[:games],
            "events": buffers.events[:events],
            **self._agent.end_batch(progress),
            **{RIVAL + name: rows for name, rows in self._rival.end_batch(progress).items()},
        }

    def configure(self, settings: DominationSettings) -> None:
        require_policy(settings, "policy" in self._about["advice"])
        self._world = self._world._replace(matchups=matchups_of(settings, self._about))
        self._world.settings[AGENT] = settings_rows(DominationSettings, settings)[0]
        self._agent.configure(settings)

    def give(self, kind: InputKind, value: int) -> None:
        if kind == InputKind.REMOVE_CASE:
            if not self._agent.holds(value):
                raise SettingError(f"Case {value} is not in the case base at this moment.")
            self._unwanted.add(int(value))
        elif value in range(actions := len(self._world.destinations)):
            self._world.forced[_PLAYS.index(kind)] = value
        else:
            raise SettingError(f"There is no action {value}; they go from 0 to {actions - 1}.")

    def moment(self, new_game: bool = False) -> tuple[Rows, Floats]:
        """The bots' rows and the agent's features after the last step, or before a new game."""
        row, count = measure_moment(self._world, self._buffers, new_game), len(self._world.bots)
        return self._buffers.bots[row * count : (row + 1) * count], self._world.features.copy()

    def _play(self, unwanted: Ints, steps: int) -> None:
        play(self._world, self._buffers, self._agent.learner, self._rival.learner, unwanted, steps)

    def _rewind(self) -> None:
        """Move the last window to the front of the buffers."""
        buffers, stop = self._buffers, int(self._buffers.counts[0]["steps"])
        for rows in (buffers.steps, buffers.bots):
            by_step = rows.view(np.uint8).reshape(len(buffers.steps), -1)
            by_step[: self._history] = by_step[stop - self._history : stop]
        buffers.counts[0] = (self._history, 0, 0)
