"""Where the panels go, by what is shown and by the size of the window."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt

from qtviz.gui.model.workspace import Workspace


class _Column(NamedTuple):
    width: int
    rows: dict[str, int]
    """The keys of the panels that share tabs, and their height. Sizes are shares."""


_ROOMY = {
    "match": [
        _Column(39, {"board": 1}),
        _Column(26, {"moves": 38, "why-move explorer": 62}),
        _Column(
            35,
            {
                "strip": 19,
                "case-use games winning-lines advantage": 42,
                "match-curves rating review chess-branches": 39,
            },
        ),
    ],
    "file": [
        _Column(41, {"board": 1}),
        _Column(27, {"moves": 1}),
        _Column(32, {"games explorer review rating": 56, "why-move advantage strip": 44}),
    ],
    "cases": [
        _Column(39, {"board": 1}),
        _Column(26, {"moves": 50, "why-move": 50}),
        _Column(35, {"explorer": 55, "rating": 45}),
    ],
}
_CRAMPED = {
    "match": [
        _Column(34, {"board": 1}),
        _Column(30, {"why-move moves explorer": 1}),
        _Column(36, {"case-use match-curves games": 1}),
    ],
    "file": [
        _Column(35, {"board": 1}),
        _Column(28, {"moves advantage": 1}),
        _Column(37, {"games why-move explorer": 1}),
    ],
    "cases": [
        _Column(35, {"board": 1}),
        _Column(25, {"why-move moves": 1}),
        _Column(40, {"explorer rating": 1}),
    ],
}


def arrange(workspace: Workspace) -> None:
    """Panels that have nothing to say about such a source, or no room, are left out."""
    _dock(workspace, (_CRAMPED if workspace.compact else _ROOMY)[workspace.layout_name()])


def side_by_side(workspace: Workspace, keys: Sequence[str]) -> None:
    """A column each, the first a little wider."""
    _dock(workspace, [_Column(4 if key == keys[0] else 3, {key: 1}) for key in keys])


def _dock(workspace: Workspace, columns: Sequence[_Column]) -> None:
    docked = [
        [[workspace.panels[key] for key in keys.split()] for keys in column.rows]
        for column in columns
    ]
    workspace.dock(*docked)
    for column, rows in zip(columns, docked, strict=True):
        heights = zip((row[0] for row in rows), column.rows.values(), strict=True)
        workspace.set_proportions(Qt.Orientation.Vertical, dict(heights))
    widths = zip((rows[0][0] for rows in docked), (each.width for each in columns), strict=True)
    workspace.set_proportions(Qt.Orientation.Horizontal, dict(widths))
