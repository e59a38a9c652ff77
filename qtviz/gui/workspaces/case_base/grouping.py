"""The colours of groups, and the control that chooses what the cases are grouped by."""

import numpy as np
from PySide6.QtGui import QColor

from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.qcases.groups import Grouping, grouping_names
from qtviz.session.prepared_analysis import ClusteredCases


def group_colours(clustering: ClusteredCases, grouping: Grouping | None = None) -> list[str]:
    """Each group's colour in every view, and last the colour of cases that are in none."""
    grouping = clustering.grouping if grouping is None else grouping
    known = clustering.base.opponents
    if grouping.name == clustering.base.opponent_name and set(grouping.labels) <= set(known):
        return [*(theme().group(known.index(label)) for label in grouping.labels), theme().border]
    if not grouping.clusters:
        return grouping_colours(grouping)
    return [*cluster_colours(clustering), theme().border]


def cluster_colours(clustering: ClusteredCases) -> list[str]:
    """Each cluster's colour. Lone cases are grey, so that colours are left for real clusters."""
    colours, hues = theme(), clustering.prepared.hues[: clustering.cut.count].tolist()
    lone = clustering.lone.tolist()
    return [colours.muted if lone[each] else colours.category(hue) for each, hue in enumerate(hues)]


def grouping_colours(grouping: Grouping) -> list[str]:
    """The same for groups that are not clusters, which needs no tree."""
    colours = theme()
    if grouping.ordered and len(grouping) > 2:
        ramp = Scale("", -0.3 * len(grouping), len(grouping) - 1).colours(np.arange(len(grouping)))
        fills = [QColor(*colour).name() for colour in ramp.reshape(-1, 4).tolist()]
    else:
        fills = [colours.group(group) for group in range(len(grouping))]
    return [*fills, colours.border]


class GroupChoice(Choice):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__("What to group the cases by", (), lambda: explorer.group(self.value))
        self.setMaximumWidth(150)

    def show_grouping(self, clustering: ClusteredCases) -> None:
        self.offer({name: f"By {name}" for name in grouping_names(clustering.base)})
        self.choose(clustering.grouping.name)
