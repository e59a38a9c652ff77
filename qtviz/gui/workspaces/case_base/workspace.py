"""The explorer of a case base: tree, tables, weights and invariants, under one selection."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import Qt

from qtviz.gui.desk import asking
from qtviz.gui.desk.commands import Command
from qtviz.gui.desk.desk import Desk, Source
from qtviz.gui.desk.workspace import Workspace
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.workspaces.case_base.acting import Actions
from qtviz.gui.workspaces.case_base.bench import BenchPanel
from qtviz.gui.workspaces.case_base.cases import ListPanel
from qtviz.gui.workspaces.case_base.commands import case_commands
from qtviz.gui.workspaces.case_base.distribution import DistributionPanel
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.gui.workspaces.case_base.invariants import InvariantsPanel
from qtviz.gui.workspaces.case_base.map import MapPanel
from qtviz.gui.workspaces.case_base.pair import PairPanel
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.rules import DecisionsPanel, RulesPanel
from qtviz.gui.workspaces.case_base.tables import CentroidsPanel, HeatmapPanel
from qtviz.gui.workspaces.case_base.tree import TreePanel
from qtviz.gui.workspaces.case_base.values import ValuesPanel, suggests_a_grid
from qtviz.gui.workspaces.case_base.weights import WeightsPanel
from qtviz.gui.workspaces.domination.starting import RunDialog, start_usual, usual_settings
from qtviz.runs.run import Run

_TALL_PIXELS = 760


class CaseBaseWorkspace(Workspace):
    presented = ("dendrogram", "heatmap")

    def __init__(self, desk: Desk, kinds: tuple[str, ...]) -> None:
        super().__init__(desk, kinds)
        self.explorer = Explorer(self)
        self.acting = Actions(self, self.explorer)
        self.tree = TreePanel(self, "dendrogram", "Dendrogram")
        self.map = MapPanel(self, "map", "Map")
        self.cases = ListPanel(self, "case-list", "Cases")
        self.bench = BenchPanel(self, "bench", "Bench")
        self.table = HeatmapPanel(self, "heatmap", "Heatmap")
        self.centroids = CentroidsPanel(self, "centroids", "Centroids")
        self.pair = PairPanel(self, "pair", "Pair")
        self.values = ValuesPanel(self, "value-map", "Value map")
        self.invariants = InvariantsPanel(self, "invariants", "Invariants")
        self.rules = RulesPanel(self, "rules", "Rules")
        self.decisions = DecisionsPanel(self, "decision-tree", "Policy")
        self.weights = WeightsPanel(self, "weights", "Weights")
        self.distribution = DistributionPanel(self, "distribution", "Feature")

    @property
    def busy(self) -> bool:
        return super().busy or self.explorer.resting

    def arrange(self) -> None:
        cases = [self.tree, self.map, self.cases, self.bench]
        tables, features = [self.table, self.centroids, self.pair], [self.weights, self.values]
        vertical, findings = Qt.Orientation.Vertical, [self.rules, self.decisions]
        if self.cramped:
            left = [*cases, self.distribution, *findings]
            self.dock(
                [left], [[self.table, self.weights, self.invariants, *tables[1:], self.values]]
            )
            self.share(Qt.Orientation.Horizontal, {self.tree: 51, self.table: 49})
            return
        if self.height() >= _TALL_PIXELS:
            self.dock(
                [cases], [tables, [self.invariants, *findings]], [features, [self.distribution]]
            )
            self.share(vertical, {self.table: 54, self.invariants: 46})
        else:
            tables.insert(1, self.invariants)
            self.dock([[*cases, *findings]], [tables], [features, [self.distribution]])
        self.share(vertical, {self.weights: 68, self.distribution: 32})
        self.share(Qt.Orientation.Horizontal, {self.tree: 37, self.table: 38, self.weights: 25})
        self._raise_the_fitting_panel()

    def sufficient(self) -> tuple[str, ...]:
        run = self.desk.latest(self.kinds)
        if not (isinstance(run, Run) and run.game == "tables" and run.steps == 1):
            return ()
        return ("heatmap", "value-map") if _is_mapped(run) else ("heatmap",)

    def open_source(self, source: Source | None) -> None:
        self.explorer.open(source if isinstance(source, Run) else None)
        super().open_source(source)
        for panel in self.panels.values():
            if isinstance(panel, CasePanel) and panel.built:
                panel.reset()
                panel.say("Reading the cases…")
        self._raise_the_fitting_panel()

    def start_run(self) -> None:
        start_usual(self.desk)

    def set_up_run(self) -> None:
        asking.accepted(RunDialog(self, self.desk, usual_settings(self.desk)))

    def ask_settings(self) -> None:
        form = SettingsForm(self.explorer.settings)
        asking.accepted(
            CheckedDialog(
                self,
                "Analysis settings",
                "Apply",
                form,
                lambda: self.explorer.change(**dict(form.settings())),
            )
        )

    def show_pair(self, ids: frozenset[int]) -> None:
        self.explorer.peek(ids)
        self.pair.bring_forward()

    def show_worst_pair(self, state: int | None) -> None:
        """Open the two cases that agree least in a state."""
        clustering = self.explorer.clustering
        invariants = clustering and self.explorer.invariants(clustering)
        if invariants and state is not None and invariants.evident[state]:
            self.explorer.select(state=state)
            pair = invariants.scores.forms[invariants.form].worst_pairs[state]
            self.show_pair(frozenset(pair.tolist()))

    def commands(self) -> list[Command]:
        return case_commands(self)

    def _raise_the_fitting_panel(self) -> None:
        """Tables without features have no weights, and often a grid."""
        if self.player and self.tabifiedDockWidgets(self.weights) == [self.values]:
            run = self.player.run
            mapped = not run.about["cases"]["features"] and _is_mapped(run)
            (self.values if mapped else self.weights).raise_()


def _is_mapped(run: Run[Any]) -> bool:
    return suggests_a_grid(run.about["cases"]["states"], run.about["cases"]["grid"])
