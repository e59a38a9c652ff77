"""Where the panels go, by what is shown and by the size of the window."""

from qtviz.gui.model.workspace import DockColumn

FULL = {
    "match": [
        DockColumn(39, {"board": 1}),
        DockColumn(26, {"moves": 38, "why-move analysis case-quality": 62}),
        DockColumn(
            35,
            {
                "strip": 19,
                "case-use games winning-lines explorer": 42,
                "match-curves advantage rating chess-what-if chess-branches": 39,
            },
        ),
    ],
    "file": [
        DockColumn(41, {"board": 1}),
        DockColumn(27, {"analysis": 38, "moves": 62}),
        DockColumn(32, {"games explorer": 56, "why-move advantage": 44}),
    ],
    "own game": [
        DockColumn(42, {"board": 1}),
        DockColumn(26, {"moves": 62, "advantage games": 38}),
        DockColumn(32, {"why-move analysis explorer": 1}),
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
    "own game": [
        DockColumn(38, {"board": 1}),
        DockColumn(27, {"moves games": 1}),
        DockColumn(35, {"why-move analysis explorer": 1}),
    ],
    "cases": [
        DockColumn(35, {"board": 1}),
        DockColumn(25, {"why-move moves": 1}),
        DockColumn(40, {"explorer rating": 1}),
    ],
}
