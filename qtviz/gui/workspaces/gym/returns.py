"""The return of each episode, with the contexts as bands and the learner's events marked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF

from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.axes import rounded_outwards
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.curves import Curves, Series, Stretch
from qtviz.gui.widgets.events import event_style
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.branches import smoothing
from qtviz.gui.workspaces.gym.model import GymModel, context_colour, has_cases
from qtviz.gym.episodes import episodes_of
from qtviz.gym.game import GYM
from qtviz.gym.schema import Event, GymRun, context_names, scenario_of
from qtviz.runs.estimates import trailing_mean

_MARKED = {Event.STORE: "stored", Event.RETRIEVAL: "retrieved", Event.TILE_MOVED: "tile moved"}
_SPANS = {0: "Whole run", 1000: "1,000 episodes", 200: "200 episodes"}
_LEAST_EPISODES, _MAX_POINTS, _MAX_TURNS = 50, 3000, 400
_LANE = 0.07
"""The height of each row of marks, as a share of the returns' range."""


class _Chart(NamedTuple):
    """Episodes are counted from 1."""

    span: range
    episodes: NDArray[Any]
    """No more than a chart has room for, evenly spaced."""
    returns: NDArray[Any]
    means: NDArray[Any]
    window: int
    extremes: tuple[float, float]
    turns: list[tuple[int, int, int]]
    """Each one's context, first episode and last; none if there are too many to draw."""
    events: dict[Event, NDArray[Any]]


def _chart(run: GymRun, span: range) -> _Chart:
    episodes = episodes_of(run)
    shown = slice(span.start, span.stop)
    returns, contexts = episodes.returns[shown], episodes.contexts[shown]
    window = max(smoothing(len(span)) // 4, 5 if len(span) <= 200 else 10)
    kept = np.linspace(0, len(returns) - 1, min(len(returns), _MAX_POINTS)).round().astype(int)
    means = trailing_mean(episodes.returns, window)[shown]
    firsts = np.flatnonzero(np.diff(contexts, prepend=-1))
    turns = np.column_stack(
        [
            contexts[firsts],
            firsts + span.start + 1,
            np.append(firsts[1:], len(returns)) + span.start,
        ]
    )
    events = run.record["events"].read()
    at = episodes.containing(events["step"])
    inside = (span.start <= at) & (at < span.stop)
    return _Chart(
        span,
        kept + span.start + 1,
        returns[kept],
        means[kept],
        window,
        (returns.min(), returns.max()),
        list(map(tuple, turns.tolist())) if len(turns) <= _MAX_TURNS else [],
        {event: at[inside & (events["kind"] == event)] + 1 for event in _MARKED},
    )


class ReturnsPanel(Panel):
    def __init__(self, model: GymModel) -> None:
        self.model = model
        self.curves = Curves("Return of each episode", "Episode", "Return")
        self.span = Choice("How many episodes to show", _SPANS, self.invalidate)
        super().__init__(model.workspace, "returns", "Returns", self.curves, corner=[self.span])
        self._chart: AsyncValue[_Chart] = self.async_value("")
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        run, cursor = self.model.player.run, self.model.player.cursor
        if not (played := len(run.record["games"])):
            self.curves.show_message("Returns appear here when the first episode ends.")
            return
        episode = run.record.game_at(cursor)
        span = self._span(played, min(episode, played - 1))
        inputs = span, min(played, span.stop), len(run.record["events"])
        if (chart := self._chart.get(inputs, lambda _: _chart(run, span))) is None:
            self.curves.show_message(self._chart.problem or " ")
            return
        colours, names = theme(), context_names(run)
        ends = chart.span.start + 0.5, chart.span.stop + 0.5
        par = scenario_of(run).par if has_cases(run) else None
        pars = [] if par is None else [par]
        low, high = rounded_outwards(min(*chart.extremes, *pars), max(*chart.extremes, *pars), 20)
        series = [
            Series("episode", chart.episodes, chart.returns, colours.muted, "specks"),
            *(
                Series("par", np.array(ends), np.full(2, p), colours.text, "dots", width=1)
                for p in pars
            ),
            Series(f"mean of {chart.window:,}", chart.episodes, chart.means, colours.ours),
        ]
        lanes = [Event.STORE, Event.RETRIEVAL] * has_cases(run)
        lanes += [e for e in _MARKED if e not in lanes and len(chart.events[e])]
        top = high + len(lanes) * _LANE * (high - low)
        for lane, event in enumerate(lanes, start=1):
            at, height = chart.events[event], high + lane * _LANE * (high - low)
            style = event_style(GYM.events[event])
            series.append(
                Series(_MARKED[event], at, np.full(len(at), height), *style, valued=False)
            )
        stretches = [
            Stretch(names[context], context_colour(run, context), first - 0.5, last + 0.5)
            for context, first, last in (chart.turns if len(names) > 1 else ())
        ]
        title = "Return by episode"
        if len(names) > 1 and not stretches:
            title += "; show fewer to see the contexts"
        self.curves.show_series(
            title, series, cursor=episode + 1, x=ends, y=(low, top), stretches=stretches
        )

    def _span(self, played: int, episode: int) -> range:
        """The page with the cursor or, for the whole run, room that doubles when it is full."""
        if size := self.span.value:
            return range(first := episode // size * size, first + size)
        player = self.model.player
        if player.finished:
            return range(played)
        room = _LEAST_EPISODES << (played // _LEAST_EPISODES).bit_length()
        return range(min(room, player.run.settings_at(player.run.steps).games))

    def _visit(self, point: QPointF) -> None:
        """Go to the end of that episode, where its whole trail and any retrieval show."""
        if player := self.workspace.player:
            player.show_game(round(point.x()) - 1, player.run.steps)
