"""The curves, the means and the table of one part of the study."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QPointF

from qtviz.experiments.findings import PartFindings, Row
from qtviz.experiments.measures import CURVES, MEASURES
from qtviz.experiments.plan import Unit
from qtviz.experiments.tables import HEADER, spelled_rows
from qtviz.gui.desk.workspace import Panel
from qtviz.gui.study_figures import colour_of, new_curves, new_means, show_curves, show_means
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.listing import Column, Listing
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme

if TYPE_CHECKING:
    from qtviz.gui.workspaces.experiments.workspace import ExperimentsWorkspace

_WIDEST_NAME = 30
_NARROWEST_PICKER = 90


class Picker(Choice):
    """A choice that the workspace holds, so that all panels agree. With one option it hides."""

    def __init__(self, workspace: ExperimentsWorkspace, name: str) -> None:
        super().__init__(name, (), lambda: workspace.pick(name, self.value))
        self._workspace, self._name = workspace, name
        self.setMinimumWidth(_NARROWEST_PICKER)

    def among(self, options: Mapping[Any, str]) -> Any:
        """Offer these, and return the one picked, or else the first."""
        self.offer(options)
        picked = self._workspace.picked.get(self._name)
        self.choose(picked if picked in options else next(iter(options), None))
        self.setVisible(len(options) > 1)
        return self.value

    def part(self) -> PartFindings | None:
        findings = self._workspace.conductor.findings
        parts = findings.parts if findings else ()
        index = self.among({index: found.part.name for index, found in enumerate(parts)})
        return parts[index] if parts else None

    def measure(self, found: PartFindings | None) -> Any:
        known = MEASURES[found.part.kind] if found else {}
        return self.among({name: known[name].label for name in (found.measures if found else ())})


class CurvesPanel(Panel):
    workspace: ExperimentsWorkspace

    def __init__(self, workspace: ExperimentsWorkspace) -> None:
        self.curves = new_curves()
        self.part, self.group, self.curve = (
            Picker(workspace, name) for name in ("Part", "Point of the grid", "Curve")
        )
        corner = self.part, self.group, self.curve
        super().__init__(workspace, "study-curves", "Curves", self.curves, corner=corner)
        self._cells: list[int] = []
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        found = self.part.part()
        groups, curves = (found.part.groups, CURVES[found.part.kind]) if found else ({}, {})
        group = self.group.among({name: name for name in groups})
        name = self.curve.among({name: curve.label for name, curve in curves.items()})
        if found and found.curves[name].keys() & groups[group]:
            self._cells = show_curves(self.curves, found, name, group)
        else:
            self.curves.show_message(self.workspace.invitation())

    def _visit(self, point: QPointF) -> None:
        """Offer the runs behind the nearest point of any curve."""
        clicked = self.curves.pixel_at(point.x(), point.y())
        nearest = []
        for cell, series in zip(self._cells, self.curves.series, strict=True):
            index = int(np.abs(series.x - point.x()).argmin())
            gap = self.curves.pixel_at(series.x[index], series.y[index]) - clicked
            nearest.append((gap.manhattanLength(), cell, index))
        _, cell, index = min(nearest)
        self.workspace.offer_runs(self.part.value, cell, self.curve.value, index, point.y())


class MeansPanel(Panel):
    workspace: ExperimentsWorkspace

    def __init__(self, workspace: ExperimentsWorkspace) -> None:
        self.means = new_means()
        self.part, self.measure = Picker(workspace, "Part"), Picker(workspace, "Measure")
        corner = self.part, self.measure
        super().__init__(workspace, "study-means", "Means", self.means, corner=corner)
        self._seeds: tuple[int, ...] = ()
        self.means.clicked.connect(self._visit)

    def refresh(self) -> None:
        found = self.part.part()
        name = self.measure.measure(found)
        if found and found.measures[name].means.runs.any():
            self._seeds = found.part.seeds
            show_means(self.means, found, name)
        elif found and any(found.curves.values()):
            self.means.show_message("No finished run has a value on this measure.")
        else:
            self.means.show_message(self.workspace.invitation())

    def _visit(self, point: QPointF) -> None:
        if nearest := self.means.nearest(point):
            self.workspace.open_run(Unit(self.part.value, nearest[0], self._seeds[nearest[1]]))


class TablePanel(Panel):
    workspace: ExperimentsWorkspace

    def __init__(self, workspace: ExperimentsWorkspace) -> None:
        self.table = Listing("Results of the study")
        self.part, self.measure, self.baseline = (
            Picker(workspace, name) for name in ("Part", "Measure", "Compare with")
        )
        self.meaning = label("", "muted", wrap=True)
        corner = self.part, self.measure, self.baseline
        super().__init__(workspace, "study-table", "Results", self.table, corner=corner)
        body = self.widget().layout()
        assert body is not None
        self.meaning.setContentsMargins(8, 0, 8, 0)
        body.addWidget(self.meaning)
        self._rows: list[Row] = []
        self._widths: dict[int, int] = {}
        self.table.activated.connect(self.offer_runs)

    def refresh(self) -> None:
        found = self.part.part()
        name, conditions = self.measure.measure(found), found.part.conditions if found else []
        others = {each: f"Minus {each}" for each in conditions if len(conditions) > 1}
        baseline = self.baseline.among({"": "Minus the baseline", **others})
        self.table.message = self.workspace.invitation()
        if found is None:
            self._rows = []
            self.table.show_rows(0, ())
            self.meaning.setText("")
            return
        rows = self._rows = found.measures[name].rows(baseline)
        lines = spelled_rows(found.measures[name], name, baseline)

        def mark(column: int, row: int) -> str | None:
            paired = rows[row].difference
            if column == 0:
                return colour_of(found.part, rows[row].cell)
            return None if paired and paired.clear else theme().muted

        minus = HEADER.index("Minus")
        widths = {0: 0, minus: min(_WIDEST_NAME, max(5, *(len(each[minus]) for each in lines)))}
        columns = [
            Column(
                title,
                partial(lambda column, row: lines[row][column], column),
                widths.get(column, 16 if "interval" in title else max(6, len(title))),
                numeric=column > 0,
                colour=partial(mark, column) if column == 0 or column >= minus else None,
            )
            for column, title in enumerate(HEADER)
        ]
        self.table.show_rows(len(rows), columns)
        if widths != self._widths:
            self._widths = widths
            self.table.restyle()
        self.meaning.setText(
            f"{MEASURES[found.part.kind][name].meaning} Differences are paired by seed; "
            "* marks an interval that leaves out zero."
        )

    def offer_runs(self) -> None:
        """Those of the selected row, or else of the first."""
        if self._rows:
            row = self._rows[next(iter(self.table.selected_rows()), 0)]
            self.workspace.offer_runs(self.part.value, row.cell)
