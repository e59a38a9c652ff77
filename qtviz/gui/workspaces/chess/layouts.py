"""Where the panels go, by what is shown and by the size of the window."""

from qtviz.gui.model.workspace import DockColumn

FULL = {
    "match": [
        DockColumn(39, {"board": 1}),
        DockColumn(26, {"moves": 38, "why-move explorer analysis": 62}),
        DockColumn(
            35,
            {
                "strip": 19,
                "case-use games winning-lines advantage chess-what-if": 42,
                "match-curves rating review chess-branches": 39,
            },
        ),
    ],
    "file": [
        DockColumn(41, {"board": 1}),
        DockColumn(27, {"analysis": 38, "moves": 62}),
        DockColumn(32, {"games explorer review rating": 56, "why-move advantage strip": 44}),
    ],
    "cases": [
        DockColumn(39, {"board": 1}),
        DockColumn(26, {"moves": 50, "why-move analysis": 50}),
        DockColumn(35, {"explorer": 55, "rating": 45}),
    ],
}
COMPACT = {
    "match": [
        DockColumn(34, {"board": 1}),
        DockColumn(30, {"why-move moves explorer": 1}),
        DockColumn(36, {"case-use match-curves games": 1}),
    ],
    "file": [
        DockColumn(35, {"board": 1}),
        DockColumn(28, {"moves advantage": 1}),
        DockColumn(37, {"games why-move explorer": 1}),
    ],
    "cases": [
        DockColumn(35, {"board": 1}),
        DockColumn(25, {"why-move moves": 1}),
        DockColumn(40, {"explorer rating": 1}),
    ],
}
