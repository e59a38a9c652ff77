"""Every run of a game on one chart, so that branches can be compared."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF

from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.curves import Curves, Series
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.theme import theme
from qtviz.runs.estimates import trailing_mean
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.run import Run

_SHAPES: tuple[Shape, ...] = ("line", "dashes", "dots")
_MAX_RUNS = 12
_MAX_POINTS = 4000


def smoothing(games: int) -> int:
    """How many games to average, so that a curve over this many shows a trend."""
    return next((size for size in (1, 5, 10, 25, 100, 1000) if games <= 40 * size), 10_000)


def charted_games(games: int) -> Ints:
    """Game numbers from 1, no more than a chart has room for."""
    return np.linspace(1, games, min(games, _MAX_POINTS)).round().astype(np.int64)


class _Trend(NamedTuple):
    run: Run[Any]
    window: int
    games: Ints
    means: Floats


class BranchesPanel(Panel):
    def __init__(
        self,
        workspace: Workspace,
        key: str,
        y_title: str,
        results: Callable[[Run[Any]], NDArray[Any]],
        *,
        by_round: Callable[[Run[Any], Ints, int], Floats] | None = None,
        percent: bool = True,
        setting: Callable[[Run[Any]], object] = lambda run: None,
    ) -> None:
        """`results` gives a run's in each finished game. Runs of one `setting` are compared.

        Where opponents take turns, `by_round` averages the results over whole rounds of them.
        """
        self.curves = Curves("Branches", "Game", y_title)
        super().__init__(workspace, key, "Branches", self.curves)
        self._results, self._by_round, self._setting = results, by_round, setting
        self._trends: AsyncValue[list[_Trend]] = self.async_value("")
        if percent:
            self.curves.left.format = percent_tick
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        if (player := self.workspace.player) is None:
            return
        app, unit = self.workspace.app, player.game.game_name
        self.curves.bottom.title = unit.capitalize()
        runs = [r for r in app.contents.runs.values() if r.game == player.run.game]
        runs = [run for run in runs if self._setting(run) == self._setting(player.run)]
        runs = [run for run in runs if len(run.record["games"])][-_MAX_RUNS:]
        new_branch = player.run.fork and not len(player.run.record["games"])
        if new_branch or len(runs) < 2:
            self._trends.forget()
            if new_branch:
                self.curves.show_message(f"The branch is compared here once its first {unit} ends.")
                return
            self.curves.show_message(
                f"Fork from any moment ({key_name('Ctrl+K')}) with one thing changed, or start "
                "another run, and their results are compared here."
                if player.game.simulate
                else "Other recordings of the same states in this document are compared here."
            )
            return
        lengths = tuple(len(run.record["games"]) for run in runs)
        window = smoothing(max(lengths))
        trends = self._trends.get(
            lengths,
            lambda _: [self._trend(run, window) for run in runs],
            about=[run.id for run in runs],
        )
        if trends is None:
            self.curves.show_message(self._trends.problem or " ")
            return
        lines, forks, families = [], [], {run.name.partition(" ↳ ")[0] for run in runs}
        for index, (run, _, games, means) in enumerate(trends):
            colour, shape = theme().category(index + 2), _SHAPES[index % len(_SHAPES)]
            if run.id == player.run.id:
                colour, shape = theme().text, "line"
            elif player.run.fork and run.id == player.run.fork.parent:
                colour, shape = theme().muted, "dots"
            family, _, change = run.name.rpartition(" ↳ ")
            name = f"↳ {change}" if family and len(families) == 1 else run.name
            lines.append(Series(name, games, means, colour, shape))
            if run.fork and (at := np.flatnonzero(games >= run.record.game_at(run.fork.step))).size:
                forks.append(Series("", games[at[:1]], means[at[:1]], colour, "ring"))
        window = trends[0].window
        title = f"Each {unit}" if window == 1 else f"Mean of the last {window:,} {unit}s"
        if self._by_round:
            title = "Mean of recent whole rounds"
        title += "; a ring marks a fork" if forks else ""
        self.curves.show_series(title, [*lines, *forks])

    def _trend(self, run: Run[Any], window: int) -> _Trend:
        games = charted_games(len(run.record["games"]))
        if self._by_round:
            return _Trend(run, window, games, self._by_round(run, games, window))
        return _Trend(run, window, games, trailing_mean(self._results(run), window)[games - 1])

    def _visit(self, point: QPointF) -> None:
        game = max(1, round(point.x()))
        near = [
            (abs(np.interp(game, games, means) - point.y()), run.id)
            for run, _, games, means in self._trends.value or ()
            if game <= games[-1]
        ]
        if near:
            self.workspace.app.show(min(near)[1])
            self.workspace.app.player(min(near)[1]).show_game(game - 1)
