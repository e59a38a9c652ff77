"""The agent's lead over a few games, and that of another run in the same situations."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qtviz.domination.game import DOMINATION
from qtviz.domination.prize import prize_at, situation_names
from qtviz.domination.schema import DominationRun
from qtviz.domination.situations import points_by_step
from qtviz.domination.teams import team_name
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import InputKind
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.run import Change
from qtviz.runs.runner import Runner
from qtviz.runs.table import ChunkedTable, Rows

MAX_GHOST_STEPS = 1 << 19
"""A run without retrieval is held in memory, so only this many of its steps are played."""


class Turn(NamedTuple):
    """A stretch of steps with one opponent, and the prize in one place."""

    opponent: str
    situation: str
    steps: range


@dataclass(frozen=True, eq=False)
class Play:
    """Consecutive games, as far as they have been played. Arrays have a row for each step."""

    steps: Rows
    gains: Floats
    """What the agent scored in the step less what its opponent did; NaN where that is unknown."""

    @property
    def games(self) -> list[slice]:
        starts = np.flatnonzero(self.steps["decision"] == 0).tolist()
        return [slice(*ends) for ends in pairwise([*starts, len(self.steps)])]

    @property
    def leads(self) -> Floats:
        """The lead in the present game after each step."""
        return np.concatenate([self.gains[game].cumsum() for game in self.games])

    def rates(self, window: int) -> Floats:
        """The mean gain over the last `window` steps; NaN while half of them are unknown."""
        known = np.isfinite(self.gains)
        sums, counts = (
            np.convolve(each, np.ones(window))[: len(known)]
            for each in (np.nan_to_num(self.gains), known)
        )
        return np.where(known & (counts >= window / 2), sums / counts.clip(1), np.nan)


def play_of(run: DominationRun, games: range) -> Play:
    first, last = games.start, min(games.stop - 1, len(run.record["games"]))
    span = run.record.game_span
    steps = run.record["steps"].read(span(first).start, span(last).stop)
    ours, theirs = points_by_step(steps["held"], steps["decision"]).T
    return Play(steps, (ours - theirs).astype(float))


def turns_of(run: DominationRun, play: Play) -> list[Turn]:
    opponents, prizes = play.steps["opponent"], _prizes(run, play.steps)
    changed = np.flatnonzero((np.diff(opponents) != 0) | (np.diff(prizes) != 0)) + 1
    first, turns = int(play.steps["step"][0]), []
    for start, stop in pairwise([0, *changed.tolist(), len(opponents)]):
        opponent = team_name(int(opponents[start]))
        situation = situation_names(run.settings, opponent)[prizes[start]]
        turns.append(Turn(opponent, situation, range(first + start, first + stop)))
    return turns


def aligned_play(run: DominationRun, play: Play, other: DominationRun) -> Play:
    """`other`'s gains at the steps of `play`, wherever it met the same opponent and prize.

    Games differ in length. So the runs are compared game by game if each game has its own
    opponent, and otherwise step by step.
    """
    settings, steps = run.settings_at(int(play.steps["step"][0])), play.steps
    by_game = len(set(settings.opponents)) > 1 and not settings.switch_every
    gains, ends = np.full(len(steps), np.nan), steps[[0, -1]]
    first, last = ends["game"].tolist()
    if not by_game:
        first, last = (other.record.game_at(step + 1) for step in ends["step"].tolist())
    if first > len(other.record["games"]):
        return Play(steps, gains)
    theirs = play_of(other, range(first, last + 1))

    def keys(rows: Rows) -> Ints:
        return rows["game"].astype(np.int64) << 32 | rows["decision"] if by_game else rows["step"]

    _, here, there = np.intersect1d(keys(steps), keys(theirs.steps), return_indices=True)
    same = steps["opponent"][here] == theirs.steps["opponent"][there]
    same &= _prizes(run, steps[here]) == _prizes(other, theirs.steps[there])
    gains[here[same]] = theirs.gains[there[same]]
    return Play(steps, gains)


def without_retrieval(
    run: DominationRun, steps: int, games: int, progress: Progress = silent
) -> DominationRun:
    """The run played again with retrieving off, for at least so many steps and whole games.

    It has the same seed, starting cases, changes of setting and forced actions.
    """
    if steps > MAX_GHOST_STEPS:
        raise SettingError(f"Only the first {MAX_GHOST_STEPS:,} decisions are played again.")
    off = {"retrieving": False, "games": MAX_GHOST_STEPS}
    changes = [Change(step, {**values, **off}) for step, values in [(0, {}), *run.changes]]
    inputs = run.record["inputs"].read()
    forced = ChunkedTable.empty(inputs.dtype).extended(
        inputs[inputs["kind"] != InputKind.REMOVE_CASE]
    )
    record = run.record.until(0).replaced(inputs=forced)
    runner = Runner(DOMINATION, replace(run, record=record, changes=tuple(changes)))
    while runner.run.steps < steps or len(runner.run.record["games"]) < games:
        progress(min(1, runner.run.steps / steps))
        if not runner.advance(min(steps, 4096)):
            break
    return runner.run


def _prizes(run: DominationRun, steps: Rows) -> Ints:
    if not run.settings.has_prize:
        return np.zeros(len(steps), np.int64)
    return np.array([prize_at(run.settings, step) for step in steps["step"].tolist()], np.int64)
