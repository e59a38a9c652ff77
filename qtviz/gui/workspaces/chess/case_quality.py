"""The panel in which an engine compares a match's moves from cases with the search's."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QVBoxLayout, QWidget

from qtviz.chess.external import usual_engine
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import Source
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.controls import checkbox, fill
from qtviz.gui.widgets.intervals import IntervalRow, Intervals
from qtviz.gui.widgets.text import Explanation, hint
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.engine_choice import NO_ENGINE
from qtviz.gui.workspaces.chess.marks import source_marks
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import NO_MATCH, ChessPanel
from qtviz.runs.progress import Progress

if TYPE_CHECKING:
    from qtviz.chess.case_quality import CaseQuality

_QUESTION = "Are moves from cases better than searched ones, or only better against this opponent?"


class CaseQualityPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.text = Explanation("The engine's answer")
        self.chart = Intervals("Winning chances of a move", "", widest_name=260)
        self.judging = checkbox("Ask the engine", self._switched)
        both = QWidget()
        column = fill(QVBoxLayout(both), margins=(0, 0, 0, 0), spacing=0)
        column.addWidget(self.text, 2)
        column.addWidget(self.chart, 3)
        super().__init__(model, "case-quality", "Case quality", both, corner=[self.judging])
        self._found: AsyncValue[CaseQuality] = self.async_value(
            "Judging the moves", kernels="chess"
        )
        self._judged: ChessRun | None = None
        self.visibilityChanged.connect(self._stop_if_closed)

    def ask(self) -> None:
        self.bring_forward()
        self.judging.setChecked(True)

    def show_moment(self, moment: Moment) -> None:
        run, player = moment.run, self.model.player
        if self._judged and (not run or run.id != self._judged.id):
            self.judging.setChecked(False)
        if not (run and player):
            self._show_message(NO_MATCH)
        elif not self.judging.isChecked():
            self._show_message(_QUESTION, "Tick the box, or press Q, and an engine judges them.")
        elif not (engine := usual_engine()):
            self._show_message(NO_ENGINE)
        else:
            if not (self._judged and player.playing):  # a match that plays on is not chased
                self._judged = run
            judged = self._judged

            def judge(progress: Progress) -> CaseQuality:
                from qtviz.chess.analysis import AnalysisSettings
                from qtviz.chess.case_quality import SAMPLE, judge_cases

                return judge_cases(judged, AnalysisSettings(engine=engine), SAMPLE, progress)

            inputs = judged.id, len(judged.record["games"]), engine
            found = self._found.get(inputs, judge, about=inputs)
            self._show(found) if found else self._show_message(self._found.message)

    def _show(self, found: CaseQuality) -> None:
        case, search = (source_marks()[each].key.colour for each in (Source.CASE, Source.SEARCH))
        colours = case, search, search, theme().ours
        rows = [
            IntervalRow(name, colour, np.array([mean.mean]), mean.mean, mean.low, mean.high, group)
            for ((group, name), mean), colour in zip(found.rows.items(), colours, strict=True)
        ]
        self.chart.show_rows("Points of winning chances", rows, ())
        self.chart.show()
        self.text.explain(
            f"<p><b>{escape(found.answer)}</b></p>"
            f"<p>{escape(found.evidence)} Judged by {escape(found.engine)}.</p>"
        )

    def _show_message(self, message: str, advice: str = "") -> None:
        self.chart.hide()
        self.text.explain(f"<p>{escape(message)} {hint(advice)}</p>")

    def _switched(self) -> None:
        self._judged = None
        self._found.forget()
        self.invalidate()

    def _stop_if_closed(self) -> None:
        if self.isHidden() and self._found.pending:
            self.judging.setChecked(False)
