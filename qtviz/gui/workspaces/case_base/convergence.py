"""When did it converge? Curves over the checkpoints of one run, or of groups of runs."""

import numpy as np
from PySide6.QtGui import QColor

from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.curve_stack import Chart, CurveStack
from qtviz.gui.widgets.curves import Series
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.theme import faded, theme
from qtviz.gui.workspaces.case_base.grouping import grouping_colours
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.learning_curves import settling_time
from qtviz.runs.formatting import counted, number
from qtviz.session.curve_data import CurveData, Measure, curve_data

_USUAL_LOGGED = 2


class ConvergencePanel(CasePanel):
    def build(self) -> None:
        explorer, self.curves = self.explorer, CurveStack("Convergence")
        self.logged = Choice("The logged numbers to draw", (), self.invalidate)
        self.by = Choice("What the runs are grouped by", (), lambda: explorer.group(self.by.value))
        self.set_view(self.curves, corner=[self.logged, self.by])
        self._drawn: CurveData | None = None
        self.curves.picked.connect(self._seek)

    def reset(self) -> None:
        self._drawn = None
        for choice in (self.logged, self.by):
            choice.offer(())
            choice.setMaximumWidth(180)
            choice.hide()

    def refresh(self) -> None:
        self.build_once()
        explorer, found = self.explorer, self.explorer.checkpoints.convergence
        if found is None:
            self.reset()
            self.show_message(self.explorer.checkpoints.message)
            return
        names, feature = tuple(found.logged), explorer.selected.feature
        usual = names[:_USUAL_LOGGED]
        self.logged.offer({usual: " and ".join(usual)} | {(name,): name for name in names})
        self.logged.setVisible(len(names) > 1)
        by = explorer.settings.group_by if feature is None else found.base.features[feature].name
        self.by.offer({"": "All runs"} | {name: f"By {name}" for name in found.run_features})
        self.by.choose(by if by in found.run_features else "")
        self.by.setVisible(bool(found.run_features))
        logged, bins = self.logged.value, explorer.settings.bins
        data = self.fetch(
            "Drawing the curves",
            (found, logged, by, bins),
            lambda _: curve_data(found, logged, by or "", bins),
        )
        if data is None:
            return
        if self.is_new(data):
            self._drawn = data
            self._draw(data)
        self._place_cursor(data)

    def _draw(self, data: CurveData) -> None:
        found, accent = data.convergence, theme().accent
        known = grouping_colours(data.grouping) if data.grouping and data.groups[1:] else None
        colours = [
            accent if known is None else theme().muted if code == UNKNOWN else known[code]
            for _, code, _ in data.groups
        ]
        keys = [
            LegendEntry(f"{group.title} ({counted(len(group.runs), 'run')})", colour, "line")
            for group, colour in zip(data.groups, colours, strict=True)
            if group.title
        ]
        settled = settling_time(found, found.runs[0]) if len(found.runs) == 1 else None
        if settled is not None:
            keys.append(LegendEntry("policy settled", _faint(theme().finding)))
        times = found.clock.times[np.concatenate([run.cases for run in found.runs])]
        self.curves.show_charts(
            data.summary,
            [_chart(data, measure, colours) for measure in data.measures],
            found.clock.unit.capitalize(),
            (times.min(), times.max()),
            keys,
            _note(data),
            settled,
        )

    def _place_cursor(self, data: CurveData) -> None:
        """At the newest case before the cursor. A run of tables has a case a step."""
        found, player = data.convergence, self.workspace.player
        case = int(np.searchsorted(found.base.ids, player.cursor if player else 0)) - 1
        if case < 0 or not any(case in run.cases for run in found.runs):
            self.curves.move_cursor(None)
            return
        values = [measure.values[case] for measure in data.measures if len(found.runs) == 1]
        readings = ["" if np.isnan(value) else number(value) for value in values]
        self.curves.move_cursor(found.clock.times[case], readings)

    def _seek(self, chart: int, x: float, y: float) -> None:
        """To the nearest checkpoint, of the run that passes nearest."""
        if (data := self._drawn) is None or (player := self.workspace.player) is None:
            return
        found = data.convergence
        times, scaled = found.clock.times, self.curves.charts[chart].scaled
        runs = [run.cases for run in found.runs]
        spanning = [cases for cases in runs if times[cases[0]] <= x <= times[cases[-1]]]
        near = np.array([cases[np.abs(times[cases] - x).argmin()] for cases in spanning or runs])
        apart = np.abs(scaled(data.measures[chart].values[near]) - scaled(y))
        case = near[np.lexsort((apart, np.abs(times[near] - x) * (not spanning)))[0]]
        player.pause()
        player.seek(int(found.base.ids[case]) + 1)
        self.explorer.select(cases=frozenset())


def _chart(data: CurveData, measure: Measure, colours: list[str]) -> Chart:
    found, series = data.convergence, []
    if measure.smoothed and len(found.runs) == 1:
        cases = found.runs[0].cases[~np.isnan(measure.values[found.runs[0].cases])]
        x, y = found.clock.times[cases], measure.values[cases]
        series.append(Series("", x, y, _faint(colours[0]), width=1))
    for group, (mean, rest), colour in zip(data.groups, measure.groups, colours, strict=True):
        series += [
            Series("", each.times, each.values, _faint(colour, 0.6), width=1) for each in rest
        ]
        if mean:
            name = group.title or ("Mean" if mean.band else "Value")
            series.append(Series(name, mean.times, mean.values, colour, band=mean.band))
    return Chart(measure.title, series, measure.from_zero, measure.log_unit)


def _note(data: CurveData) -> str:
    found, notes = data.convergence, []
    curves = [each for measure in data.measures for each in measure.groups]
    if any(each.mean and each.mean.band for each in curves):
        notes.append("Lines are means over runs, and bands their 95% confidence intervals.")
    if any(each.rest for each in curves):
        notes.append(
            "Where not every run has checkpoints, the runs are drawn singly, as thin lines."
        )
    if data.grouping and len(found.runs) > 1 and len(data.groups) == 1:
        notes.append(f"The runs are not grouped: {data.grouping.name} does not divide whole runs.")
    if found.recognised_from:
        notes.append(f"Which cases form a run was recognised from their {found.recognised_from}.")
    if lone := len(found.codes) - sum(len(run.cases) for run in found.runs):
        notes.append(f"Left out: {counted(lone, 'run')} of one checkpoint.")
    return " ".join(notes)


def _faint(colour: str, opacity: float = 0.3) -> str:
    return faded(colour, opacity).name(QColor.NameFormat.HexArgb)
