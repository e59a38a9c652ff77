"""The explorer of a case base: tree, tables, weights and invariants, under one selection."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt

from qtviz.files.exports.findings import EXPORTS
from qtviz.gui.desk import asking
from qtviz.gui.desk.commands import Command
from qtviz.gui.desk.desk import Desk, Source
from qtviz.gui.desk.workspace import Workspace
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.workspaces.case_base.acting import Actions
from qtviz.gui.workspaces.case_base.bench import BenchPanel
from qtviz.gui.workspaces.case_base.cases import ListPanel, MapPanel
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.gui.workspaces.case_base.invariants import InvariantsPanel
from qtviz.gui.workspaces.case_base.pair import PairPanel
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.rules import DecisionsPanel, RulesPanel
from qtviz.gui.workspaces.case_base.tables import CentroidsPanel, HeatmapPanel
from qtviz.gui.workspaces.case_base.tree import TreePanel
from qtviz.gui.workspaces.case_base.values import ValuesPanel
from qtviz.gui.workspaces.case_base.weights import DistributionPanel, WeightsPanel
from qtviz.gui.workspaces.domination.starting import RunDialog, start_usual, usual_settings
from qtviz.qcases.grids import foldings
from qtviz.runs.run import Run

_TALL_PIXELS = 760


class CaseBaseWorkspace(Workspace):
    presented = ("dendrogram", "heatmap")

    def __init__(self, desk: Desk, kinds: tuple[str, ...]) -> None:
        super().__init__(desk, kinds)
        self.explorer = Explorer(self)
        self.acting = Actions(self, self.explorer)
        self.tree = TreePanel(self)
        self.map = MapPanel(self)
        self.cases = ListPanel(self)
        self.bench = BenchPanel(self)
        self.table = HeatmapPanel(self)
        self.centroids = CentroidsPanel(self)
        self.pair = PairPanel(self)
        self.values = ValuesPanel(self)
        self.invariants = InvariantsPanel(self)
        self.rules = RulesPanel(self)
        self.decisions = DecisionsPanel(self)
        self.weights = WeightsPanel(self)
        self.distribution = DistributionPanel(self)

    @property
    def busy(self) -> bool:
        return super().busy or self.weights.resting.isActive()

    def arrange(self) -> None:
        cases = [self.tree, self.map, self.cases, self.bench]
        tables, features = [self.table, self.centroids, self.pair], [self.weights, self.values]
        vertical, findings = Qt.Orientation.Vertical, [self.rules, self.decisions]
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
        return ("heatmap", "value-map") if _suggests_a_grid(run) else ("heatmap",)

    def open_source(self, source: Source | None) -> None:
        self.explorer.open(source if isinstance(source, Run) else None)
        super().open_source(source)
        for panel in self.panels.values():
            assert isinstance(panel, CasePanel)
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
        explorer, acting, plot = self.explorer, self.acting, self.tree.plot

        def ready() -> object:
            return explorer.clustering

        def selected() -> object:
            return explorer.selected.cases

        def forkable() -> object:
            return selected() and self.player and self.player.game.simulate

        def own(
            text: str,
            run: Callable[[], object],
            *keys: str,
            enabled: Callable[[], object] = ready,
            first: bool = False,
        ) -> Command:
            return Command("Workspace", text, run, keys, enabled, starts_group=first)

        def worst_pair() -> None:
            self.show_worst_pair(explorer.selected.state)

        exports = [
            Command("Export", f"{export.title}…", partial(acting.export, key), (), ready)
            for key, export in EXPORTS.items()
        ]
        return [
            own("Make the next merge", partial(self._step_cut, -1), "["),
            own("Undo the last merge", partial(self._step_cut, 1), "]"),
            own("Default cut", explorer.cut, "0"),
            own("Zoom into the tree", partial(plot.zoom, 0.5), "Z"),
            own("Zoom out of the tree", partial(plot.zoom, 2), "Shift+Z"),
            own("Analysis settings…", self.ask_settings, "S", enabled=lambda: self.player),
            own("Try cancelled work again", explorer.retry, "R", enabled=lambda: self.player),
            own("Select the next cluster", partial(self._step_cluster, 1), "C", first=True),
            own("Select the previous cluster", partial(self._step_cluster, -1), "Shift+C"),
            own("Select the next case", partial(self._step_case, 1), "N"),
            own("Select the previous case", partial(self._step_case, -1), "Shift+N"),
            own("Select the next state", partial(self._step_state, 1), "I"),
            own("Select the previous state", partial(self._step_state, -1), "Shift+I"),
            own("Select the next feature", partial(self._step_feature, 1), "F"),
            own("Select the previous feature", partial(self._step_feature, -1), "Shift+F"),
            own("Select ancestors and descendants", acting.select_family, "L", enabled=selected),
            own("Open the state's worst pair", worst_pair, "W", first=True),
            own("Try other values in the pair", self.pair.edit, "E"),
            own("Pin or unpin the selection", self.table.toggle_pin, "P"),
            own(
                "Name the selected cases…",
                partial(acting.ask_text, "name"),
                "Shift+M",
                enabled=selected,
                first=True,
            ),
            own(
                "Annotate the selected cases…",
                partial(acting.ask_text, "note"),
                "M",
                enabled=selected,
            ),
            own("Delete the selected cases", acting.delete, "Del", enabled=selected),
            own("Restore the deleted cases", acting.restore, enabled=acting.deleted),
            own("Merge with another case base…", acting.ask_merge),
            own(
                "Start a run with the findings…",
                acting.ask_run,
                "U",
                enabled=acting.playable,
                first=True,
            ),
            own("Let the decision tree play…", acting.ask_policy_run, enabled=acting.playable),
            own(
                "Play on without the selected cases",
                acting.play_without_selection,
                enabled=forkable,
            ),
            *exports,
        ]

    def _raise_the_fitting_panel(self) -> None:
        """Tables without features have no weights, and often a grid."""
        if self.player and self.values in self.tabifiedDockWidgets(self.weights):
            run = self.player.run
            mapped = not run.about["cases"]["features"] and _suggests_a_grid(run)
            (self.values if mapped else self.weights).raise_()

    def _step_cut(self, clusters: int) -> None:
        if clustering := self.explorer.clustering:
            self.explorer.cut(max(clustering.cut.count + clusters, 1))

    def _step_cluster(self, step: int) -> None:
        if clustering := self.explorer.clustering:
            cut, now = clustering.cut, self.explorer.chosen(clustering)[:1]
            order = np.argsort(clustering.survey.tree.layout.starts[cut.nodes]).tolist()
            cluster = _after(order, cut.labels[now].tolist(), step)
            self.explorer.pick(clustering.base.ids[clustering.members(cluster)])

    def _step_case(self, step: int) -> None:
        if clustering := self.explorer.clustering:
            order = clustering.survey.tree.layout.order.tolist()
            case = _after(order, self.explorer.chosen(clustering)[:1].tolist(), step)
            self.explorer.pick(clustering.base.ids[[case]])

    def _step_state(self, step: int) -> None:
        if clustering := self.explorer.clustering:
            invariants = self.explorer.invariants(clustering)
            order = (
                invariants.ranking.tolist() if invariants else range(len(clustering.base.states))
            )
            self.explorer.select(state=_after(order, [self.explorer.selected.state], step))

    def _step_feature(self, step: int) -> None:
        if (clustering := self.explorer.clustering) and (count := len(clustering.base.features)):
            self.explorer.select(
                feature=_after(range(count), [self.explorer.selected.feature], step)
            )


def _suggests_a_grid(run: Run[Any]) -> bool:
    """Numbered states often count through a grid; named ones come in any order."""
    states, grid = run.about["cases"]["states"], run.about["cases"]["grid"]
    numbered = all(state == str(index) for index, state in enumerate(states))
    return len(grid) > 1 or (numbered and bool(foldings(len(states))))


def _after(order: Sequence[int], now: Sequence[int | None], step: int) -> int:
    """The neighbour in a cycle of the first of `now`; without one, the cycle's first or last."""
    if not now or now[0] is None:
        return order[min(step, 0)]
    return order[(order.index(now[0]) + step) % len(order)]
