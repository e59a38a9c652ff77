"""Continuations of a domination run, with and without a retrieval."""

import numpy as np

from qtviz.agents import what_if as shared
from qtviz.domination.prize import prize_at
from qtviz.domination.schema import AGENT, DominationRun
from qtviz.domination.simulation import DominationSimulation
from qtviz.domination.situations import points_by_step
from qtviz.domination.teams import Team, team_name
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.rows import Floats
from qtviz.runs.what_if import WhatIf, checked_count

DECISIONS = 50


def what_if(
    run: DominationRun,
    cursor: int,
    seeds: int | None = None,
    length: int | None = None,
    progress: Progress = silent,
) -> WhatIf:
    """The lead in points over `length` decisions after the retrieval just before `cursor`."""
    case, opponent = shared.retrieved_case(run, cursor), run.record["steps"].row(cursor - 1)
    if opponent["opponent"] == Team.OUTSIDE:
        raise SettingError("A what-if cannot ask a person or a function what they would play.")
    seeds = checked_count("seeds", seeds, shared.SEEDS, shared.MOST_SEEDS)
    length = checked_count("length", length, DECISIONS, shared.MOST_STEPS)
    held: dict[str, object] = {"opponents": (team_name(int(opponent["opponent"])),)}
    if run.settings.has_prize:
        held |= {"prize_location": prize_at(run.settings, cursor - 1) + 1, "prize_every": 0}
    taken, other = (
        shared.running_totals(
            _Repeated(start, length).play,
            run.settings.seed,
            seeds,
            stage(progress, side / 2, (side + 1) / 2),
        )
        for side, start in enumerate(shared.starting_points(run, cursor, **held))
    )
    names = f"case {case}", "the table that it replaced"
    return WhatIf(taken, other, names, "lead in points", "decision")


class _Repeated(DominationSimulation):
    """Plays from one moment again and again, which is far quicker than a fork each time."""

    def __init__(self, run: DominationRun, length: int) -> None:
        super().__init__(run)
        self._length, self._last = length, run.record["steps"].read(-1)
        self._restorers = self._agent.checkpoint(), self._rival.checkpoint()
        kept = self._history, self._history * len(self._world.bots)
        self._steps, self._bots = self._buffers.steps[: kept[0]], self._buffers.bots[: kept[1]]
        self._first_rows = self._steps.copy(), self._bots.copy()

    def play(self, seed: int) -> Floats:
        for restore in self._restorers:
            restore()
        self._steps[:], self._bots[:] = self._first_rows
        self._buffers.counts[0] = (self._history, 0, 0)
        self._world.settings[AGENT].seed = seed
        rows, left = [self._last], self._length
        while left:
            rows.append(self.advance(left)["steps"].copy())
            left -= len(rows[-1])
        held, decisions = (np.concatenate([r[key] for r in rows]) for key in ("held", "decision"))
        ours, theirs = points_by_step(held, decisions)[1:].T
        return np.asarray(ours - theirs, np.float64)
