"""The score within the present game, and the result of every game."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF

from qtviz.agents.plugins import agent_name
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
from qtviz.gui.workspaces.domination.model import DominationModel
from qtviz.runs.rows import Array

_MARKED = {
    Event.STORE: "stored",
    Event.RETRIEVAL: "retrieved",
    Event.OPPONENT_CHANGE: "new opponent",
}
_SYMBOLS: tuple[Shape, ...] = ("circle", "box", "diamond", "up", "down", "ring")
_MAX_DOTS = 300


class ScorePanel(Panel):
    def __init__(self, model: DominationModel) -> None:
        self.model = model
        self.curves = Curves("Score in this game", "Decision", "Points")
        super().__init__(model.workspace, "score", "Score", self.curves)
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        run, cursor = self.model.player.run, self.model.player.cursor
        game = run.record.game_at(cursor)
        curve = score_curve(run, game)
        first, (ours, theirs) = int(curve.cursors[0]), curve.scores.T
        x, names = curve.cursors - first, list(dict.fromkeys(name for _, name in curve.turns))
        series = [
            Series(agent_name(run), x, ours, theme().ours),
            Series(", ".join(names[:3]) or "opponent", x, theirs, theme().theirs, "dashes"),
        ]
        for event, name in _MARKED.items():
            at = curve.events["step"][curve.events["kind"] == event] + 1 - first
            if len(at := at[at > 1]):
                series.append(Series(name, at, ours[at], *event_style(DOMINATION.events[event])))
        over = game < len(run.record["games"])
        # A game in play gets axes that rarely move: room for what a usual game needs.
        x_max = x[-1] if over else max(x[-1], run.settings.score_limit // 2)
        self.curves.show_series(
            f"Game {game + 1:,}",
            series,
            cursor=cursor - first,
            x=(0, x_max),
            y=(0, max(run.settings.score_limit, curve.scores.max())),
        )

    def _visit(self, point: QPointF) -> None:
        if player := self.workspace.player:
            player.show_game(player.run.record.game_at(player.cursor), max(1, round(point.x())))


class _Results(NamedTuple):
    won: int
    window: int
    games: Array
    means: Array
    by_opponent: dict[str, tuple[Array, Array]]
    """Each opponent's game numbers and shares of points, while there are few enough to draw."""


def _summarise(run: DominationRun) -> _Results:
    results = game_results(run)
    shares, window = results.shares, max(6, smoothing(len(results)))
    names = results.opponents.tolist() if len(results) <= _MAX_DOTS else []
    against = {name: np.flatnonzero(results.opponents == name) for name in dict.fromkeys(names)}
    dots = {name: (games + 1, shares[games]) for name, games in against.items()}
    return _Results(int((shares > 0.5).sum()), window, *thinned_means(shares, window), dots)


class ResultsPanel(Panel):
    def __init__(self, model: DominationModel) -> None:
        self.model = model
        self.curves = Curves("Result of each game", "Game", "Share of points")
        super().__init__(model.workspace, "results", "Results", self.curves)
        self._results: AsyncValue[_Results] = self.async_value("")
        self.curves.left.format = percent_tick
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        run, cursor = self.model.player.run, self.model.player.cursor
        if not (played := len(run.record["games"])):
            self.curves.show_message(
                "Results appear here when the first game ends. Try a higher speed."
            )
            return
        if (results := self._results.get((played,), lambda _: _summarise(run))) is None:
            self.curves.show_message(self._results.problem or " ")
            return
        played = int(results.games[-1])
        ends = np.array([0.5, played + 0.5])
        series = [
            Series("", ends, np.array([0.5, 0.5]), theme().muted, "dots"),
            Series(f"mean of {results.window:,}", results.games, results.means, theme().text),
        ]
        for index, (name, dots) in enumerate(results.by_opponent.items()):
            style = theme().category(index), _SYMBOLS[index % len(_SYMBOLS)]
            series.append(Series(name, *dots, *style))
        title = f"Won {results.won:,} of {played:,}"
        self.curves.show_series(title, series, cursor=run.record.game_at(cursor) + 1, x=tuple(ends))

    def _visit(self, point: QPointF) -> None:
        if player := self.workspace.player:
            player.show_game(round(point.x()) - 1)
