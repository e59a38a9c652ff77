"""The score within the present game, and the result of every game."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF

from qtviz.domination.game import DOMINATION
from qtviz.domination.schema import DominationRun, Event
from qtviz.domination.scores import game_results, score_curve
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.curves import Curves, Series
from qtviz.gui.widgets.events import event_style
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.branches import smoothing, thinned_means

if TYPE_CHECKING:
    from qtviz.gui.workspaces.domination.workspace import DominationWorkspace

_MARKED = {
    Event.STORE: "stored",
    Event.RETRIEVAL: "retrieved",
    Event.OPPONENT_CHANGE: "new opponent",
}
_SYMBOLS: tuple[Shape, ...] = ("circle", "box", "diamond", "up", "down", "ring")
_MOST_DOTS = 300


class ScorePanel(Panel):
    workspace: DominationWorkspace

    def __init__(self, workspace: DominationWorkspace) -> None:
        self.curves = Curves("Score in this game", "Decision", "Points")
        super().__init__(workspace, "score", "Score", self.curves)
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        run, cursor = self.workspace.moment.run, self.workspace.moment.cursor
        curve = score_curve(run, run.record.game_at(cursor))
        first, ours = int(curve.cursors[0]), curve.scores[:, 0]
        x, names = curve.cursors - first, dict.fromkeys(name for _, name in curve.turns)
        series = [
            Series(run.settings.agent, x, ours, theme().ours),
            Series(
                ", ".join(list(names)[:3]) or "opponent",
                x,
                curve.scores[:, 1],
                theme().theirs,
                "dashes",
            ),
        ]
        for event, name in _MARKED.items():
            at = curve.events["step"][curve.events["kind"] == event] + 1 - first
            if len(at := at[at > 1]):
                series.append(Series(name, at, ours[at], *event_style(DOMINATION.events[event])))
        over = curve.game < len(run.record["games"])
        # A game in play gets axes that rarely move: room for what a usual game needs.
        reach = x[-1] if over else max(x[-1], run.settings.score_limit // 2)
        self.curves.show_series(
            f"Game {curve.game + 1:,}",
            series,
            cursor=cursor - first,
            x=(0, reach),
            y=(0, max(run.settings.score_limit, curve.scores.max())),
        )

    def _visit(self, point: QPointF) -> None:
        if player := self.workspace.player:
            player.show_game(player.run.record.game_at(player.cursor), max(1, round(point.x())))


class _Tally(NamedTuple):
    won: int
    window: int
    games: NDArray[Any]
    means: NDArray[Any]
    by_opponent: dict[str, tuple[NDArray[Any], NDArray[Any]]]
    """The numbers and shares of each one's games, while there are few enough to draw."""


def _tally(run: DominationRun) -> _Tally:
    results = game_results(run)
    shares, window = results.shares, max(6, smoothing(len(results)))
    names = results.opponents.tolist() if len(results) <= _MOST_DOTS else []
    against = {name: np.flatnonzero(results.opponents == name) for name in dict.fromkeys(names)}
    dots = {name: (games + 1, shares[games]) for name, games in against.items()}
    return _Tally(int((shares > 0.5).sum()), window, *thinned_means(shares, window), dots)


class ResultsPanel(Panel):
    workspace: DominationWorkspace

    def __init__(self, workspace: DominationWorkspace) -> None:
        self.curves = Curves("Result of each game", "Game", "Share of points")
        super().__init__(workspace, "results", "Results", self.curves)
        self._tally: AsyncValue[_Tally] = self.async_value("")
        self.curves.left.format = percent_tick
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        run, cursor = self.workspace.moment.run, self.workspace.moment.cursor
        if not (played := len(run.record["games"])):
            self.curves.show_message(
                "Results appear here when the first game ends. Try a higher speed."
            )
            return
        if (tally := self._tally.get((played,), lambda _: _tally(run))) is None:
            self.curves.show_message(self._tally.problem or " ")
            return
        played = int(tally.games[-1])
        ends = np.array([0.5, played + 0.5])
        series = [
            Series("", ends, np.array([0.5, 0.5]), theme().muted, "dots"),
            Series(f"mean of {tally.window:,}", tally.games, tally.means, theme().text),
        ]
        for index, (name, dots) in enumerate(tally.by_opponent.items()):
            style = theme().category(index), _SYMBOLS[index % len(_SYMBOLS)]
            series.append(Series(name, *dots, *style))
        title = f"Won {tally.won:,} of {played:,}"
        self.curves.show_series(title, series, cursor=run.record.game_at(cursor) + 1, x=tuple(ends))

    def _visit(self, point: QPointF) -> None:
        if player := self.workspace.player:
            player.show_game(round(point.x()) - 1)
