"""Every case's score in every situation, in the order of the dendrogram."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt

from qtviz.gui.widgets.annotated_heatmap import TextColumn
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.controls import Choice, button
from qtviz.gui.widgets.heatmap import Cells, Marks
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.score_grid import CaseMarks, ScoreGrid
from qtviz.gui.widgets.theme import rgba, theme
from qtviz.gui.workspaces.case_base.grouping import group_colours
from qtviz.gui.workspaces.case_base.maintenance import Maintenance
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.run_dialog import play_new
from qtviz.qcases.competence import Evaluator, NoEnvironment
from qtviz.qcases.score_matrix import ScoreMatrix
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Floats
from qtviz.session.compiling import COMPILER
from qtviz.session.prepared_analysis import ClusteredCases, PreparedAnalysis

_COLOURS = {"lead": "Lead over the average", "score": "Score", "margin": "Uncertainty"}
_EFFORTS = (1, 4, 16)
"""Multiples of the usual number of games."""
_ASK_FIRST = (
    "Scoring these cases runs the environment's own Python code, which can take a long time. "
    "Press Score the cases to begin."
)
_MOST_NAMED = 60
_WIDTH_FOR_NAME = 24
"""A figure cannot be zoomed, so it names its cases only if each has this much of its width."""
_OUTLIERS = 0.99
"""The colours span this share of the leads, so that a few wild ones do not pale the rest."""
_ROOM_FOR_REMARK = 330


class _Scored(NamedTuple):
    prepared: PreparedAnalysis
    matrix: ScoreMatrix
    likeness: str


class CompetencePanel(CasePanel):
    def build(self) -> None:
        self.grid = ScoreGrid("Each case's score in each situation")
        self.maintenance = Maintenance(self.explorer)
        self.colour = Choice("What the colours show", _COLOURS, self.invalidate)
        self.effort = Choice(
            "How many games each score takes", dict.fromkeys(_EFFORTS, ""), self.invalidate
        )
        self.situation = Choice("The situation to play")
        self.situation.setMaximumWidth(150)
        self.play = button(
            "Play",
            lambda: self._play_selected(self.situation.value),
            help_="Replay the selected case's games in this situation, or else the best case's. "
            "A click on a cell does the same; "
            f"{key_name('Ctrl+A').removesuffix('A')}click only selects.",
        )
        self.keep = button(
            "Keep…",
            lambda: self.maintenance.ask_keep(self.effort.value),
            help_="Keep the few cases that together do best",
        )
        self.environment = button("Environment…", self.maintenance.ask_environment)
        self.begin = button("Score the cases", self.allow, "primary")
        self._tools = [self.effort, self.situation, self.play, self.keep]
        tools = [self.begin, self.environment, *self._tools]
        self.set_view(self.grid, corner=[self.colour], tools=tools)
        self.grid.clicked.connect(self._click)
        self.grid.row_clicked.connect(self._select_best)
        self.grid.resized.connect(self.invalidate)

    def reset(self) -> None:
        self._drawn: _Scored | None = None
        self._allowed: object = False
        """The environment whose Python code the user has asked to run; None for the run's own."""

    def show_message(self, message: str) -> None:
        super().show_message(message)
        self._drawn = None
        self.environment.setVisible(self.explorer.nameable)
        self.begin.setVisible(message == _ASK_FIRST)
        for tool in (self.colour, *self._tools):
            tool.setVisible(tool is self.effort and self.effort.value > 1)

    def show_cases(self, clustering: ClusteredCases) -> None:
        assert self.workspace.player is not None
        run, newest, named = self.workspace.player.run, clustering.prepared, self.maintenance.named
        effort, allowed = self.effort.value, self._allowed == named

        def work(progress: Progress) -> _Scored | str:
            try:
                evaluator = Evaluator(run, named)
            except NoEnvironment as error:
                return f"{error} Name it with Environment…, and each table will play there."
            if not (evaluator.testbed.compiled or allowed):
                return _ASK_FIRST
            COMPILER.wait_for(evaluator.testbed.run.game, progress)
            games = effort * evaluator.testbed.games
            matrix = ScoreMatrix.of(evaluator, newest.base, 0, games, progress)
            return _Scored(newest, matrix, matrix.likeness_sentence(newest.tree.layout.order))

        inputs = newest, effort, allowed, len(run.changes), len(run.record["inputs"])
        found = self.fetch("Scoring the cases", inputs, work, about=named)
        view = self.colour.value, clustering.asked, self.explorer.selected.cases, self.grid.size()
        if isinstance(found, str):
            self.show_message(found)
        elif found and self.is_new(found.matrix, *view):
            if found.prepared is not newest:
                clustering = ClusteredCases(found.prepared, *clustering.asked)
            self._draw(clustering, found)

    def _draw(self, clustering: ClusteredCases, scored: _Scored) -> None:
        self._drawn, matrix, colours = scored, scored.matrix, theme()
        self.begin.hide()
        self.environment.setVisible(self.explorer.nameable)
        for tool in (self.colour, *self._tools):
            tool.show()
        evaluator, names = matrix.evaluator, matrix.base.names
        order, stored = clustering.prepared.tree.layout.order, evaluator.stored_in(matrix.base)
        situations, margins = evaluator.names, matrix.margins
        usual, game = evaluator.testbed.games, evaluator.testbed.game_name
        self.effort.offer({times: counted(times * usual, game) for times in _EFFORTS})
        self.situation.offer(dict(enumerate(situations)))
        fresh = list(map(matrix.text, matrix.fresh.mean, matrix.fresh_margins))

        def detail(row: int, column: int) -> str:
            case = order[column]
            score = matrix.text(matrix.scores.mean[case, row], margins[case, row])
            lines = [
                f"{names[case]} · {situations[row]}",
                f"{evaluator.testbed.measure.capitalize()}: {score} (95% interval)",
                f"The average case: {matrix.text(matrix.scores.mean[:, row].mean())}",
                f"The best here. On {matrix.fresh_games:,} fresh games: {fresh[row]}"
                * bool(case == matrix.best[row]),
                f"Stored in: {situations[stored[case]]}" * bool(stored[case] >= 0),
                "Click to play these games.",
            ]
            return "\n".join(filter(None, lines))

        values, scale = _coloured(matrix, self.colour.value)
        selected = np.isin(order, self.explorer.chosen(clustering))
        keys = [
            Marks("best", colours.text, shape="star"),
            Marks("stored here" * bool((stored >= 0).any()), colours.finding, shape="line"),
            Marks("selected" * bool(selected.any()), colours.highlight, shape="line"),
        ]
        title = f"{counted(len(names), 'frozen case')}, {counted(matrix.games, game)} a cell"
        columns = [names[case] for case in order.tolist()]
        tones = [colours.text if covered else colours.error for covered in matrix.covered]
        brief = list(map(matrix.text, matrix.fresh.mean))
        texts = [
            TextColumn("best\ncase", [names[case] for case in matrix.best], tones, 3),
            TextColumn("best, on\nfresh games", fresh, tones, 1, brief),
        ]
        likeness, coverage = scored.likeness, matrix.coverage_sentence()
        luck = matrix.luck_sentence()
        remarks = [luck, likeness, matrix.gain_sentence(), coverage, evaluator.testbed.left_out]
        if self.grid.height() < _ROOM_FOR_REMARK * colours.scale:
            remarks = [luck or likeness.partition(":")[0] + "." * (":" in likeness), coverage]
        self.grid.remark.set_text(" ".join(filter(None, remarks)))
        self.grid.show_annotated(
            Cells(title, values[order].T, situations, columns, scale, None, keys, detail),
            texts if len(situations) <= self.grid.page + 2 else [],
        )
        fitting = self.grid.width() / (_WIDTH_FOR_NAME * colours.scale)
        if len(columns) > (fitting if colours.printed else _MOST_NAMED):
            self.grid.column_axis.set_names(())
        fills = np.array([rgba(colour) for colour in group_colours(clustering)])
        best = np.argsort(order)[matrix.best].tolist()
        self.grid.show_marks(
            CaseMarks(fills[clustering.grouping.codes[order]], selected, stored[order], best)
        )

    def allow(self) -> None:
        self.build_once()
        self._allowed = self.maintenance.named
        self.invalidate()

    def _click(self, point: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        row, column = self.grid.cell_at(point)
        if self._drawn and row >= 0:
            prepared = self._drawn.prepared
            self.situation.choose(row)
            self.explorer.pick(prepared.base.ids[prepared.tree.layout.order[[column]]], modifiers)
            if modifiers == Qt.KeyboardModifier.NoModifier:
                self._play_selected(row)

    def _select_best(self, row: int) -> None:
        if self._drawn:
            self.situation.choose(row)
            self.explorer.pick(self._drawn.matrix.base.ids[self._drawn.matrix.best[[row]]])

    def _play_selected(self, situation: int) -> None:
        """Of several selected cases, the one that is best there plays."""
        if self._drawn is None:
            return
        (prepared, matrix, _), app = self._drawn, self.workspace.app
        chosen, scores = prepared.positions(self.explorer.selected.cases), matrix.scores.mean
        case = chosen[scores[chosen, situation].argmax()] if len(chosen) else matrix.best[situation]
        run = matrix.evaluator.game_of(matrix.base, case, situation, matrix.seed, matrix.games)
        play_new(app, run, run.game)
        testbed = matrix.evaluator.testbed
        app.status_message.emit(
            f"These {testbed.game_name}s have a mean {testbed.measure} of "
            f"{matrix.text(scores[case, situation])}. {key_name('Ctrl+2')} returns to the cases, "
            f"and {key_name('Ctrl+Z')} removes this run."
        )


def _coloured(matrix: ScoreMatrix, shown: str) -> tuple[Floats, Scale]:
    """Situations differ far more than cases do, so by default each has its own zero."""
    scores, measure = matrix.scores.mean, matrix.evaluator.testbed.measure
    if shown == "lead":
        leads = scores - scores.mean(axis=0)
        reach = np.quantile(np.abs(leads), [_OUTLIERS], method="higher")
        return leads, Scale.spanning(f"Lead in {measure}", reach, signed=True)
    if shown == "score":
        return scores, Scale.spanning(measure.capitalize(), scores, signed=False)
    return matrix.margins, Scale.spanning("± (95%)", np.append(matrix.margins, 0), signed=False)
