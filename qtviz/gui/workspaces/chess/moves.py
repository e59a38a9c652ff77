"""The moves of the game on the board: as a list, and as a strip."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import chess

from qtviz.chess.codes import color_of
from qtviz.files.pgn.movetext import Annotation
from qtviz.gui.widgets.legend import Heading
from qtviz.gui.widgets.move_list import Entry, MoveList, Moves
from qtviz.gui.widgets.strips import Mark, Strip
from qtviz.gui.workspaces.chess.marks import clock, glyphs
from qtviz.gui.workspaces.chess.moment import Line, Moment
from qtviz.gui.workspaces.chess.panel import NO_BASE, ChessPanel

if TYPE_CHECKING:
    from qtviz.gui.workspaces.chess.workspace import ChessWorkspace


def _describe(line: Line, marks: Sequence[Mark], ply: int) -> str:
    return line.label(ply) + (f": {marks[ply - 1].key.text}" if marks else "")


def _remark(note: Annotation) -> str:
    return " ".join([note.comment, *(f"({text})" for text in note.variations)]).strip()


class MovesPanel(ChessPanel):
    def __init__(self, workspace: ChessWorkspace) -> None:
        self.list = MoveList()
        super().__init__(workspace, "moves", "Moves", self.list)
        self.list.chosen.connect(workspace.show_ply)

    def show_moment(self, moment: Moment) -> None:
        line, marks = moment.line, self.workspace.bases.marks(moment)
        problem = line.imported and line.imported.problem
        if not line.moves:
            advice = "This game has no moves." if line.imported else "No moves yet."
            self.list.show_moves(Heading(), Moves(0, lambda _: Entry("")), 0)
            self.list.show_message(problem or advice)
            return

        def entry(ply: int) -> Entry:
            note, mark = line.notes.get(ply), marks[ply - 1].key if marks else None
            return Entry(
                line.san(ply) + glyphs(note), mark, clock(note), _describe(line, marks, ply)
            )

        remarks, last = {ply: _remark(note) for ply, note in line.notes.items()}, len(line.moves)
        remarks[last] = " · ".join(filter(None, [problem or line.outcome, remarks.get(last)]))
        title = "" if marks else f"{line.names[chess.WHITE]} v {line.names[chess.BLACK]}"
        heading = Heading(title, sorted({mark.key for mark in marks}))
        self.list.show_moves(heading, Moves(last, entry, line.offset, remarks), moment.ply)


class StripPanel(ChessPanel):
    def __init__(self, workspace: ChessWorkspace) -> None:
        self.strip = Strip("Case use in this game")
        super().__init__(workspace, "strip", "Case use in this game", self.strip)
        self.strip.chosen.connect(workspace.show_ply)

    def show_moment(self, moment: Moment) -> None:
        line, marks = moment.line, self.workspace.bases.marks(moment)
        if not marks:
            bases = self.workspace.bases
            awaited = bases.reviewing.message if bases.at(moment) else NO_BASE
            self.strip.show_message(awaited if line.moves else "Each move will have a cell here.")
            return
        if review := None if moment.run else self.workspace.bases.review(moment):
            known = sum(move.case is not None for move in review.moves)
            title = f"{known} of {len(marks)} moves known"
        else:
            own = line.sources[not color_of(moment.side, line.number) : moment.ply : 2]
            by_case = sum(source.is_case for source in own)
            title = f"{moment.learner}: {by_case} of {len(own)} by case"
        self.strip.show_marks(
            title, marks, line.offset, moment.ply, partial(_describe, line, marks)
        )
