"""The cases as a list that can be sorted, filtered and edited."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt

from qtviz.files.store.contents import CaseNote
from qtviz.gui.widgets.controls import IconButton
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import label
from qtviz.gui.workspaces.case_base.actions import Actions
from qtviz.gui.workspaces.case_base.controls import search_box
from qtviz.gui.workspaces.case_base.grouping import cluster_colours
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.runs.formatting import counted
from qtviz.session.attributes import Attribute, matching
from qtviz.session.prepared_analysis import ClusteredCases

_NAME, _CLUSTER, _NOTE = range(3)


@dataclass(frozen=True, eq=False)
class _Rows:
    clustering: ClusteredCases
    columns: list[Attribute]
    cases: NDArray[np.int64]
    """The position of the case in each row."""


def _rows(
    clustering: ClusteredCases,
    notes: Mapping[int, CaseNote],
    query: str,
    sort: tuple[int, bool] | None,
) -> _Rows:
    base = clustering.base
    columns = [
        Attribute.of_texts("Name", base.names),
        Attribute("Cluster", clustering.cut.labels.astype(float)),
        Attribute.of_texts(
            "Note", [notes[i].note if i in notes else "" for i in base.ids.tolist()]
        ),
        *clustering.prepared.attributes,
    ]
    cases = np.arange(len(base))
    if sort and 0 <= sort[0] < len(columns):
        cases = columns[sort[0]].order(descending=sort[1])
    return _Rows(clustering, columns, cases[matching(columns, query)[cases]])


class ListPanel(CasePanel):
    def build(self) -> None:
        self.listing = TableView("Cases", many=True, sortable=True)
        actions = Actions(self.explorer)
        self.search = search_box(
            "Words in a name, note or category, and comparisons, with commas between",
            "Filter: hugger, game > 3",
            self.invalidate,
        )
        self.search.setMinimumWidth(190)
        self.count = label("", "muted")
        corner = [
            IconButton(
                "family-tree", "Select their ancestors and descendants (L)", actions.select_family
            ),
            IconButton("delete-outline", "Delete the selected cases (Del)", actions.delete),
            IconButton("call-merge", "Merge with another case base…", actions.ask_merge),
        ]
        tools = [self.search, self.count]
        self.set_view(self.listing, corner=corner, tools=tools)
        self._sort: tuple[int, bool] | None = None
        self._drawn: _Rows | None = None
        self.listing.picked.connect(self._pick)
        self.listing.sort_requested.connect(self._sort_by)

    def reset(self) -> None:
        self.search.clear()
        self.listing.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def show_message(self, message: str) -> None:
        super().show_message(message)
        self.count.clear()

    def show_cases(self, clustering: ClusteredCases) -> None:
        notes, query, sort = self.explorer.notes, self.search.text(), self._sort
        rows = self.fetch(
            "Listing the cases",
            (clustering.prepared, clustering.cut.count, notes, query, sort),
            lambda _: _rows(clustering, notes, query, sort),
        )
        if rows is None:
            return
        if self.listing.state() == TableView.State.EditingState:
            return  # the rows must not move under what is being typed
        if not self.is_new(rows, self.explorer.selected.cases):
            return
        self._drawn, base = rows, rows.clustering.base
        self.listing.message = "" if len(rows.cases) else "No case matches the filter."
        self.listing.show_rows(
            len(rows.cases), [self._column(rows, i) for i in range(len(rows.columns))]
        )
        chosen = self.explorer.chosen(rows.clustering)
        self.listing.select_rows(np.flatnonzero(np.isin(rows.cases, chosen)).tolist())
        shown = f"{len(rows.cases):,} of " * (len(rows.cases) < len(base))
        self.count.setText(f"{shown}{counted(len(base), 'case')}, {len(chosen):,} selected")

    def _column(self, rows: _Rows, index: int) -> Column:
        attribute, labels = rows.columns[index], rows.clustering.cut.labels

        fills = cluster_colours(rows.clustering) if index == _CLUSTER else []

        def edit(field: str, row: int, text: str) -> None:
            if text != attribute.text(rows.cases[row]):
                id_ = int(rows.clustering.base.ids[rows.cases[row]])
                Actions(self.explorer).annotate(frozenset({id_}), field, text)

        def colour(row: int) -> str:
            return str(fills[labels[rows.cases[row]]])

        field = {_NAME: "name", _NOTE: "note"}.get(index)
        return Column(
            attribute.name,
            lambda row: attribute.text(rows.cases[row]),
            max(len(attribute.name), 11 if attribute.levels else 6),
            numeric=not attribute.levels,
            colour=colour if index == _CLUSTER else None,
            edit=partial(edit, field) if field else None,
        )

    def _sort_by(self, column: int, descending: bool) -> None:
        self._sort = column, descending
        self.invalidate()

    def _pick(self, rows: list[int]) -> None:
        if self._drawn:
            self.explorer.pick(self._drawn.clustering.base.ids[self._drawn.cases[rows]])
