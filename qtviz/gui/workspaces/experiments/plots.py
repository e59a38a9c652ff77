"""The curves and the means of one part of the study."""

import numpy as np
from PySide6.QtCore import QPointF

from qtviz.experiments.plan import RunKey
from qtviz.experiments.tables import finding
from qtviz.gui.model.panel import Panel, PanelHost
from qtviz.gui.study_figures import (
    nearly_equal,
    new_curves,
    new_means,
    show_curves,
    show_leads,
    show_means,
)
from qtviz.gui.widgets.plot import Plot
from qtviz.gui.workspaces.experiments.controller import StudyController
from qtviz.gui.workspaces.experiments.picker import Picker
from qtviz.gui.workspaces.experiments.run_chooser import RunOpener

_DIFFERENCES = {"differences": "Differences"}


def _lead_with(plot: Plot, sentence: str) -> None:
    """The report's figures have captions instead."""
    plot.set_heading(f"{sentence} {plot.heading.title}", plot.heading.keys)


class CurvesPanel(Panel):
    def __init__(self, host: PanelHost, controller: StudyController, opener: RunOpener) -> None:
        self._controller, self._opener = controller, opener
        self.curves = new_curves()
        self.part, self.group, self.curve = (
            Picker(controller, name) for name in ("Part", "Point of the grid", "Curve")
        )
        self.show_as = Picker(controller, "The curves, or their differences")
        corner = self.part, self.group, self.curve, self.show_as
        super().__init__(host, "study-curves", "Curves", self.curves, corner=corner)
        self._cells: list[int] = []
        self.curves.clicked.connect(self._clicked)

    def refresh(self) -> None:
        result = self.part.part()
        groups, curves = (result.part.groups, result.part.spec_class.CURVES) if result else ({}, {})
        group = self.group.select_from({name: name for name in groups})
        name = self.curve.select_from({name: curve.label for name, curve in curves.items()})
        if result and result.curves[name].keys() & groups[group]:
            ways = {"means": "Means"}
            if result.leads[name].keys() & groups[group]:
                # A plot that changed by itself while the study runs would be hard to follow.
                first = not self._controller.running and nearly_equal(result, name, group)
                ways = _DIFFERENCES | ways if first else ways | _DIFFERENCES
            if self.show_as.select_from(ways) == "means":
                self._cells = show_curves(self.curves, result, name, group)
                _lead_with(
                    self.curves, f"{curves[name].label} by {self.curves.bottom.title.lower()}."
                )
            else:
                self._cells = show_leads(self.curves, result, name, group)
        else:
            self.show_as.select_from({})
            self.curves.show_message(self._controller.empty_message())

    def _clicked(self, point: QPointF) -> None:
        """Offer the runs behind the nearest point of any curve."""
        clicked = self.curves.pixel_at(point.x(), point.y())
        nearest = []
        for cell, series in zip(self._cells, self.curves.series, strict=False):
            index = int(np.abs(series.x - point.x()).argmin())
            gap = self.curves.pixel_at(series.x[index], series.y[index]) - clicked
            nearest.append((gap.manhattanLength(), cell, index))
        _, cell, index = min(nearest)
        height = point.y()
        if self.show_as.value != "means" and (result := self.part.part()):
            height += result.curves[self.curve.value][result.baselines[cell]].y.mean[index]
        self._opener.offer_runs(self.part.value, cell, self.curve.value, index, height)


class MeansPanel(Panel):
    def __init__(self, host: PanelHost, controller: StudyController, opener: RunOpener) -> None:
        self._controller, self._opener = controller, opener
        self.means = new_means()
        self.part, self.measure = Picker(controller, "Part"), Picker(controller, "Measure")
        corner = self.part, self.measure
        super().__init__(host, "study-means", "Means", self.means, corner=corner)
        self._seeds: tuple[int, ...] = ()
        self.means.clicked.connect(self._clicked)

    def refresh(self) -> None:
        result = self.part.part()
        name = self.measure.measure(result)
        if result and result.measures[name].means.runs.any():
            self._seeds = result.part.seeds
            show_means(self.means, result, name)
            _lead_with(self.means, f"{finding(result.measures[name])}.")
        elif result and any(result.curves.values()):
            self.means.show_message("No finished run has a value on this measure.")
        else:
            self.means.show_message(self._controller.empty_message())

    def _clicked(self, point: QPointF) -> None:
        if (results := self._controller.results) and (near := self.means.nearest(point)):
            self._opener.open_run(results, RunKey(self.part.value, near[0], self._seeds[near[1]]))
