"""The whole match: case use in every game, the curves, and the winning lines."""

from bisect import bisect_left, bisect_right
from typing import Any, NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF

from qtviz.chess.encoding import color_of
from qtviz.chess.lines import spell_result
from qtviz.chess.played import ChessRun, learner_side, outcome_of
from qtviz.chess.schema import Side, Source
from qtviz.chess.summary import (
    WinningLine,
    first_win_streak,
    move_sources,
    summarise,
    winning_lines,
)
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.widgets.axes import percent_tick
from qtviz.gui.widgets.curves import Curves, Series
from qtviz.gui.widgets.strips import GameStrips, StackedStrips
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.branches import smoothing
from qtviz.gui.workspaces.chess.marks import source_marks
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import NO_MATCH, ChessPanel
from qtviz.runs.estimates import trailing_mean

_STACKED_GAMES = 500
_STACKED_MOVES = 60
_MIN_SMOOTHING = 10
_WIDE = 420
_NO_GAME_OVER = "This appears when the first game ends."
_NO_LINE = (
    "No winning line yet. A won game becomes one when it has been played move for move three times."
)


def learner_scores(run: ChessRun) -> NDArray[Any]:
    scores: NDArray[Any] = run.record["games"].column("score") / 2
    return scores if learner_side(run.settings) == Side.PLAYER else 1 - scores


def _games_text(first: int, last: int) -> str:
    return f"games {first:,} to {last:,}" if last > first else f"game {last:,}"


class CaseUsePanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.strips = StackedStrips("Case use in every game")
        super().__init__(model, "case-use", "Case use", self.strips)
        self._sources: AsyncValue[tuple[int, NDArray[np.uint8]]] = self.async_value(
            "Reading the games"
        )
        self.strips.chosen.connect(self._visit)

    def show_moment(self, moment: Moment) -> None:
        run, side, game = moment.run, moment.side, moment.line.number
        if run is None or not run.steps:
            self.strips.show_message("This appears with the first move." if run else NO_MATCH)
            return
        stop, half = run.record.game_at(run.steps) + 1, _STACKED_GAMES // 2
        first = max(0, min((game - half // 2) // half * half, stop - _STACKED_GAMES))
        games = range(first, min(stop, first + _STACKED_GAMES))
        found = self._sources.get(
            (first, run.record.game_span(games[-1]).stop),
            lambda _: (first, move_sources(run, games, side)[:, :_STACKED_MOVES]),
            about=side,
        )
        if found is None:
            self.strips.show_message(self._sources.message)
            return
        first, sources = found

        def detail(game: int, move: int) -> str:
            result, ending = outcome_of(run, game)
            lines = [f"Game {game + 1:,}" + (f": {spell_result(result)}, {ending}" * bool(ending))]
            if move < sources.shape[1] and (source := sources[game - first, move]):
                lines.append(f"Move {move + 1}: {Source(source).label}")
            return "\n".join(lines)

        keys = {source: mark.key._replace(shape="box") for source, mark in source_marks().items()}
        keys[Source.SEARCH] = keys[Source.SEARCH]._replace(colour=theme().border)
        colours = [keys[s].colour if s in keys else theme().panel for s in Source]
        counts = np.bincount(sources.ravel(), minlength=len(Source))
        share = counts[[Source.CASE, Source.NEAR_CASE]].sum() / max(counts[1:].sum(), 1)
        clipped = f"first {_STACKED_MOVES} " * (sources.shape[1] == _STACKED_MOVES)
        meant = _games_text(first + 1, first + len(sources))
        self.strips.show_stack(
            f"Cases gave {share:.0%} of {moment.learner}'s {clipped}moves in {meant}",
            [key for source, key in keys.items() if counts[source]],
            GameStrips(first, color_of(side, first), sources, colours, detail),
            game,
        )

    def _visit(self, game: int, move: int) -> None:
        if (player := self.model.player) and (moment := self.model.moment):
            player.show_game(game, 2 * move + (2 if color_of(moment.side, game) else 3))


class _Trend(NamedTuple):
    window: int
    games: NDArray[Any]
    score: NDArray[Any]
    case_use: NDArray[Any]
    streak_start: int | None


def _trend(run: ChessRun, side: Side) -> _Trend:
    summary = summarise(run, side=side)
    window = max(_MIN_SMOOTHING, smoothing(len(summary)))
    moves = trailing_mean(summary.moves, window)
    return _Trend(
        window,
        np.arange(1, len(summary) + 1),
        trailing_mean(summary.score, window),
        trailing_mean(summary.case_moves, window) / np.where(moves, moves, 1),
        first_win_streak(summary),
    )


class CurvesPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.curves = Curves("Score and case use", "Game", "Share")
        super().__init__(model, "match-curves", "Curves", self.curves)
        self._trend: AsyncValue[_Trend] = self.async_value("Averaging the results")
        self.curves.left.format = percent_tick
        self.curves.clicked.connect(self._visit)

    def show_moment(self, moment: Moment) -> None:
        run, side = moment.run, moment.side
        if run is None or not (games := len(run.record["games"])):
            self.curves.show_message(_NO_GAME_OVER if run else NO_MATCH)
            return
        trend = self._trend.get((games,), lambda _: _trend(run, side), about=side)
        if trend is None:
            self.curves.show_message(self._trend.message)
            return
        self.curves.left.title = f"Mean of {trend.window:,} games"
        ends, colours = np.array([0.5, len(trend.games) + 0.5]), theme()
        series = [
            Series("", ends, np.array([0.5, 0.5]), colours.muted, "dots"),
            Series("score", trend.games, trend.score, colours.ours),
        ]
        if trend.case_use.any():
            series.append(
                Series("case use", trend.games, trend.case_use, colours.finding, "dashes")
            )
        if trend.streak_start is not None:
            at = slice(trend.streak_start, trend.streak_start + 1)
            x, y = trend.games[at], trend.score[at]
            series.append(Series("first of ten straight wins", x, y, colours.text, "up"))
        last = min(moment.line.number + 1, len(trend.games))
        meant = _games_text(max(1, last - trend.window + 1), last)
        self.curves.show_series(
            f"{moment.learner} scored {trend.score[last - 1]:.0%} in {meant}",
            series,
            cursor=min(moment.line.number + 1, ends[1]),
            x=tuple(ends),
            y=(0, 1),
        )

    def _visit(self, point: QPointF) -> None:
        if player := self.model.player:
            player.show_game(round(point.x()) - 1)


def _has(line: WinningLine, game: int) -> bool:
    return bisect_left(line.games, game) < bisect_right(line.games, game)


class LinesPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.list = TableView("Winning lines")
        super().__init__(model, "winning-lines", "Winning lines", self.list)
        self._found: AsyncValue[list[WinningLine]] = self.async_value("Finding the winning lines")
        self.lines: list[WinningLine] = []
        self.list.on_row_picked(self._visit)
        self.list.clicked.connect(lambda index: self._visit(index.row()))

    def show_moment(self, moment: Moment) -> None:
        run, side, found, over = moment.run, moment.side, None, 0
        self.list.message = NO_MATCH
        if run:
            games = run.record["games"]
            over = games.count_before(moment.cursor)
            found = self._found.get(
                (len(games),), lambda _: winning_lines(run, None, side), about=side
            )
            self.list.message = self._found.message if found is None else _NO_LINE
        self.lines = lines = found or []

        def times(row: int) -> str:
            return f"{bisect_left(lines[row].games, over):,} of {len(lines[row].games):,}"

        def colour(row: int) -> str:
            return theme().accent if lines[row].found < over else theme().muted

        columns = [
            Column(
                "Found in game",
                lambda row: f"{lines[row].found + 1:,}",
                6,
                numeric=True,
                colour=colour,
            ),
            Column("As", lambda row: chess.COLOR_NAMES[lines[row].color].title(), 5),
            Column("Moves", lambda row: str(lines[row].moves), 4, numeric=True),
            Column("Won so far", times, numeric=True),
            Column("Last in", lambda row: f"{lines[row].games[-1] + 1:,}", 7, numeric=True),
        ]
        self.list.show_rows(len(lines), columns if self.unscaled_width >= _WIDE else columns[:-1])
        game = moment.line.number
        self.list.select_rows(row for row, line in enumerate(lines) if _has(line, game))

    def _visit(self, row: int) -> None:
        self.visit_game(self.lines[row].found)
