"""Heatmaps of the selection and of the groups' means, with the invariant states marked."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QWidget

from qtviz.gui.widgets.controls import Choice, IconButton
from qtviz.gui.widgets.heatmap import Cells, Heatmap, Marks
from qtviz.gui.widgets.side_by_side import SideBySideHeatmap
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.controls import search_box
from qtviz.gui.workspaces.case_base.grouping import GroupChoice, group_colours
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.state_preview import StatePreview
from qtviz.gui.workspaces.case_base.verdicts import describe_verdict, verdict_marks
from qtviz.gui.workspaces.table_modes import MAX_LEGIBLE_STATES, MODES, cells_of, title_axes
from qtviz.qcases.differences import caveat
from qtviz.runs.formatting import counted
from qtviz.session.heatmap_data import HeatmapData, arranged_rows, group_means, heatmap_data
from qtviz.session.prepared_analysis import ClusteredCases

_VIEWS = {"table": "Table", "spread": "Spread", "difference": "Difference"}
_KEPT = {"all": "All states", "visited": "Visited states", "invariant": "Invariant states"}
_ORDERS = {"state": "In order", "contrast": "By contrast", "agreement": "By agreement"}
_MAX_CROSSED_STATES = 60
"""In thinner rows, crosses would hide the values."""
_SCALES = {"table": "{}", "spread": "{}: standard deviation", "difference": "{}: difference"}


class _TablePanel(CasePanel):
    """A heatmap whose rows can be sorted and filtered."""

    heatmap: Heatmap
    filters = _KEPT
    usual_filter = "visited"

    def set_view_with(self, *corner: QWidget) -> None:
        heatmap = self.heatmap
        self.mode = Choice("What the colours show", MODES, self.invalidate)
        self.keep = Choice("Which states to show", self.filters, self.invalidate)
        self.order = Choice("The order of the states", _ORDERS, self.invalidate)
        self.search = search_box("Only states whose names contain this", "Filter", self.invalidate)
        self.restyle()
        tools = [self.keep, self.order, self.search]
        self.set_view(heatmap, corner=[*corner, self.mode], tools=tools)
        self.states = np.empty(0, np.int64)
        """The state in each row."""
        self.preview = StatePreview(self.workspace, heatmap, lambda row: int(self.states[row]))
        heatmap.cell_clicked.connect(lambda row: self.explorer.select(state=int(self.states[row])))

    def restyle(self) -> None:
        if self.built:
            self.search.setMaximumWidth(round(110 * theme().scale))

    def reset(self) -> None:
        """A lone table shows its own numbers; others show only the states that matter."""
        self.search.clear()
        if player := self.workspace.player:
            labels, lone = player.run.about["cases"], self.explorer.workspace.relevant_panels()
            small = len(labels["states"]) <= MAX_LEGIBLE_STATES
            whole = not labels["counted"] and (lone or small)
            self.keep.choose("all" if whole else self.usual_filter)
            self.mode.choose("raw" if lone else "centred")

    def new_cells(
        self,
        clustering: ClusteredCases,
        shown: HeatmapData,
        *more: object,
        differing: NDArray[np.bool_] | None = None,
    ) -> Cells | None:
        """None if they are on screen already, or if the filters leave no state to show.

        `more` is whatever else the panel's drawing depends on.
        """
        base, invariants, colours = clustering.base, self.explorer.invariants(clustering), theme()
        rows = self.keep.value, self.order.value, self.search.text()
        if not self.is_new(shown, invariants, rows, self.explorer.selected.state, *more):
            return None
        states = self.states = arranged_rows(shown.table, base.states, invariants, *rows, differing)
        if not len(states):
            self.show_message("No state is left. Choose “All states”, or clear the filter.")
            return None
        title_axes(self.heatmap, base)
        marks: list[Marks] = []
        if invariants and len(base) > 1:
            marks = verdict_marks(invariants, states, shown.table.values.shape[1])
            if len(states) > _MAX_CROSSED_STATES:
                marks = [mark for mark in marks if mark.shape != "cross"]
        if selected := np.flatnonzero(states == self.explorer.selected.state).tolist():
            marks.append(Marks("selected", colours.retrieval, selected))
        whole = np.array_equal(states, np.arange(len(base.states)))
        table = shown.table if whole else shown.table.rows(states)
        names = base.states if whole else [base.states[state] for state in states.tolist()]
        self.hidden_note = ""
        if hidden := len(base.states) - len(states):
            unvisited = not np.delete(shown.table.visited_rows, states).any()
            self.hidden_note = (
                f"; {counted(hidden, 'unvisited state' if unvisited else 'other state')} hidden"
            )
        cells = cells_of(
            shown.title + self.hidden_note, table, shown.mode, names, base.actions, marks
        )
        return replace(
            cells,
            scale=cells.scale._replace(title=_SCALES[shown.view].format(cells.scale.title)),
            detail=lambda row, _: (
                describe_verdict(invariants, states[row], base.actions) if invariants else ""
            ),
        )


class HeatmapPanel(_TablePanel):
    unsaved_controls = ("pin",)

    def build(self) -> None:
        self.heatmap = Heatmap("Q-table of the selection")
        self.view = Choice("The table itself, its spread or a difference", _VIEWS, self.invalidate)
        self.pin = IconButton(
            "pin-outline", "Pin the selection, to subtract it (P)", self.toggle_pin
        )
        self.pin.setCheckable(True)
        self.set_view_with(self.pin, self.view)
        self._pinned = frozenset[int]()

    def reset(self) -> None:
        super().reset()
        self._pinned = frozenset()

    def view_options(self) -> dict[str, Any]:
        return super().view_options() | {"pinned": sorted(self._pinned)}

    def set_view_option(self, name: str, value: Any) -> None:
        super().set_view_option(name, value)
        if name == "pinned" and isinstance(value, list):
            self._pinned = frozenset(id_ for id_ in value if isinstance(id_, int))
            self.invalidate()

    def toggle_pin(self) -> None:
        self.bring_forward()
        self._pinned = frozenset() if self._pinned else self.explorer.selected.cases
        if self._pinned:
            self.view.choose("difference")
        self.invalidate()

    def show_cases(self, clustering: ClusteredCases) -> None:
        chosen, view, mode = self.explorer.chosen(clustering), self.view.value, self.mode.value
        prepared, pinned = clustering.prepared, self._pinned
        self.pin.setChecked(bool(pinned))
        uses_groups = view != "table" or len(chosen) > 1
        cut = (clustering.cut.count, clustering.groups_key) if uses_groups else None
        shown = self.fetch(
            "Reading tables",
            (prepared, cut, view, mode, chosen.tobytes(), pinned),
            lambda progress: heatmap_data(
                clustering, view, mode, chosen, prepared.positions(pinned), progress
            ),
        )
        gone = bool(self.explorer.selected.cases) and not len(chosen)
        if shown and (cells := self.new_cells(clustering, shown, gone)):
            note = " (the selection is not in the base now)" if gone else ""
            self.heatmap.show_cells(replace(cells, title=cells.title + note))


class GroupsPanel(_TablePanel):
    """The groups' mean tables side by side, with the states marked in which they differ."""

    heatmap: SideBySideHeatmap
    filters = _KEPT | {"differing": "Where they differ"}
    usual_filter = "differing"

    def build(self) -> None:
        self.heatmap = SideBySideHeatmap("The groups' mean tables")
        self.by = GroupChoice(self.explorer)
        self.set_view_with(self.by)
        self._drawn: tuple[ClusteredCases, HeatmapData] | None = None
        self.heatmap.cell_clicked.connect(self._pick)

    def show_cases(self, clustering: ClusteredCases) -> None:
        mode = self.mode.value
        self.by.show_grouping(clustering)
        found = self.fetch(
            "Averaging the groups",
            (clustering.groups_key, mode),
            lambda progress: (clustering, group_means(clustering, mode, progress)),
        )
        if found is None:
            return
        drawn, shown = found
        differences = self.explorer.differences(drawn)
        has_room = self.heatmap.width() > 150 * theme().scale * len(shown.groups)
        policy, marked = mode == "policy", None
        if differences and mode != "visits":
            marked = differences.in_policy if policy else differences.in_values
        if not (
            cells := self.new_cells(clustering, shown, has_room, differences, differing=marked)
        ):
            return
        self._drawn, grouping, colours = found, drawn.grouping, group_colours(drawn)
        titles, sizes, labels = grouping.titles, grouping.sizes, grouping.labels
        captions = [
            (f"{titles[each]} ({sizes[each]:,})" if has_room else labels[each], colours[each])
            for each in shown.groups
        ]
        marks = list(cells.marks)
        if differences and marked is not None:
            rows = np.flatnonzero(marked[self.states]).tolist()
            # Values can differ in an invariant state, and then that is what its outline shows.
            marks = [
                mark if mark.text == "selected" else mark._replace(rows=[*{*mark.rows} - {*rows}])
                for mark in marks
            ]
            if self.keep.value == "differing" and rows:  # or every row would be outlined
                marks = [mark for mark in marks if len(mark.rows) or len(mark.cells)]
            else:
                marks.insert(0, Marks("groups differ", theme().error, rows))
            cells = replace(cells, title=differences.summary(policy=policy) + self.hidden_note)
        self.heatmap.remark.set_text(caveat(grouping, len(shown.groups)))
        self.heatmap.show_blocks(replace(cells, marks=marks), captions)

    def _pick(self, _: int, column: int) -> None:
        if self._drawn:
            drawn, shown = self._drawn
            group = shown.groups[self.heatmap.block_of(column)[0]]
            self.explorer.pick(drawn.base.ids[drawn.grouping.members(group)])
