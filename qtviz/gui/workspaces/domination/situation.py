"""The small map that follows the pointer over a domination Q-table."""

from PySide6.QtCore import QPoint, Qt

from qtviz.domination.arena import arena_of
from qtviz.domination.schema import DominationRun
from qtviz.domination.spaces import spaces_of
from qtviz.gui.widgets.arena_map import SituationMap
from qtviz.gui.widgets.heatmap import Heatmap
from qtviz.gui.widgets.theme import theme


class SituationInset(SituationMap):
    """Sits in the corner of a heatmap that is farthest from the hovered cell."""

    def __init__(self, heatmap: Heatmap) -> None:
        super().__init__()
        self.setParent(heatmap)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        self._heatmap = heatmap

    def point_at(self, run: DominationRun, state: int, column: int, cell: tuple[int, int]) -> None:
        """Show a state and a column of the run's table, which the heatmap has at `cell`."""
        spaces, heatmap = spaces_of(run.settings), self._heatmap
        self.show_situation(
            f"In {spaces.states[state]}, send bots to {spaces.columns[column]}",
            arena_of(run),
            spaces.owners[state].tolist(),
            spaces.destinations[spaces.action_of[column]].tolist(),
        )
        self.resize(round(240 * theme().scale), round(170 * theme().scale))
        pointer = heatmap.pixel_at(cell[1] + 0.5, cell[0] + 0.5)
        x = 4 if pointer.x() > heatmap.width() / 2 else heatmap.width() - self.width() - 4
        y = 4 if pointer.y() > heatmap.height() / 2 else heatmap.height() - self.height() - 4
        self.move(QPoint(x, y))
        self.show()
