"""Measures a workspace's layout as tiles, and lays tiles out again in a window of any size."""

from collections.abc import Container, Sequence
from functools import reduce
from itertools import pairwise
from math import dist

from PySide6.QtCore import QRect, QRectF, QSize, Qt

from qtviz.files.store.contents import Tile
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.workspace import Workspace

_DIRECTIONS = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


def tiles_of(workspace: Workspace) -> tuple[Tile, ...]:
    """The panels in view. One that floats is given a column on the right."""
    shown = [panel for panel in workspace.panels.values() if panel.in_front]
    boxes = {panel: panel.geometry() for panel in shown if not panel.isFloating()}
    whole = reduce(QRect.united, boxes.values(), QRect())
    for panel in [panel for panel in shown if panel.isFloating()]:
        boxes[panel] = QRect(whole.right() + 1, whole.top(), panel.width(), max(1, whole.height()))
        whole = whole.united(boxes[panel])

    def tile(panel: Panel) -> Tile:
        box = QRectF(boxes[panel].translated(-whole.topLeft()))
        edges = (
            round(box.left() / whole.width(), 4),
            round(box.top() / whole.height(), 4),
            round(box.right() / whole.width(), 4),
            round(box.bottom() / whole.height(), 4),
        )
        tabs = [each for each in workspace.tabifiedDockWidgets(panel) if not each.isHidden()]
        return Tile(panel=panel.key, box=edges, behind=tuple(each.objectName() for each in tabs))

    return tuple(sorted(map(tile, boxes), key=lambda each: each.box))


def dock_tiles(
    workspace: Workspace, tiles: Sequence[Tile], room: QSize, needed: Container[str] = ()
) -> None:
    """Show only these tiles, whose panels must all be the workspace's, each named once.

    Where there is no room for all, the smallest become tabs of their neighbours, the `needed` last.
    """
    left = list(tiles)
    while True:
        _dock(workspace, left, room)
        if len(left) == 1 or room.expandedTo(workspace.minimumSizeHint()) == room:
            return
        least = min(left, key=lambda tile: (tile.panel in needed, _span(tile, 0) * _span(tile, 1)))
        left.remove(least)
        near = min(left, key=lambda tile: dist(tile.box, least.box))
        behind = (*near.behind, least.panel, *least.behind)
        left[left.index(near)] = near.model_copy(update={"behind": behind})


def _dock(workspace: Workspace, tiles: Sequence[Tile], room: QSize) -> None:
    panels = workspace.panels

    def first(group: Sequence[Tile]) -> Panel:
        return panels[group[0].panel] if len(group) == 1 else first(_divided(group)[1][0])

    def split(group: Sequence[Tile]) -> None:
        if len(group) > 1:
            axis, parts = _divided(group)
            for before, after in pairwise(map(first, parts)):
                workspace.splitDockWidget(before, after, _DIRECTIONS[axis])
                after.show()
            for part in parts:
                split(part)

    workspace.undock()
    workspace.dock([[first(tiles)]])
    split(tiles)
    for tile in tiles:
        panels[tile.panel].figure.ensurePolished()  # a panel has no least size until it is built
        for key in tile.behind:
            workspace.tabifyDockWidget(panels[tile.panel], panels[key])
            panels[key].show()
        panels[tile.panel].raise_()
    for axis, length in enumerate((room.width(), room.height())):
        sizes = [max(1, round(length * _span(tile, axis))) for tile in tiles]
        workspace.resizeDocks([panels[tile.panel] for tile in tiles], sizes, _DIRECTIONS[axis])


def _divided(tiles: Sequence[Tile]) -> tuple[int, list[list[Tile]]]:
    """The axis along which straight cuts divide several tiles, and the groups between the cuts."""
    for axis in (0, 1):
        groups, reach = list[list[Tile]](), 0.0
        for tile in sorted(tiles, key=lambda each: each.box[axis]):
            if not groups or tile.box[axis] >= reach:
                groups.append([])
            groups[-1].append(tile)
            reach = max(reach, tile.box[axis + 2])
        if len(groups) > 1:
            return axis, groups
    return 0, [[tile] for tile in tiles]


def _span(tile: Tile, axis: int) -> float:
    return tile.box[axis + 2] - tile.box[axis]
