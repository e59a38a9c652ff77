"""Chooses the case base that the panels look positions up in, and does the look-ups."""

from collections.abc import Callable
from typing import NamedTuple

import chess

from qtviz.chess.explorer import KnownCases, Review, explore, review
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import Side
from qtviz.chess.settings import PLAYERS
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.workspaces.chess.marks import review_mark, source_marks
from qtviz.gui.workspaces.chess.moment import Moment

BaseId = tuple[str, Side]


class BaseAtCursor(NamedTuple):
    """One side's cases in a run, as they were at a cursor."""

    run: ChessRun
    cursor: int
    side: Side


class CaseAt(NamedTuple):
    run: ChessRun
    cursor: int
    case: int


def is_learned(run: ChessRun) -> bool:
    """Whether a run is only a case base, learned from other people's games."""
    return not run.steps and isinstance(run.about.get("learned"), dict)


class CaseBases:
    def __init__(self, workspace: Workspace, arrived: Callable[[], object]) -> None:
        """`arrived` is called when a position's cases have been found."""
        self.chosen: BaseId | None = None
        self._app = workspace.app
        self.lookup: AsyncValue[KnownCases] = workspace.async_value(
            "Looking up the position", arrived
        )
        self.reviewing: AsyncValue[Review] = workspace.async_value(
            "Reviewing the game", workspace.invalidate
        )

    def names(self) -> dict[BaseId, str]:
        """The document's case bases, oldest first. A match of two learners has two."""
        names = {}
        for run in self._app.contents.runs.values():
            if run.game == "chess":
                eras = [run.settings.sides, *(run.settings_at(c.step).sides for c in run.changes)]
                sides = [side for side in Side if any(PLAYERS[era[side]].learns for era in eras)]
                for side in sides:
                    names[run.id, side] = run.name + f" ({side.name.lower()})" * (len(sides) > 1)
        return names

    def at(self, moment: Moment) -> BaseAtCursor | None:
        """The chosen base, else the match's own, else the newest, a learned one before a match's.

        Another run's is taken at its end.
        """
        names, runs = self.names(), self._app.contents.runs
        own = moment.run.id if moment.run else ""
        learned = [id_ for id_ in names if is_learned(runs[id_[0]])]
        wanted = (self.chosen, (own, moment.side), *reversed(learned or list(names)))
        if (found := next((id_ for id_ in wanted if id_ and id_ in names), None)) is None:
            return None
        if moment.run and own == found[0]:
            return BaseAtCursor(moment.run, moment.cursor, found[1])
        run = runs[found[0]]
        return BaseAtCursor(run, run.steps, found[1])

    def review(self, moment: Moment) -> Review | None:
        """Compare the game's moves with another run's base, if the user learned or chose it.

        The review of a game in play may lack its latest moves.
        """
        if (base := self.at(moment)) is None or base.run is moment.run:
            return None
        line, (run, cursor, side) = moment.line, base
        if not (is_learned(run) or self.chosen == (run.id, side)):
            return None
        return self.reviewing.get(
            (cursor, len(line.moves)),
            lambda progress: review(run, cursor, line.start, line.moves, side, progress),
            about=(line.number if moment.run else line, run.id, side),
        )

    def position_cases(self, moment: Moment, board: chess.Board) -> KnownCases | None:
        """The base's cases for a position or, until those are found, for the one asked before."""
        if (base := self.at(moment)) is None:
            return None
        (run, cursor, side), own = base, board.copy()  # The window goes on using `board`.
        return self.lookup.get(
            (cursor, board.fen()),
            lambda progress: explore(run, cursor, own, side, progress),
            about=(run.id, side),
        )

    def marks(self, moment: Moment) -> dict[int, LegendEntry]:
        """By ply: a move's source in a match or, in a file, whether the base knows the move."""
        if moment.run:
            marks = source_marks()
            return {ply: marks[source].key for ply, source in enumerate(moment.line.sources, 1)}
        moves = found.moves if (found := self.review(moment)) else ()
        return {ply: review_mark(move) for ply, move in enumerate(moves, 1) if move.knew_position}

    def case_in_view(self, moment: Moment) -> CaseAt | None:
        """The selected case, or else the one behind the last move."""
        own = BaseAtCursor(moment.run, moment.cursor, moment.side) if moment.run else None
        for run, cursor, _ in filter(None, (own, self.at(moment))):
            if cases := self._app.selection.within(run.id).cases:
                return CaseAt(run, cursor, min(cases))
        if moment.run and (why := moment.why) and why.candidates:
            return CaseAt(moment.run, moment.cursor, (why.chosen or why.candidates[0]).case)
        return None
