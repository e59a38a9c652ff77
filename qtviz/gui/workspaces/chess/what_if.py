"""What if it had not? A move from a case against the search's move."""

from typing import NamedTuple

from qtviz.chess.what_if import SEEDS, ChessWhatIf, Continuations, obstacle
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.bands import Bands
from qtviz.gui.workspaces.chess.marks import source_marks
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import NO_MATCH, ChessPanel
from qtviz.runs.progress import Progress

FIRST_SECONDS, _LATER_SECONDS = 0.05, 0.3


class _Played(NamedTuple):
    cursor: int
    continuations: Continuations
    so_far: ChessWhatIf


class WhatIfPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.bands = Bands("What if it had not?")
        super().__init__(model, "chess-what-if", "What if", self.bands)
        self._found: AsyncValue[_Played] = self.async_value("Playing the game out", kernels="chess")
        self._asked = 0

    def show_moment(self, moment: Moment) -> None:
        run, cursor, why = moment.run, moment.cursor, moment.why
        problem = obstacle(run, why) if run else NO_MATCH
        if run is None or why is None or problem or self.model.running:
            self._found.forget()
            self.bands.show_message(problem or "Pause to play this game out both ways.")
            return
        last = found if (found := self._found.value) and found.cursor == cursor else None

        def play_more(progress: Progress) -> _Played:
            continuations = last.continuations if last else Continuations(run, cursor)
            seconds = _LATER_SECONDS if last else FIRST_SECONDS
            return _Played(cursor, continuations, continuations.play(SEEDS, seconds, progress))

        done = len(last.so_far.scores) if last else 0
        if done < SEEDS and not (self._found.problem and self._asked == cursor):
            self._asked = cursor
            self._found.get((done,), play_more, about=cursor)
        if last is None:
            self.bands.show_message(self._found.message)
            return
        same = last.so_far.same_move
        note = f"Without the case it chose the same move in {same:.0%} of the pairs." * bool(same)
        self.bands.show_what_if(last.so_far, note, source_marks()[why.source].key.colour)
