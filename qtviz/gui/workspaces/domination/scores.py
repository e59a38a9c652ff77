"""Who leads within the last few games, and the result of every game."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF

from qtviz.agents.plugins import agent_name
from qtviz.domination.game import DOMINATION
from qtviz.domination.lead import Play, aligned_play, play_of, turns_of, without_retrieval
from qtviz.domination.schema import DominationRun, Event
from qtviz.domination.scores import game_results, shares_by_round
from qtviz.domination.teams import describe_team
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.axes import percent_tick, rounded_outwards
from qtviz.gui.widgets.controls import Choice, checkbox
from qtviz.gui.widgets.curves import Curves, Series, Stretch
from qtviz.gui.widgets.events import event_style
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.text import tip
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.branches import charted_games, smoothing
from qtviz.gui.workspaces.domination.model import DominationModel, display_name, situation_colour
from qtviz.runs.formatting import number
from qtviz.runs.rows import Array, Floats

_MARKED = {Event.STORE: "stored", Event.RETRIEVAL: "retrieved"}
_MEASURES = {"lead": "Lead", "rate": "Scoring rate"}
_SPANS = {1: "1 game", 3: "3 games", 6: "6 games", 12: "12 games"}
_RATE_DECISIONS = 20
_SYMBOLS: tuple[Shape, ...] = ("circle", "box", "diamond", "up", "down", "ring")
_MAX_DOTS, _MAX_TURNS = 300, 200


class ScorePanel(Panel):
    """Its x is the cursor."""

    depends_on_size = True

    def __init__(self, model: DominationModel) -> None:
        self.model = model
        self.curves = Curves("Score", "Decision", "Lead")
        self.curves.names_stretches = True
        self.measure = Choice("What the curve shows", _MEASURES, self.invalidate)
        self.games = Choice("How many games to show", _SPANS, self.invalidate)
        self.games.choose(3)
        self.ghost = checkbox("Without retrieval", self.invalidate)
        self.ghost.setToolTip(
            tip("Also draw the same run, from the same seed, with retrieving off.")
        )
        corner = [self.ghost, self.measure, self.games]
        super().__init__(model.workspace, "score", "Score", self.curves, corner=corner)
        self._ghost: AsyncValue[DominationRun] = self.async_value(
            "Playing the run without retrieval", kernels="domination"
        )
        self.curves.clicked.connect(self._visit)

    def refresh(self) -> None:
        run, cursor = self.model.player.run, self.model.player.cursor
        self.ghost.setVisible(can_replay := _has_ghost(run))
        if not run.steps:
            self.curves.show_message("The learner's lead over its opponent is drawn here.")
            return
        game, size, colours = run.record.game_at(cursor), self.games.value, theme()
        first = game // size * size
        play = play_of(run, range(first, first + size))
        rate = self.measure.value == "rate"
        label = "gain per decision" if rate else "lead"
        plays: dict[str, tuple[Play, str, Shape]] = {label: (play, colours.text, "line")}
        if run.fork and (parent := self.workspace.app.contents.runs.get(run.fork.parent)):
            plays["original run"] = aligned_play(run, play, parent), colours.muted, "dots"
        ghosted = can_replay and self.ghost.isChecked()
        if ghosted and (ghost := self._ghost_of(run, play)):
            plays["without retrieval"] = aligned_play(run, play, ghost), colours.muted, "dashes"
        x = play.steps["step"] + 1
        heights = {n: p.rates(_RATE_DECISIONS) if rate else p.leads for n, (p, *_) in plays.items()}
        series = [
            Series(name, x[part], heights[name][part], colour, shape, fill=fill, width=1.5)
            for name, (_, colour, shape) in plays.items()
            for fill in [(colours.ours, colours.theirs) if name == label else None]
            for part in ([slice(None)] if rate else play.games)
        ]
        known = np.nan_to_num(np.concatenate(list(heights.values())))
        least = 0.5 if rate else run.settings.score_limit / 10
        low, high = rounded_outwards(known.min(initial=-least), known.max(initial=least), 20)
        lane = (
            (high - low) * 20 * colours.scale / max(self.curves.height() - 130 * colours.scale, 60)
        )
        upright = np.array([low - lane, high])
        for part in [] if rate else play.games[1:]:
            start = np.full(2, x[part.start] - 0.5)
            series.append(Series("new game", start, upright, colours.muted, width=1, valued=False))
        events = run.record["events"].between(int(x[0]) - 1, int(x[-1]))
        for event, name in _MARKED.items():
            if len(at := events["step"][events["kind"] == event] + 1):
                style = event_style(DOMINATION.events[event])
                series.append(
                    Series(name, at, np.full(len(at), low - lane / 2), *style, valued=False)
                )
        now = min(max(cursor - int(x[0]), 0), len(x) - 1)
        title = self._title(run, game, {name: each[now] for name, each in heights.items()})
        self.curves.left.title = "Points per decision" if rate else "Lead in points"
        self.curves.show_series(
            f"{title}. {self._ghost.problem}" if ghosted and self._ghost.problem else title,
            series,
            cursor=cursor,
            x=(int(x[0]) - 1, _room(run, play)),
            y=(low - 0.8 * lane, high + 0.8 * lane),
            stretches=_stretches(run, play),
        )

    def _title(self, run: DominationRun, game: int, values: dict[str, float]) -> str:
        rate = self.measure.value == "rate"

        def standing(value: float) -> str:
            if np.isnan(value):
                return "has only just begun"
            if rate:
                return f"{'loses' if value < 0 else 'gains'} {abs(value):.2f} a decision"
            return (
                f"{'leads' if value > 0 else 'trails'} by {abs(value):,.0f}"
                if value
                else "is level"
            )

        (_, own), *others = values.items()
        agent = "your team" if run.settings.agent == "outside" else agent_name(run)
        compared = [
            f"{name}: {number(round(value, 2), signed=True)}"
            for name, value in others
            if np.isfinite(value)
        ]
        title = f"Game {game + 1:,}: {agent} {standing(own)}"
        return title + f" ({', '.join(compared)})" * bool(compared)

    def _ghost_of(self, run: DominationRun, play: Play) -> DominationRun | None:
        """Played further than is needed, so that a growing run seldom needs it played again."""
        last = play.steps[-1]
        steps, games = (1 << int(last[name]).bit_length() for name in ("step", "game"))
        return self._ghost.get(
            (steps, games, run.changes, len(run.record["inputs"])),
            lambda progress: without_retrieval(run, steps, games, progress),
        )

    def _visit(self, point: QPointF) -> None:
        if player := self.workspace.player:
            player.seek(round(point.x()))


def _has_ghost(run: DominationRun) -> bool:
    """Whether it retrieves, and can be played again with neither a person nor a user's code."""
    teams = {
        *run.settings.opponents,
        *(t for _, new in run.changes for t in new.get("opponents", ())),
    }
    retrieves = run.settings.agent == "cbretaliate" and run.settings.retrieving
    repeatable = run.version == DOMINATION.version and not run.about.get("plugins")
    return retrieves and repeatable and "outside" not in teams


def _room(run: DominationRun, play: Play) -> int:
    """The x axis's end. A game in play gets room for what a usual one needs, so it seldom moves."""
    last = play.steps[-1]
    usual = max(10, run.settings.score_limit // 4)
    return int(last["step"] + 1 + (0 if last["last"] else -(last["decision"] + 1) % usual))


def _stretches(run: DominationRun, play: Play) -> list[Stretch]:
    turns = turns_of(run, play)
    return [
        Stretch(
            display_name(situation),
            situation_colour(run, situation),
            steps.start + 0.5,
            steps.stop + 0.5,
            describe_team(opponent),
        )
        for opponent, situation, steps in (turns if len(turns) <= _MAX_TURNS else ())
    ]


class _Results(NamedTuple):
    won: int
    games: Array
    means: Floats
    by_opponent: dict[str, tuple[Array, Array]]
    """Each opponent's game numbers and shares of points, while there are few enough to draw."""


def _summarise(run: DominationRun) -> _Results:
    results = game_results(run)
    shares, charted = results.shares, charted_games(len(results))
    names = results.opponents.tolist() if len(results) <= _MAX_DOTS else []
    against = {name: np.flatnonzero(results.opponents == name) for name in dict.fromkeys(names)}
    dots = {name: (games + 1, shares[games]) for name, games in against.items()}
    means = shares_by_round(run, charted, max(6, smoothing(len(results))))
    return _Results(int((shares > 0.5).sum()), charted, means, dots)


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
            Series("mean of whole rounds", results.games, results.means, theme().text),
        ]
        for index, (name, dots) in enumerate(results.by_opponent.items()):
            style = situation_colour(run, name), _SYMBOLS[index % len(_SYMBOLS)]
            series.append(Series(display_name(name), *dots, *style))
        title = f"Won {results.won:,} of {played:,}"
        self.curves.show_series(title, series, cursor=run.record.game_at(cursor) + 1, x=tuple(ends))

    def _visit(self, point: QPointF) -> None:
        if player := self.workspace.player:
            player.show_game(round(point.x()) - 1)
