"""The cases as points in the plane of their first two principal components."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt

from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.scatter import Points, Scatter
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.grouping import GroupChoice, group_colours
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.projection import project
from qtviz.qcases.tree import MAX_DEFAULT_CLUSTERS
from qtviz.runs.formatting import counted
from qtviz.session.prepared_analysis import ClusteredCases, PreparedAnalysis

_MAX_TRACED = 20


class MapPanel(CasePanel):
    def build(self) -> None:
        self.scatter = Scatter("Map of the cases")
        self.by = GroupChoice(self.explorer)
        hint = label("Draw around cases to select them", "muted")
        self.set_view(self.scatter, corner=[self.by], tools=[hint])
        self._drawn: ClusteredCases | None = None
        self.scatter.picked.connect(self._pick)

    def show_cases(self, clustering: ClusteredCases) -> None:
        newest = clustering.prepared
        self.by.show_grouping(clustering)
        found = self.fetch(
            "Projecting the cases",
            (newest,),
            lambda progress: (newest, project(newest.base, newest.settings, progress)),
        )
        if found is None:
            return
        prepared, (places, explained) = found
        if not self.is_new(prepared, clustering.asked, self.explorer.selected.cases):
            return
        if prepared is not newest:
            clustering = ClusteredCases(prepared, *clustering.asked)
        self._drawn, cut, colours = clustering, clustering.cut, theme()
        chosen, selected = self.explorer.chosen(clustering), np.zeros(len(places), bool)
        selected[chosen] = True
        grouping, fills = clustering.grouping, group_colours(clustering)
        groups, titles = clustering.largest_groups(MAX_DEFAULT_CLUSTERS), grouping.titles
        keys = [LegendEntry(titles[group], fills[group], "circle") for group in groups]
        if grouping.clusters and clustering.lone.any():
            keys.append(LegendEntry("stands alone", colours.muted, "circle"))
        if len(chosen):
            keys.append(LegendEntry("selected", colours.text, "ring"))
        if len(links := _links(prepared, chosen[:0] if len(chosen) > _MAX_TRACED else chosen)):
            keys.append(LegendEntry("ancestry", colours.muted, "line"))
        for axis, name, share in zip(
            (self.scatter.bottom, self.scatter.left), ("First", "Second"), explained, strict=True
        ):
            axis.title = f"{name} component ({share:.0%} of the variance)"

        def detail(case: int) -> str:
            origins = [f"{each.name}: {each.text(case)}" for each in prepared.attributes[:2]]
            if not grouping.clusters:
                origins.insert(
                    0, f"{grouping.name}: {[*grouping.labels, ''][grouping.codes[case]]}"
                )
            lines = [prepared.base.names[case], f"Cluster: {cut.labels[case]}", *origins]
            return "\n".join(dict.fromkeys(lines))

        captions = [
            (str(group), _central_point(places[grouping.members(group)]))
            for group in groups
            if grouping.clusters
        ]
        self.scatter.show_points(
            f"A map of {counted(len(places), 'case')}, on which similar tables lie close together",
            keys,
            Points(places, grouping.codes, fills, selected, links, captions, detail),
        )

    def _pick(self, cases: NDArray[np.int64], modifiers: Qt.KeyboardModifier) -> None:
        if self._drawn:
            self.explorer.pick(self._drawn.base.ids[cases], modifiers)


def _central_point(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """The point nearest the median, for a caption: the median itself may lie in empty space."""
    return np.asarray(places[np.abs(places - np.median(places, axis=0)).sum(axis=1).argmin()])


def _links(prepared: PreparedAnalysis, cases: NDArray[np.int64]) -> NDArray[np.int64]:
    """(child, parent) from each case back to its root, and from its children to it."""
    parents = prepared.ancestry.parents
    traced = np.isin(parents, cases)
    for case in cases.tolist():
        traced[[case, *prepared.ancestry.ancestors(case)]] = True
    children = np.flatnonzero(traced & (parents != UNKNOWN))
    return np.column_stack([children, parents[children]])
