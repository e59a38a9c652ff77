"""The curves and the means of one part of the study."""

import numpy as np
from PySide6.QtCore import QPointF

from qtviz.experiments.plan import RunKey
from qtviz.gui.model.panel import Panel, PanelHost
from qtviz.gui.study_figures import new_curves, new_means, show_curves, show_means
from qtviz.gui.workspaces.experiments.controller import StudyController
from qtviz.gui.workspaces.experiments.picker import Picker
from qtviz.gui.workspaces.experiments.run_chooser import RunOpener


class CurvesPanel(Panel):
    def __init__(self, host: PanelHost, controller: StudyController, opener: RunOpener) -> None:
        self._controller, self._opener = controller, opener
        self.curves = new_curves()
        self.part, self.group, self.curve = (
            Picker(controller, name) for name in ("Part", "Point of the grid", "Curve")
        )
        corner = self.part, self.group, self.curve
        super().__init__(host, "study-curves", "Curves", self.curves, corner=corner)
        self._cells: list[int] = []
        self.curves.clicked.connect(self._clicked)

    def refresh(self) -> None:
        result = self.part.part()
        groups, curves = (result.part.groups, result.part.spec_class.CURVES) if result else ({}, {})
        group = self.group.select_from({name: name for name in groups})
        name = self.curve.select_from({name: curve.label for name, curve in curves.items()})
        if result and result.curves[name].keys() & groups[group]:
            self._cells = show_curves(self.curves, result, name, group)
        else:
            self.curves.show_message(self._controller.empty_message())

    def _clicked(self, point: QPointF) -> None:
        """Offer the runs behind the nearest point of any curve."""
        clicked = self.curves.pixel_at(point.x(), point.y())
        nearest = []
        for cell, series in zip(self._cells, self.curves.series, strict=True):
            index = int(np.abs(series.x - point.x()).argmin())
            gap = self.curves.pixel_at(series.x[index], series.y[index]) - clicked
            nearest.append((gap.manhattanLength(), cell, index))
        _, cell, index = min(nearest)
        self._opener.offer_runs(self.part.value, cell, self.curve.value, index, point.y())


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
        elif result and any(result.curves.values()):
            self.means.show_message("No finished run has a value on this measure.")
        else:
            self.means.show_message(self._controller.empty_message())

    def _clicked(self, point: QPointF) -> None:
        if (results := self._controller.results) and (near := self.means.nearest(point)):
            self._opener.open_run(results, RunKey(self.part.value, near[0], self._seeds[near[1]]))
