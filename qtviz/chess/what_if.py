"""What if a move had not come from a case? The game is played out both ways, on common seeds."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qtviz.chess.advantage import settled
from qtviz.chess.encoding import Position, material, move_code
from qtviz.chess.played import ChessRun
from qtviz.chess.settings import PLAYERS
from qtviz.chess.why import Why, why
from qtviz.runs.errors import SettingError
from qtviz.runs.estimates import Estimate, estimate
from qtviz.runs.formatting import counted, number
from qtviz.runs.progress import Progress, silent
from qtviz.runs.rows import Floats
from qtviz.runs.what_if import WhatIf, checked_count

SEEDS, MOVES = 100, 20
_MOST = 2000
_ENOUGH = 6
"""So many equal differences have no interval, but pass a sign test at 5%."""


@dataclass(frozen=True, eq=False, repr=False)
class ChessWhatIf(WhatIf):
    """The arrays hold the mover's lead in material, but the verdict is by the games' results."""

    scores: Floats
    """Shape (seeds, 2): the mover's score with the case's move, and with the alternative."""
    same_move: float
    """The share of the pairs in which the alternative was the case's move too."""

    @cached_property
    def difference(self) -> Estimate:
        """The mean paired difference in score, with its 95% interval."""
        return estimate(self.scores[:, 0] - self.scores[:, 1])

    @property
    def sentence(self) -> str:
        mean, low, high = (100 * float(part) for part in self.difference[1:])
        (taken, other), (ours, theirs) = self.names, self.scores.mean(0)
        taken, evidence = (
            taken[0].upper() + taken[1:],
            f"{counted(len(self.scores), 'pair')} of games",
        )
        if np.isnan(low) and not mean:
            return f"{taken} gets the same result as {other}, and scores {ours:.0%} ({evidence})."
        verdict = "better than" if mean > 0 else "worse than"
        if low <= 0 <= high or (np.isnan(low) and len(self.scores) < _ENOUGH):
            verdict = "not clearly better or worse than"
        if not np.isnan(low):
            evidence = f"95% interval {_points(low)} to {_points(high)}; {evidence}"
        return (
            f"{taken} is {verdict} {other}: it scores {ours:.0%} against "
            f"{theirs:.0%}, a difference of {_points(mean)} points ({evidence})."
        )


def _points(value: float) -> str:
    return number(round(value), 3, signed=True)


def obstacle(run: ChessRun, reason: Why | None) -> str:
    """Why there is no what-if for a move; empty if there is one."""
    if reason is None or reason.chosen is None:
        return "A what-if needs a move that came from a case."
    if {"human", "engine"} & set(run.settings_at(reason.step).sides):
        return "A game against a person or an engine cannot be played out without them."
    return ""


class Continuations:
    """Pair i has seed i. Both players have the cases and settings that they had at the move."""

    def __init__(self, run: ChessRun, cursor: int, moves: int = MOVES) -> None:
        """For the last move before `cursor`. The lead is kept for so many further `moves`."""
        from qtviz.chess.playouts import Playouts

        if problem := obstacle(run, reason := why(run, cursor)):
            raise SettingError(problem)
        assert reason is not None
        self._playouts, self._reason, self._moves = Playouts(run, reason.step), reason, moves
        self._leads: list[list[Floats]] = []
        self._scores: list[list[float]] = []
        self._same_moves = 0

    def play(self, seeds: int, seconds: float = np.inf, progress: Progress = silent) -> ChessWhatIf:
        """Add pairs until there are `seeds` or the time is up, but at least one."""
        reason, deadline = self._reason, time.monotonic() + seconds
        for seed in range(len(self._scores), seeds):
            pair = [
                self._playouts.play(seed, move, lambda _: progress(len(self._scores) / seeds))
                for move in (move_code(reason.move), None)
            ]
            self._leads.append([self._lead(positions) for positions, _ in pair])
            self._scores.append([score for _, score in pair])
            self._same_moves += pair[0][0][1] == pair[1][0][1]
            if time.monotonic() > deadline:
                break
        taken, other = np.array(self._leads).transpose(1, 0, 2)
        searches = PLAYERS[reason.player].fallback != "random"
        names = (
            f"the case's {reason.board.san(reason.move)}",
            "the search's move" if searches else "a random move",
        )
        scores, same = np.array(self._scores), self._same_moves / len(self._scores)
        return ChessWhatIf(taken, other, names, "lead in pawns", "move", scores, same)

    def _lead(self, positions: list[Position]) -> Floats:
        """The mover's, before each of its moves. A game that is over keeps its last."""
        seen = positions[: 2 * self._moves + 12]
        leads = [material(position) * (-1) ** ply for ply, position in enumerate(seen)]
        plies = np.minimum(2 * np.arange(self._moves + 1), len(seen) - 1)
        return settled(leads, first=True)[plies].astype(float)


def what_if(
    run: ChessRun,
    cursor: int,
    seeds: int | None = None,
    length: int | None = None,
    progress: Progress = silent,
) -> ChessWhatIf:
    """For the last move before `cursor`. `length` is how many moves the leads cover."""
    seeds = checked_count("seeds", seeds, SEEDS, _MOST)
    length = checked_count("length", length, MOVES, _MOST)
    return Continuations(run, cursor, length).play(seeds, progress=progress)
