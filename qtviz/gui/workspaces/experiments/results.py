"""The table of one measure in one part of the study."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from qtviz.experiments.results import Row
from qtviz.experiments.tables import HEADER, FormattedRow, finding, formatted_rows
from qtviz.gui.model.panel import Panel, PanelHost
from qtviz.gui.study_figures import colour_of
from qtviz.gui.widgets.controls import fill
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.experiments.controller import StudyController
from qtviz.gui.workspaces.experiments.picker import Picker
from qtviz.gui.workspaces.experiments.run_chooser import RunOpener

_OWN_BASELINE = "Minus the baseline"
_NAME, _AGAINST = map(FormattedRow._fields.index, ("name", "against"))
_OPTIONAL = [FormattedRow._fields.index(name) for name in ("median", "runs", "interval", "against")]
"""The columns that a narrow panel hides, in this order, to keep room for the names."""
_CHARACTER, _PADDING, _SCROLL_BAR, _WIDEST_NAME = 8, 14, 16, 300
"""In pixels."""


@catches_errors
class TablePanel(Panel):
    def __init__(self, host: PanelHost, controller: StudyController, opener: RunOpener) -> None:
        self._controller, self._opener = controller, opener
        self.table = TableView("Results of the study")
        self.part, self.measure, self.baseline = (
            Picker(controller, name) for name in ("Part", "Measure", "Compare with")
        )
        self.meaning = label("", "muted", wrap=True)
        corner = self.part, self.measure, self.baseline
        self.finding, view = label(wrap=True), QWidget()
        self.finding.setContentsMargins(6, 2, 6, 0)
        fill(QVBoxLayout(view), self.finding, self.table, stretch=self.table, margins=(0, 0, 0, 0))
        super().__init__(host, "study-table", "Results", view, corner=corner)
        self.baseline.setSizeAdjustPolicy(
            Picker.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.baseline.setMinimumContentsLength(len(_OWN_BASELINE) * 2 // 3)
        body = self.widget().layout()
        assert body is not None
        self.meaning.setContentsMargins(8, 0, 8, 0)
        body.addWidget(self.meaning)
        self._rows: list[Row] = []
        self._widths: list[int] = []
        self.table.activated.connect(self.offer_runs)

    def refresh(self) -> None:
        result = self.part.part()
        name = self.measure.measure(result)
        conditions = result.part.conditions if result else []
        others = {each: f"Minus {each}" for each in conditions if len(conditions) > 1}
        baseline = self.baseline.select_from({"": _OWN_BASELINE, **others})
        self.table.message = self._controller.empty_message()
        if result is None:
            self._rows = []
            self.table.show_rows(0, ())
            self.meaning.clear()
            self.finding.clear()
            return
        rows = self._rows = result.measures[name].rows(baseline)
        self.finding.setText(f"{finding(result.measures[name], baseline)}.")
        lines = formatted_rows(result.measures[name], baseline)

        def cell_colour(column: int, row: int) -> str | None:
            if column == _NAME:
                return colour_of(result.part, rows[row].cell)
            paired = rows[row].difference
            return None if column < _AGAINST or (paired and paired.clear) else theme().muted

        widths = self._column_widths(lines)
        columns = [
            Column(
                HEADER[column],
                partial(lambda column, row: lines[row][column], column),
                0 if column == _NAME else (width - _PADDING) // _CHARACTER,
                numeric=column != _NAME,
                colour=partial(cell_colour, column),
            )
            for column, width in widths.items()
        ]
        self.table.show_rows(len(rows), columns)
        if (characters := [each.characters for each in columns]) != self._widths:
            self._widths = characters
            self.table.restyle()
        measure = result.measures[name].measure
        hidden = ", ".join(title for column, title in enumerate(HEADER) if column not in widths)
        wider = f" A wider panel also shows: {hidden}." if hidden else ""
        self.meaning.setText(
            f"{measure.label}: {measure.meaning} Differences are paired by seed"
            f"{', in points' * measure.percent}; * marks an interval that leaves out zero.{wider}"
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.invalidate()

    def _column_widths(self, lines: Sequence[FormattedRow]) -> dict[int, int]:
        """The columns that there is room for, with their widths at the usual size of type."""
        metrics, scale = self.table.fontMetrics(), theme().scale
        widths = {}
        for column, texts in enumerate(zip(HEADER, *lines, strict=True)):
            text = min(max(map(metrics.horizontalAdvance, set(texts))) / scale, _WIDEST_NAME)
            widths[column] = _CHARACTER * math.ceil(text / _CHARACTER) + _PADDING
        room = round(self.table.width() / scale) - _SCROLL_BAR
        for column in _OPTIONAL:
            if sum(widths.values()) > room:
                del widths[column]
        # With all the spare room, the names would stand far from their numbers.
        spare = max(0, room - sum(widths.values())) // len(widths)
        return {column: width + spare for column, width in widths.items()}

    def offer_runs(self) -> None:
        """Offer the runs of the selected row, or else of the first row."""
        if self.stale:  # Behind a tab, its rows can still be those of an earlier study.
            self.refresh()
        if self._rows:
            row = self._rows[next(iter(self.table.selected_rows()), 0)]
            self._opener.offer_runs(self.part.value, row.cell)
