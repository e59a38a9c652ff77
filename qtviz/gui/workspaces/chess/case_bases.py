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
from qtviz.gui.widgets.strips import Mark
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
        """The chosen base, else the match's own, else the newest. Another run's is at its end."""
        names, own = self.names(), moment.run.id if moment.run else ""
        wanted = (self.chosen, (own, moment.side), *reversed(names))
        if (found := next((id_ for id_ in wanted if id_ and id_ in names), None)) is None:
            return None
        if moment.run and own == found[0]:
            return BaseAtCursor(moment.run, moment.cursor, found[1])
        run = self._app.contents.runs[found[0]]
        return BaseAtCursor(run, run.steps, found[1])

    def review(self, moment: Moment) -> Review | None:
        """Compare the game's moves with the base; a match's own base as it was before the game.

        The review of a game in play may lack its latest moves.
        """
        if (base := self.at(moment)) is None:
            return None
        line, (run, cursor, side) = moment.line, base
        cursor = min(cursor, line.first_cursor) if run is moment.run else cursor
        return self.reviewing.get(
            (cursor, len(line.moves)),
            lambda progress: review(run, cursor, line.start, line.moves, side, progress),
            about=(line.number if moment.run else line, run.id, side),
        )

    def position_cases(self, moment: Moment, board: chess.Board) -> KnownCases | None:
        """The base's cases for a position or, until those are found, for the one asked before."""
        if (base := self.at(moment)) is None:
            return None
        run, cursor, side = base
        return self.lookup.get(
            (cursor, board.fen()),
            lambda progress: explore(run, cursor, board.copy(), side, progress),
            about=(run.id, side),
        )

    def marks(self, moment: Moment) -> list[Mark]:
        """For each move: its source in a match, or what the base knows of an imported one."""
        if moment.run:
            marks = source_marks()
            return [marks[source] for source in moment.line.sources]
        found = self.review(moment)
        return [review_mark(move) for move in found.moves] if found else []

    def informative_marks(self, moment: Moment) -> dict[int, LegendEntry]:
        """The marks by ply, without those of an imported game's positions that the base lacks."""
        keys = enumerate((mark.key for mark in self.marks(moment)), 1)
        found = None if moment.run else self.review(moment)
        return {ply: key for ply, key in keys if not found or found.moves[ply - 1].knew_position}

    def case_in_view(self, moment: Moment) -> CaseAt | None:
        """The selected case, or else the one behind the last move."""
        own = BaseAtCursor(moment.run, moment.cursor, moment.side) if moment.run else None
        for run, cursor, _ in filter(None, (own, self.at(moment))):
            if cases := self._app.selection.within(run.id).cases:
                return CaseAt(run, cursor, min(cases))
        if moment.run and (why := moment.why) and why.candidates:
            return CaseAt(moment.run, moment.cursor, (why.chosen or why.candidates[0]).case)
        return None
