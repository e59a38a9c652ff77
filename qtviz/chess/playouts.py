"""Plays one game out from the same moment again and again. Importing this loads Numba."""

import numpy as np

from qtviz.chess.encoding import Position
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import WIN
from qtviz.chess.simulation import ChessSimulation
from qtviz.runs.progress import Progress
from qtviz.runs.record import InputKind

_LONGEST_BATCH = 256


class Playouts(ChessSimulation):
    """What a playout teaches is taken back, which costs far less than copying the case base."""

    def __init__(self, run: ChessRun, step: int) -> None:
        super().__init__(run.until(step))
        self.configure(settings := run.settings_at(step))
        for row in run.record["inputs"].between(step, step + 1):
            self.give(InputKind(row["kind"]), int(row["value"]))
        match = self._match
        match.settings[0].games = self._state.game + 1
        self._batch = max(1, _LONGEST_BATCH >> 3 * max(settings.depth - 3, 0))
        changing = match.state, match.players, match.first_wins, match.patterns.rows
        self._saved = [(array, array.copy()) for array in changing]
        self._stats = self._memory.stats[: self._memory.size[0]].copy()

    def play(self, seed: int, move: int | None, progress: Progress) -> tuple[list[Position], float]:
        """The positions from now to the end of the game, and the score of the side to move.

        It starts with `move`, or else with what it plays when no case matches.
        """
        state, known = self._state, len(self._stats)
        first, side = int(state.plies), (state.game + state.plies) % 2
        self._match.settings[0].seed = seed
        if move is None:
            state.step_without_cases = state.step
        else:
            state.given = move
        last = first
        while True:
            progress(0)
            batch = self.advance(self._batch, progress)
            last += len(batch["steps"])
            if len(batch["games"]):
                break
        rated = batch["ratings"]["case"][batch["ratings"]["case"] < known]
        self._memory.stats[rated] = self._stats[rated]
        self._memory.stats["removed"][known : self._memory.size[0]] = True
        for array, saved in self._saved:
            np.copyto(array, saved)
        plies = self._match.plies[first : last + 1][list(Position._fields)]
        score = int(batch["games"]["score"][0]) / WIN
        return [Position(*row) for row in plies.tolist()], 1 - score if side else score
