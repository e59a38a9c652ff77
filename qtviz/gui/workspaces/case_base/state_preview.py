"""The picture of the state and action under the pointer, in any of the explorer's heatmaps."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from qtviz.gui.model.panel import PanelHost
from qtviz.gui.widgets.heatmap import Heatmap
from qtviz.gui.widgets.side_by_side import SideBySideHeatmap
from qtviz.qcases.hooks import game_hooks


class StatePreview:
    """The run's game supplies the widget, if any: see `CaseHooks.state_preview`."""

    def __init__(self, host: PanelHost, heatmap: Heatmap, state_in: Callable[[int], int]) -> None:
        self._host, self._heatmap, self._state_in = host, heatmap, state_in
        self.inset: Any = None
        heatmap.cell_hovered.connect(self._hover)

    def _hover(self, row: int, column: int) -> None:
        player, heatmap = self._host.player, self._heatmap
        name = game_hooks(player.run.game).state_preview if player and row >= 0 else ""
        kind = resolve_name(name) if name else None
        if self.inset and type(self.inset) is not kind:
            self.inset.hide()
        if player and kind:
            self.inset = self.inset if type(self.inset) is kind else kind(heatmap)
            blocks = heatmap if isinstance(heatmap, SideBySideHeatmap) else None
            action = blocks.block_of(column)[1] if blocks else column
            self.inset.point_at(player.run, self._state_in(row), action, (row, column))
