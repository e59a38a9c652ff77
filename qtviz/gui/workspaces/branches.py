"""Every run of a game on one chart, so that branches can be compared."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF

from qtviz.gui.desk.workspace import Panel, Workspace
from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.curves import Curves, Series, trailing_mean
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.theme import theme
from qtviz.runs.run import Run

_SHAPES: tuple[Shape, ...] = ("line", "dashes", "dots")
_MOST_RUNS = 12


def smoothing(games: int) -> int:
    """How many games to average, so that a curve over this many shows a trend."""
    return next((size for size in (1, 5, 10, 25, 100, 1000) if games <= 40 * size), 10_000)


class BranchesPanel(Panel):
    def __init__(
        self,
        workspace: Workspace,
        key: str,
        y_title: str,
        shares: Callable[[Run[Any]], NDArray[Any]],
    ) -> None:
        """`shares` gives a run's result in each finished game, 0 to 1."""
        self.curves = Curves("Branches", "Game", y_title)
        super().__init__(workspace, key, "Branches", self.curves)
        self._shares = shares
        self._drawn: list[tuple[Run[Any], Series]] = []
        self.curves.left.spell = percent_tick
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        if (player := self.workspace.player) is None:
            return
        runs = [r for r in self.workspace.desk.contents.runs.values() if r.game == player.run.game]
        runs = [run for run in runs if len(run.record["games"])][-_MOST_RUNS:]
        if len(runs) < 2:
            self.curves.show_message(
                "Fork from any moment (Ctrl+K) with one thing changed, or start another run, "
                "and their results are compared here."
            )
            return
        window = smoothing(max(len(run.record["games"]) for run in runs))
        self._drawn, forks = [], []
        for index, run in enumerate(runs):
            y = trailing_mean(self._shares(run), window)
            x, colour = np.arange(1, len(y) + 1), theme().category(index)
            self._drawn.append((run, Series(run.name, x, y, colour, _SHAPES[index % len(_SHAPES)])))
            if run.fork and (game := run.record.game_at(run.fork.step)) < len(y):
                forks.append(Series("", x[game : game + 1], y[game : game + 1], colour, "ring"))
        title = "Each game" if window == 1 else f"Mean of the last {window:,} games"
        title += "; a ring marks a fork" if forks else ""
        self.curves.show_series(title, [*(series for _, series in self._drawn), *forks])

    def _visit(self, point: QPointF) -> None:
        game = max(0, round(point.x()) - 1)
        near = [
            (abs(series.y[game] - point.y()), run.id)
            for run, series in self._drawn
            if game < len(series.y)
        ]
        if near:
            self.workspace.desk.show(min(near)[1])
            self.workspace.desk.player(min(near)[1]).show_game(game)
