"""The policy map: what the selected cases do in each state of a slice of the grid."""

from functools import partial

import numpy as np

from qtviz.gui.desk.derived import Derived
from qtviz.gui.widgets.controls import IconButton
from qtviz.gui.widgets.policy_maps import MarkedStates, PolicyMaps, TitledTable
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.explorer_panel import ExplorerPanel
from qtviz.gui.workspaces.case_base.naming import ask_names
from qtviz.gui.workspaces.case_base.slicing import SliceControls
from qtviz.session.map_data import MapData, map_data


class PolicyMapPanel(ExplorerPanel):
    """It reads only the tables that it shows, and so never waits for the tree."""

    def build(self) -> None:
        self.maps = PolicyMaps("Policy map")
        self.controls = SliceControls(self.explorer.slicing)
        rename = partial(ask_names, self, self.explorer)
        self.name = IconButton("tag-edit-outline", "Name the axes and actions (A)", rename)
        self.furnish(self.maps, corner=[self.name], tools=self.controls.widgets)
        self._data: Derived[MapData | str] = self.derived("Reading tables")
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
        shown = self._data.get(
            (len(run.record["cases"]), cursor, notes, naming, chosen),
            lambda progress: map_data(run, notes, naming, cursor, chosen, progress),
        )
        if not isinstance(shown, MapData):
            self.controls.hide()
            self.say(shown or self._data.message)
            return
        part = explorer.slicing.current(shown.grid, shown.reached, state)
        self.controls.show_slice(shown.grid, part)
        if self.is_new(shown.table, part, state):
            selected = np.arange(len(shown.reached)) == state
            marks = [MarkedStates("selected", theme().retrieval, selected)] * (state is not None)
            tables = [TitledTable("", shown.table)]
            self.maps.show_maps(
                shown.title, tables, shown.grid, part, shown.actions, marks, limits=shown.limits
            )
