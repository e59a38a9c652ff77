"""The policy map: what the selected cases, or each group, do in a slice of the states."""

from functools import partial

import numpy as np

from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.controls import IconButton
from qtviz.gui.widgets.policy_maps import MarkedStates, PolicyMaps, TitledTable
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.grouping import group_colours
from qtviz.gui.workspaces.case_base.naming import ask_names
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.slicing import SliceControls
from qtviz.gui.workspaces.case_base.verdicts import marked_verdicts
from qtviz.qcases.differences import caveat
from qtviz.runs.formatting import counted
from qtviz.session.map_data import GroupMaps, MapData, group_maps, map_data
from qtviz.session.prepared_analysis import ClusteredCases


class PolicyMapPanel(CasePanel):
    """Unless it compares groups, it draws without waiting for the tree or the invariants."""

    def build(self) -> None:
        self.maps = PolicyMaps("Policy map")
        self.controls = SliceControls(self.explorer.slicing)
        rename = partial(ask_names, self, self.explorer)
        self.name = IconButton("tag-edit-outline", "Name the axes and actions (A)", rename)
        self.set_view(self.maps, corner=[self.name], tools=self.controls.widgets)
        self._data: AsyncValue[MapData | str] = self.async_value("Reading tables")
        self._groups: AsyncValue[tuple[ClusteredCases, GroupMaps | str]] = self.async_value(
            "Averaging the groups"
        )
        self.maps.state_clicked.connect(lambda state: self.explorer.select(state=state))

    def reset(self) -> None:
        self.controls.hide()
        self.name.setVisible(self.explorer.nameable)

    def refresh(self) -> None:
        self.build_once()
        explorer, player = self.explorer, self.workspace.player
        if player is None:
            return
        run, cursor, notes, naming = player.run, player.cursor, explorer.notes, explorer.naming
        chosen, state = explorer.selected.cases, explorer.selected.state
        if not chosen and explorer.grouping and (clustering := explorer.clustering):
            self._show_groups(clustering)
            return
        steady = bool(self.explorer.checkpoints.kind)
        shown = self._data.get(
            (len(run.record["cases"]), cursor, notes, naming, chosen, steady),
            lambda progress: map_data(run, notes, naming, cursor, chosen, progress, steady=steady),
        )
        if not isinstance(shown, MapData):
            self.controls.hide()
            self.show_message(shown or self._data.message)
            return
        part = self.controls.show_slice(shown.grid, shown.reached, state)
        # The checkpoints of one run are mapped without waiting for, or starting, an analysis.
        clustering = None if self.explorer.checkpoints.kind == "run" else explorer.clustering
        invariants = explorer.invariants(clustering) if clustering else None
        if self.is_new(shown.table, part, state, invariants):
            marks = [
                MarkedStates(verdict.text, verdict.colour, verdict.states)
                for verdict in (marked_verdicts(invariants) if invariants else [])
                if verdict.states.any()
            ]
            marks += self._selection(len(shown.reached))
            tables = [TitledTable("", shown.table)]
            self.maps.show_maps(
                shown.title, tables, shown.grid, part, shown.actions, marks, limits=shown.limits
            )

    def _show_groups(self, newest: ClusteredCases) -> None:
        found = self._groups.get(
            newest.groups_key,
            lambda progress: (newest, group_maps(newest.base, newest.grouping, progress)),
        )
        if found is None or isinstance(found[1], str):
            self.controls.hide()
            self.show_message(str(found[1]) if found else self._groups.message)
            return
        clustering, shown, state = found[0], found[1], self.explorer.selected.state
        part = self.controls.show_slice(shown.grid, shown.reached, state)
        differences, grouping = self.explorer.differences(clustering), clustering.grouping
        if not self.is_new(clustering, differences, part, state):
            return
        titles, sizes, colours = grouping.titles, grouping.sizes, group_colours(clustering)
        tables = [
            TitledTable(f"{titles[group]} ({counted(sizes[group], 'case')})", mean, colours[group])
            for group, mean in shown.means.items()
        ]
        title, marks = f"Best actions by {grouping.name}", self._selection(len(shown.reached))
        actions, note = clustering.base.actions, caveat(grouping, len(tables))
        if differences:
            title, marked = differences.summary(policy=True), np.flatnonzero(differences.in_policy)
            if len(hidden := np.setdiff1d(marked, shown.grid.states_in(part))):
                title += f"; {len(marked) - len(hidden) or 'none'} of them here"
                note += f" They differ in {clustering.base.states[hidden[0]]}, on another slice."
            marks.insert(0, MarkedStates("groups differ", theme().error, differences.in_policy))
        self.maps.show_maps(title, tables, shown.grid, part, actions, marks, note=note.strip())

    def _selection(self, states: int) -> list[MarkedStates]:
        state = self.explorer.selected.state
        selected = MarkedStates("selected", theme().retrieval, np.arange(states) == state)
        return [] if state is None else [selected]
