"""The moves of the game on the board: as a list and as a strip."""

import chess
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from qtviz.chess.encoding import color_of
from qtviz.chess.lines import Line
from qtviz.chess.winning_chances import marked_severity
from qtviz.gui.widgets.controls import IconButton
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.legend import Heading
from qtviz.gui.widgets.move_list import Entry, MoveList, Moves, Paragraph
from qtviz.gui.widgets.strips import Strip
from qtviz.gui.workspaces.chess.commands import note_commands
from qtviz.gui.workspaces.chess.comments import comments_on
from qtviz.gui.workspaces.chess.marks import evaluation, mistake_colour, source_marks
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import NO_MATCH, ChessPanel
from qtviz.runs.formatting import counted


class MovesPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.list = MoveList()
        self._commands = annotate, *_ = note_commands(model)
        corner = [IconButton("comment-edit-outline", annotate.caption, annotate.run, size=14)]
        super().__init__(model, "moves", "Moves", self.list, corner=corner)
        self.list.menu_requested.connect(self._show_menu)
        self._commented: Line | None = None
        self._remarks: dict[int, list[Paragraph]] = {}
        self.list.chosen.connect(self._visit)
        self.list.followed.connect(model.exploration.go)

    def show_moment(self, moment: Moment) -> None:
        exploration = self.model.exploration
        place = exploration.sideline or moment.place
        line = place.anchor.line
        marks = self.model.bases.marks(moment) if line is moment.line else {}
        if self._commented is not line:
            self._commented, self._remarks = line, comments_on(line)

        def entry(ply: int) -> Entry:
            note, mark = line.note(ply), marks.get(ply)
            facts = [mark and mark.text, evaluation(note), note.clock and f"{note.clock} left"]
            tip = " · ".join(filter(None, [line.label(ply), *facts]))
            colour = mistake_colour(severity) if (severity := marked_severity(note)) else ""
            aside = evaluation(note) or note.clock
            return Entry(line.san(ply) + note.glyphs, mark, aside, tip, colour)

        title = "" if marks else f"{line.names[chess.WHITE]} v {line.names[chess.BLACK]}"
        self.list.show_moves(
            Heading(title, sorted(set(marks.values()))),
            Moves(len(line.moves), entry, line.offset, self._remarks),
            place.ply if place.line is line else place,
        )
        if not (line.moves or line.variations):
            ended = not moment.run and line.result != "*"
            self.list.show_message(
                line.problem or ("This game has no moves." if ended else "No moves yet.")
            )

    def _show_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for command in self._commands:
            if command.enabled():
                if command.starts_group:
                    menu.addSeparator()
                menu.addAction(f"{command.text}\t{key_name(command.keys[0])}", command.run)
        menu.popup(point)

    def _visit(self, ply: int) -> None:
        if self._commented:
            self.model.visit(self._commented, ply)


class StripPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.strip = Strip("Case use in this game")
        super().__init__(model, "strip", "Case strip", self.strip)
        self.strip.chosen.connect(model.show_ply)

    def show_moment(self, moment: Moment) -> None:
        line, styles = moment.line, source_marks()
        if not (marks := [styles[source] for source in line.sources]):
            self.strip.show_message("Each move will have a cell here." if moment.run else NO_MATCH)
            return

        def describe(ply: int) -> str:
            return f"{line.label(ply)}: {marks[ply - 1].key.text}"

        own = line.sources[not color_of(moment.side, line.number) : moment.ply : 2]
        by_case = sum(source.is_case for source in own)
        title = f"{moment.learner} took {by_case} of {counted(len(own), 'move')} from cases"
        self.strip.show_marks(title, marks, line.offset, moment.ply, describe)
