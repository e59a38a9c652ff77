"""The value map: a table whose states form a grid, with its policy drawn on it."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from qtviz.gui.desk.derived import Derived
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.heatmap import Cells, Marks
from qtviz.gui.widgets.lettered import LetteredHeatmap
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.explorer import excuse
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.grids import foldings, value_map
from qtviz.session.picturing import Picture, picture
from qtviz.session.survey import Clustering

_ARROWS = ("←→", "←·→", "←↓→↑", "↑→↓←", "↑↓←→", "←→↑↓", "↓↑→←PD")
"""Common orders, among them those of MountainCar, FrozenLake, CliffWalking and Taxi."""
_DIRECTIONS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


class ValuesPanel(CasePanel):
    def build(self) -> None:
        self.heatmap = LetteredHeatmap("Value map", "Row of the grid", "Column of the grid")
        self.grid = Choice("The grid that the states form", (), self.invalidate)
        self.arrows = Choice("How actions 0, 1, … are drawn", (), self.invalidate)
        tools = [self.grid, self.arrows]
        self.furnish(self.heatmap, tools=tools)
        self._picture: Derived[Picture] = self.derived("Reading tables")
        self.heatmap.cell_clicked.connect(
            lambda row, column: self.explorer.select(state=row * self.grid.value[-1] + column)
        )

    def reset(self) -> None:
        for choice in (self.grid, self.arrows):
            choice.offer(())

    def show_cases(self, clustering: Clustering) -> None:
        base, chosen, colours = clustering.base, self.explorer.chosen(clustering), theme()
        self.grid.offer(
            {
                grid: ("" if grid == base.grid else "Folded as ") + " × ".join(map(str, grid))
                for grid in foldings(len(base.states), base.grid)
            }
        )
        fitting = {each: " ".join(each) for each in _ARROWS if len(each) == len(base.actions)}
        self.arrows.offer({"": "Actions by name"} | fitting)
        self.grid.setVisible(self.grid.count() > 0)
        self.arrows.setVisible(bool(fitting and self.grid.count()))
        if (grid := self.grid.value) is None:
            self.say(
                f"No grid holds exactly {len(base.states):,} states, so there is no value map."
            )
            return
        shown = self._picture.get(
            (clustering.survey, chosen.tobytes(), len(chosen) > 1 and clustering.cut.count),
            lambda progress: picture(clustering, "table", "raw", chosen, chosen[:0], progress),
        )
        if shown is None:
            self.say(excuse(self._picture))
            return
        invariants, state = self.explorer.invariants(clustering), self.explorer.selected.state
        if not self.is_new(shown, invariants, state, grid, self.arrows.value):
            return
        found, glyphs = value_map(shown.table, grid), self.arrows.value or _glyphs(base.actions)
        marks = []
        if invariants and (firm := invariants.invariant & ~invariants.thin).any():
            cells = np.argwhere(firm.reshape(found.values.shape)).tolist()
            marks.append(Marks("invariant", colours.error, cells=cells))
        if state is not None:
            marks.append(Marks("selected", colours.retrieval, cells=[divmod(state, grid[-1])]))

        def best(row: int, column: int) -> list[int]:
            return list(np.flatnonzero(found.best[row, column]).tolist())

        def letter(row: int, column: int) -> str:
            actions = best(row, column)
            return "+" if len(actions) > 1 else glyphs[actions[0]] if actions else ""

        def detail(row: int, column: int) -> str:
            actions = ", ".join(base.actions[action] for action in best(row, column)) or "none"
            return f"State: {base.states[row * grid[-1] + column]}\nBest action: {actions}"

        self.heatmap.letter, self.heatmap.longest = letter, max(map(len, glyphs))
        self.heatmap.show_cells(
            Cells(
                shown.title,
                found.values,
                [", ".join(map(str, place)) for place in product(*map(range, grid[:-1]))],
                [str(column) for column in range(grid[-1])],
                Scale.spanning("Highest Q-value", found.values[found.visited], signed=False),
                found.visited,
                marks,
                detail,
            )
        )
        remark = "Each state shows its best action; + marks a tie."
        if not suggests_a_grid(base.states, base.grid):
            remark += " These states have names, so their places here may mean nothing."
        self.heatmap.remark.set_text(remark)


def suggests_a_grid(states: Sequence[str], grid: Sequence[int]) -> bool:
    """Numbered states often count through a grid; named ones come in any order."""
    numbered = all(state == str(index) for index, state in enumerate(states))
    return len(grid) > 1 or (numbered and bool(foldings(len(states))))


def _glyphs(actions: Sequence[str]) -> Sequence[str]:
    """Arrows if each action's name gives a direction of its own, and otherwise the names."""
    arrows = [
        "".join(_DIRECTIONS.get(word, "") for word in re.findall("[a-z]+", action.lower()))
        for action in actions
    ]
    return arrows if all(arrows) and len(set(arrows)) == len(arrows) else actions
