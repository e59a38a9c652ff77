"""The explorer of a case base: tree, tables, weights and invariants, under one selection."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from qtviz.gui.model.app_model import AppModel, Source
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import DockColumn, Workspace
from qtviz.gui.workspaces.case_base.case_list import ListPanel
from qtviz.gui.workspaces.case_base.commands import case_commands
from qtviz.gui.workspaces.case_base.competence import CompetencePanel
from qtviz.gui.workspaces.case_base.convergence import ConvergencePanel
from qtviz.gui.workspaces.case_base.dendrogram import TreePanel
from qtviz.gui.workspaces.case_base.distribution import DistributionPanel
from qtviz.gui.workspaces.case_base.explorer import SELECTED, Explorer
from qtviz.gui.workspaces.case_base.invariants import InvariantsPanel
from qtviz.gui.workspaces.case_base.pair import PairPanel
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.policy_map import PolicyMapPanel
from qtviz.gui.workspaces.case_base.query import QueryPanel
from qtviz.gui.workspaces.case_base.rules import DecisionsPanel, RulesPanel
from qtviz.gui.workspaces.case_base.state_rows import StateRowsPanel
from qtviz.gui.workspaces.case_base.tables import GroupsPanel, HeatmapPanel
from qtviz.gui.workspaces.case_base.weights import WeightsPanel
from qtviz.gui.workspaces.run_dialog import ask_and_start, start_usual
from qtviz.qcases.grids import NO_GRID, grid_of, state_grid
from qtviz.qcases.hooks import game_hooks
from qtviz.qcases.naming import named
from qtviz.qcases.state_rows import find_state
from qtviz.runs.errors import SettingError
from qtviz.runs.registry import game_names
from qtviz.runs.run import Run
from qtviz.session.cases import naming_of

_TALL_PIXELS = 760


class CaseBaseWorkspace(Workspace):
    presented = ("dendrogram", "heatmap")
    successors: ClassVar = {"bench": "retrieval", "map": "dendrogram"}

    def __init__(self, app: AppModel, kinds: tuple[str, ...]) -> None:
        super().__init__(app, kinds)
        explorer = self.explorer = Explorer(self)
        self.checkpoints = explorer.checkpoints
        self.tree = TreePanel(explorer, "dendrogram", "Dendrogram")
        self.convergence = ConvergencePanel(explorer, "convergence", "Convergence")
        self.cases = ListPanel(explorer, "case-list", "Cases")
        self.retrieval = QueryPanel(explorer, "retrieval", "Retrieval")
        self.competence = CompetencePanel(explorer, "competence", "Competence")
        self.table = HeatmapPanel(explorer, "heatmap", "Heatmap")
        self.centroids = GroupsPanel(explorer, "centroids", "Groups")
        self.pair = PairPanel(explorer, "pair", "Pair")
        self.values = PolicyMapPanel(explorer, "value-map", "Policy map")
        self.invariants = InvariantsPanel(explorer, "invariants", "Invariants")
        self.rows = StateRowsPanel(explorer, "state-rows", "Rows")
        self.rules = RulesPanel(explorer, "rules", "Rules")
        self.decisions = DecisionsPanel(explorer, "decision-tree", "Decision tree")
        self.weights = WeightsPanel(explorer, "weights", "Weights")
        self.distribution = DistributionPanel(explorer, "distribution", "Feature")
        explorer.feature_picked.connect(self._show_groups)
        explorer.panel_requested.connect(lambda key: self.panels[key].bring_forward())

    @property
    def busy(self) -> bool:
        return super().busy or self.explorer.throttled

    def arrange(self) -> None:
        policy = "value-map" * bool(self._mapped)
        cases = "convergence " * bool(self.checkpoints.kind) + "dendrogram case-list"
        rules = "rules decision-tree"
        query = "" if self.checkpoints.kind else "retrieval"  # its tab makes room for Convergence
        features = DockColumn(25, {"weights": 68, "distribution": 32})
        featureless = ("weights", "distribution") if self._featureless else ()
        if self.checkpoints.kind == "run":  # the View menu has the panels that compare agents
            columns = [
                DockColumn(54, {cases: 1}),
                DockColumn(46, {f"{policy} heatmap pair competence": 1}),
            ]
        elif self.compact:
            columns = [
                DockColumn(51, {f"{cases} {query} distribution {rules}": 1}),
                DockColumn(
                    49, {f"heatmap weights invariants centroids pair {policy} competence": 1}
                ),
            ]
        elif self.height() >= _TALL_PIXELS:
            middle = {f"heatmap {policy} centroids pair competence": 54, f"invariants {rules}": 46}
            left = {f"{cases} state-rows {query}": 1}
            columns = [DockColumn(37, left), DockColumn(38, middle), features]
        else:
            middle = {f"heatmap invariants {policy} centroids pair competence": 1}
            left = {f"{cases} state-rows {query} {rules}": 1}
            columns = [DockColumn(37, left), DockColumn(38, middle), features]
        self.dock_columns(*columns, without=featureless)
        if self._mapped == "grid" and not self.compact:
            self.values.raise_()

    def layout_name(self) -> str:
        kinds = self._mapped, self.checkpoints.kind, "featureless" * self._featureless
        return "-".join(filter(None, kinds))

    def prepare(self) -> None:
        self.checkpoints.update()

    def relevant_panels(self) -> tuple[str, ...]:
        run = self.app.latest(self.kinds)
        if not (isinstance(run, Run) and run.game == "tables" and run.steps == 1):
            return ()
        return ("heatmap", "value-map") if self._mapped else ("heatmap",)

    def open_source(self, source: Source | None) -> None:
        self.explorer.open(source if isinstance(source, Run) else None)
        super().open_source(source)
        for panel in self.panels.values():
            if isinstance(panel, CasePanel) and panel.built:
                panel.reset()
                panel.show_message("Reading the cases…")

    def start_run(self) -> None:
        start_usual(self.app, self._game_to_start())

    def set_up_run(self) -> None:
        ask_and_start(self, self.app, self._game_to_start())

    def _game_to_start(self) -> str:
        """That of the run on screen, or else the first that can be started from here."""
        games = [self.player.run.game, *game_names()] if self.player else game_names()
        return next(game for game in games if game_hooks(game).starter)

    def allow_environment(self) -> None:
        self.competence.allow()

    def show_slice(self, fixed: Mapping[str, str]) -> None:
        if (grid := grid_of(named(self.explorer.labels, self.explorer.naming))) is None:
            raise SettingError(NO_GRID)
        grid.slice_at(fixed)  # raises unless they fit
        self.explorer.slicing.start_at(fixed)
        self.invalidate()

    def show_state(self, label: str) -> None:
        states = named(self.explorer.labels, self.explorer.naming).states
        self.explorer.select(state=find_state(states, label))

    def view_options(self) -> dict[str, Any]:
        return self.explorer.view_options()

    def set_view_options(self, options: Mapping[str, Any]) -> None:
        self.explorer.set_view_options(options)

    def show_cases(self, names: Sequence[str], cluster: int | None) -> None:
        if (clustering := self.explorer.clustering) is None:
            raise SettingError(self.explorer.message)
        self.explorer.scope = SELECTED
        self.explorer.pick(clustering.base.ids[clustering.find_cases(names, cluster)])

    def _show_groups(self) -> None:
        self.explorer.select(cases=frozenset())
        (self.values if self._mapped == "grid" else self.centroids).raise_()

    def commands(self) -> list[Command]:
        return case_commands(self.explorer, self.tree, self.table, self.pair)

    @property
    def _featureless(self) -> bool:
        run = self.app.latest(self.kinds)
        return isinstance(run, Run) and not run.about["cases"]["features"]

    @property
    def _mapped(self) -> Literal["", "wrapped", "grid"]:
        """Whether the states can be drawn as a map, and whether its shape is known."""
        run = self.app.latest(self.kinds)
        if not isinstance(run, Run):
            return ""
        labels = run.about["cases"]
        if labels.get("axes") or labels["grid"][1:] or naming_of(self.app.contents, run.id).axes:
            return "grid"
        grid = state_grid(tuple(labels["states"]))
        return "" if grid is None else "wrapped" if grid.wrapped else "grid"
