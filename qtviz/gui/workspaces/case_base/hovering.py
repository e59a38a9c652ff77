"""The small map over any of the explorer's heatmaps."""

from collections.abc import Callable

from qtviz.gui.model.workspace import Workspace
from qtviz.gui.widgets.heatmap import Heatmap
from qtviz.gui.widgets.side_by_side import SideBySideHeatmap
from qtviz.gui.workspaces.situation import SituationInset


class Hovering:
    """Imported and merged bases have no map, and get none."""

    def __init__(
        self, workspace: Workspace, heatmap: Heatmap, state_in: Callable[[int], int]
    ) -> None:
        self._workspace, self._heatmap, self._state_in = workspace, heatmap, state_in
        self.inset = SituationInset(heatmap)
        heatmap.cell_hovered.connect(self._hover)

    def _hover(self, row: int, column: int) -> None:
        player, heatmap = self._workspace.player, self._heatmap
        if row < 0 or player is None or player.run.game != "domination":
            self.inset.hide()
            return
        action = heatmap.block_of(column)[1] if isinstance(heatmap, SideBySideHeatmap) else column
        self.inset.point_at(player.run, self._state_in(row), action, (row, column))
