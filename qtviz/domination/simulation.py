"""A domination run in progress."""

import numpy as np

from qtviz.domination.arena import arena_of
from qtviz.domination.kernels.match import play, turn_after
from qtviz.domination.layout import AGENT, NOBODY, OPPONENT, RIVAL, DominationRun, learner_run
from qtviz.domination.memory import Memory
from qtviz.domination.restore import traits_of
from qtviz.domination.settings import DominationSettings
from qtviz.domination.start import require_policy
from qtviz.domination.teams import Team
from qtviz.domination.world import BATCH, rules_of, tape_of, turns_of, world_of
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import Batch, InputKind

_PLAYS = (InputKind.PLAY, InputKind.OPPONENT_PLAY)
"""By side."""


class DominationSimulation:
    """Continues a checked run from the end of its record; see `Simulation`."""

    def __init__(self, run: DominationRun) -> None:
        self._about, self._arena = run.about, arena_of(run)
        self._world, self._tape = world_of(run), tape_of(run)
        self._agent, self._rival = (Memory(learner_run(run, side)) for side in (AGENT, OPPONENT))
        self._history = int(self._tape.counts[0]["steps"])
        self._unwanted: set[int] = set()
        self.configure(run.settings_at(run.steps))

    @property
    def waiting(self) -> InputKind | None:
        world, last = self._world, int(self._tape.counts[0]["steps"]) - 1
        turn = turn_after(world.rules, self._tape.steps, last, len(world.turns), world.streams)
        for side, kind in enumerate(world.turns["kind"][turn].tolist()):
            if kind == Team.OUTSIDE and world.forced[side] == NOBODY:
                return _PLAYS[side]
        return None

    def advance(self, steps: int, progress: Progress = silent) -> Batch:
        if steps < 1 or self.waiting is not None:
            return {}
        self._rewind()
        self._agent.prepare()
        self._rival.prepare()
        tape, unwanted = self._tape, np.array(sorted(self._unwanted), np.int64)
        self._unwanted.clear()
        learners = self._agent.learner, self._rival.learner
        play(self._world, tape, *learners, unwanted, int(min(steps, BATCH)))
        (stop, games, events), count = tape.counts[0].tolist(), len(self._world.fighters)
        return {
            "steps": tape.steps[self._history : stop],
            "bots": tape.bots[self._history * count : stop * count],
            "games": tape.games[:games],
            "events": tape.events[:events],
            **self._agent.collect(progress),
            **{RIVAL + name: rows for name, rows in self._rival.collect(progress).items()},
        }

    def configure(self, settings: DominationSettings) -> None:
        require_policy(settings, "policy" in self._about["advice"])
        self._world = self._world._replace(
            rules=rules_of(settings, self._arena), turns=turns_of(settings, self._about)
        )
        self._agent.learner.traits[:] = traits_of(settings, self._about["run"])

    def give(self, kind: InputKind, value: int) -> None:
        if kind == InputKind.REMOVE_CASE:
            if not self._agent.holds(value):
                raise SettingError(f"Case {value} is not in the case base at this moment.")
            self._unwanted.add(int(value))
        elif value in range(actions := len(self._world.destinations)):
            self._world.forced[_PLAYS.index(kind)] = value
        else:
            raise SettingError(f"There is no action {value}; they go from 0 to {actions - 1}.")

    def _rewind(self) -> None:
        """Move the last window to the front of the tape."""
        tape, stop = self._tape, int(self._tape.counts[0]["steps"])
        for rows in (tape.steps, tape.bots):
            by_step = rows.view(np.uint8).reshape(len(tape.steps), -1)
            by_step[: self._history] = by_step[stop - self._history : stop]
        tape.counts[0] = (self._history, 0, 0)
