"""The cases as a list that can be edited, and as a map."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt

from qtviz.files.store.contents import CaseNote
from qtviz.gui.desk.derived import Derived
from qtviz.gui.widgets.controls import IconButton
from qtviz.gui.widgets.legend import Key
from qtviz.gui.widgets.listing import Column, Listing
from qtviz.gui.widgets.scatter import Points, Scatter
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.explorer import cluster_colour
from qtviz.gui.workspaces.case_base.panel import CasePanel, search_box
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.projection import Projection, project
from qtviz.qcases.tree import MOST_DEFAULT_CLUSTERS
from qtviz.runs.words import counted
from qtviz.session.attributes import Attribute, attributes, matching
from qtviz.session.survey import Clustering, Survey

if TYPE_CHECKING:
    from qtviz.gui.workspaces.case_base.workspace import CaseBaseWorkspace

_NAME, _CLUSTER, _NOTE = range(3)
_MOST_TRACED = 20


class _Rows(NamedTuple):
    clustering: Clustering
    columns: list[Attribute]
    cases: NDArray[np.int64]
    """The position of the case in each row."""


def _rows(
    clustering: Clustering, notes: Mapping[int, CaseNote], query: str, sort: tuple[int, bool] | None
) -> _Rows:
    base = clustering.base
    columns = [
        Attribute.of_texts("Name", base.names),
        Attribute("Cluster", clustering.cut.labels.astype(float)),
        Attribute.of_texts(
            "Note", [notes[i].note if i in notes else "" for i in base.ids.tolist()]
        ),
        *attributes(clustering.survey),
    ]
    cases = np.arange(len(base))
    if sort and 0 <= sort[0] < len(columns):
        cases = columns[sort[0]].order(descending=sort[1])
    return _Rows(clustering, columns, cases[matching(columns, query)[cases]])


class ListPanel(CasePanel):
    def __init__(self, workspace: CaseBaseWorkspace) -> None:
        self.listing, actions = Listing("Cases", many=True, sortable=True), workspace.acting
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
        super().__init__(workspace, "case-list", "Cases", self.listing, corner=corner, tools=tools)
        self._sort: tuple[int, bool] | None = None
        self._rows: Derived[_Rows] = self.explorer.derived("Listing the cases", self.invalidate)
        self._drawn: _Rows | None = None
        self.listing.picked.connect(self._pick)
        self.listing.sort_requested.connect(self._sort_by)

    def reset(self) -> None:
        self.search.clear()
        self.listing.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def say(self, message: str) -> None:
        self.listing.message = message
        self.listing.show_rows(0, [])
        self.count.clear()

    def show_cases(self, clustering: Clustering) -> None:
        notes, query, sort = self.explorer.notes, self.search.text(), self._sort
        rows = self._rows.get(
            (clustering.survey, clustering.cut.count, notes, query, sort),
            lambda _: _rows(clustering, notes, query, sort),
        )
        if rows is None:
            self.say(self._rows.message)
            return
        if self.listing.state() == Listing.State.EditingState:
            return  # the rows must not move under what is being typed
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

        def edit(field: str, row: int, text: str) -> None:
            if text != attribute.text(rows.cases[row]):
                id_ = int(rows.clustering.base.ids[rows.cases[row]])
                self.workspace.acting.annotate(frozenset({id_}), field, text)

        def colour(row: int) -> str:
            return cluster_colour(rows.clustering, labels[rows.cases[row]])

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


class MapPanel(CasePanel):
    def __init__(self, workspace: CaseBaseWorkspace) -> None:
        self.scatter = Scatter("Map of the cases")
        hint = label("Draw around cases to select them", "muted")
        super().__init__(workspace, "map", "Map", self.scatter, corner=[hint])
        self._map: Derived[tuple[Survey, Projection]] = self.explorer.derived(
            "Projecting the cases", self.invalidate
        )
        self._drawn: Clustering | None = None
        self.scatter.picked.connect(self._pick)

    def show_cases(self, clustering: Clustering) -> None:
        newest = clustering.survey
        found = self._map.get(
            (newest,), lambda progress: (newest, project(newest.base, newest.settings, progress))
        )
        if found is None:
            self.say(self._map.message)
            return
        survey, (places, explained) = found
        if survey is not newest:
            clustering = Clustering(survey, *clustering.asked)
        self._drawn, cut, colours = clustering, clustering.cut, theme()
        chosen, selected = self.explorer.chosen(clustering), np.zeros(len(places), bool)
        selected[chosen] = True
        clusters = sorted(cut.largest(MOST_DEFAULT_CLUSTERS))
        keys = [Key(f"cluster {c}", cluster_colour(clustering, c), "circle") for c in clusters]
        if len(chosen):
            keys.append(Key("selected", colours.text, "ring"))
        if len(links := _links(survey, chosen[:0] if len(chosen) > _MOST_TRACED else chosen)):
            keys.append(Key("ancestry", colours.muted, "line"))
        for axis, name, share in zip(
            (self.scatter.bottom, self.scatter.left), ("First", "Second"), explained, strict=True
        ):
            axis.title = f"{name} component ({share:.0%} of the variance)"

        def detail(case: int) -> str:
            origins = [f"{each.name}: {each.text(case)}" for each in attributes(survey)[:2]]
            return "\n".join([survey.base.names[case], f"Cluster: {cut.labels[case]}", *origins])

        captions = [(str(c), np.median(places[clustering.members(c)], axis=0)) for c in clusters]
        self.scatter.show_points(
            counted(len(places), "table"),
            keys,
            Points(places, survey.hues[cut.labels], selected, links, captions, detail),
        )

    def _pick(self, cases: NDArray[np.int64], modifiers: Qt.KeyboardModifier) -> None:
        if self._drawn:
            self.explorer.pick(self._drawn.base.ids[cases], modifiers)


def _links(survey: Survey, cases: NDArray[np.int64]) -> NDArray[np.int64]:
    """(child, parent) from each case back to its root, and from its children to it."""
    parents = survey.ancestry.parents
    traced = np.isin(parents, cases)
    for case in cases.tolist():
        traced[[case, *survey.ancestry.ancestors(case)]] = True
    children = np.flatnonzero(traced & (parents != UNKNOWN))
    return np.column_stack([children, parents[children]])
