"""Where the panels go, by what is shown and by the size of the window."""

from typing import NamedTuple

from PySide6.QtCore import Qt

from qtviz.gui.desk.workspace import Workspace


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
        _Column(39, {"board": 1}),
        _Column(28, {"moves": 70, "advantage strip": 30}),
        _Column(33, {"games explorer review rating": 52, "why-move": 48}),
    ],
    "cases": [
        _Column(39, {"board": 1}),
        _Column(26, {"moves": 50, "why-move": 50}),
        _Column(35, {"explorer": 55, "rating": 45}),
    ],
}
_CRAMPED = {
    "match": [
        _Column(35, {"board": 1}),
        _Column(25, {"moves strip advantage": 1}),
        _Column(
            40,
            {
                "why-move explorer review rating": 45,
                "case-use match-curves games winning-lines chess-branches": 55,
            },
        ),
    ],
    "file": [
        _Column(35, {"board": 1}),
        _Column(28, {"moves advantage strip": 1}),
        _Column(37, {"games explorer review rating": 55, "why-move": 45}),
    ],
    "cases": [
        _Column(35, {"board": 1}),
        _Column(25, {"moves": 45, "why-move": 55}),
        _Column(40, {"explorer rating": 1}),
    ],
}


def arrange(workspace: Workspace) -> None:
    """Panels that have nothing to say about such a source are left out."""
    columns = (_CRAMPED if workspace.cramped else _ROOMY)[workspace.purpose()]
    docked = [
        [[workspace.panels[key] for key in keys.split()] for keys in column.rows]
        for column in columns
    ]
    workspace.dock(*docked)
    for column, rows in zip(columns, docked, strict=True):
        heights = zip((row[0] for row in rows), column.rows.values(), strict=True)
        workspace.share(Qt.Orientation.Vertical, dict(heights))
    widths = {rows[0][0]: column.width for column, rows in zip(columns, docked, strict=True)}
    workspace.share(Qt.Orientation.Horizontal, dict(widths))
