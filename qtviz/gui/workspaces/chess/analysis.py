"""The Analysis panel: an engine's best lines for the position, and the game's mistakes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

import chess

from qtviz.chess.lines import Line, Place
from qtviz.chess.pgn.editing import GameEditor
from qtviz.chess.pgn.game import ImportedGame
from qtviz.chess.winning_chances import Severity, chances_lost, marked_mistakes, winning_chances
from qtviz.gui.model.jobs import Job
from qtviz.gui.widgets.controls import Choice, IconButton, button, checkbox
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.squares import Arrow
from qtviz.gui.widgets.text import Explanation, coloured, hint, link, markup_table
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.engine_choice import required_engine
from qtviz.gui.workspaces.chess.live_analysis import LiveAnalysis
from qtviz.gui.workspaces.chess.marks import mistake_colour, score_text, source_marks
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Advice, Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel
from qtviz.runs.errors import QtvizError, SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress

if TYPE_CHECKING:
    from qtviz.chess.analysis import Evaluation
    from qtviz.chess.mistakes import JudgedMove

_SHOWN_PLIES = 6
_MOST_LISTED = 100


class AnalysisPanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.text = Explanation("Analysis")
        self.running = checkbox("Engine", self.restart)
        self.line_count = Choice(
            "Best lines", {n: counted(n, "line") for n in (1, 2, 3, 5)}, self.follow
        )
        self.search_depth = Choice(
            "Depth", {n: f"depth {n}" for n in (12, 18, 24, 30)}, self.follow
        )
        self.line_count.choose(3)
        self.search_depth.choose(18)
        self._live: LiveAnalysis | None = None
        self._problem, self._document, self._source = "", model.app.document, ""
        self._whole_game: Job | None = None
        self._listed: tuple[Place, Sequence[Evaluation]] | None = None
        tools = [
            button("Find mistakes", self.analyse_game, help_="Analyse the whole game (B)"),
            self.line_count,
            self.search_depth,
        ]
        corner = [
            self.running,
            IconButton("skip-next", "Next mistake (J)", self.next_mistake, size=14),
        ]
        super().__init__(model, "analysis", "Analysis", self.text, tools=tools, corner=corner)
        self.text.followed.connect(self._follow_link)
        self.visibilityChanged.connect(self._stop_if_closed)

    def toggle(self) -> None:
        if not self.running.isChecked():
            self.bring_forward()
        self.running.toggle()

    def restart(self) -> None:
        """Start afresh with the preferred engine, if the box is ticked."""
        if self._live:
            self._live.close()
        self._live, self._problem = None, ""
        self.model.show_advice(None)
        if self.running.isChecked():
            try:
                self._live = LiveAnalysis(self.model.app.jobs, required_engine(), self._fail)
            except QtvizError as error:
                self._fail(error)
            else:
                self._live.changed.connect(self._show_lines)
                self.follow()
        self.invalidate()

    def stop(self) -> None:
        self._cancel_whole_game()
        self.running.setChecked(False)

    def _cancel_whole_game(self) -> None:
        if self._whole_game:
            self._whole_game.cancelled = True
        self._whole_game = None

    def follow(self) -> None:
        """Keep up with the board. The workspace calls this even while the panel is behind a tab."""
        document, source = self.model.app.document, self.workspace.source_id
        if source != self._source:
            self._cancel_whole_game()
        closed = document is not self._document or not source
        self._document, self._source = document, source
        if closed:
            self.stop()
        if self._live and (place := self.model.exploration.shown):
            self._live.follow(place, self.search_depth.value, self.line_count.value)

    def analyse_game(self) -> None:
        from qtviz.chess.analysis import AnalysisSettings, EnginePool
        from qtviz.chess.annotate import add_verdicts
        from qtviz.chess.mistakes import judge_games

        try:
            if not (line := self._game) or not line.moves:
                raise SettingError("There are no moves to analyse yet.")
            if self._whole_game in self.model.app.jobs.running:
                raise SettingError("A game is still being analysed. Wait, or press Esc to stop it.")
            settings = AnalysisSettings(engine=required_engine())
        except SettingError as error:
            self.model.app.failed.emit(error)
            return
        game = ImportedGame(1, {}, line.start.copy(), list(line.moves), result=line.result)

        def analyse(progress: Progress) -> list[JudgedMove]:
            with EnginePool(settings) as engines:
                return next(judge_games(engines, [game], progress))

        def add(editor: GameEditor, verdicts: list[JudgedMove]) -> None:
            if editor.line.moves[: len(game.moves)] != game.moves:
                raise SettingError("The game's moves changed during the analysis. Try it again.")
            add_verdicts(editor, verdicts)

        def done(verdicts: list[JudgedMove]) -> None:
            notes = self.model.notes
            if not notes.try_edit("add analysis", Place(line, 0), lambda e: add(e, verdicts)):
                return
            found, name = sum(bool(each.severity) for each in verdicts), f"game {line.number + 1:,}"
            self.model.app.status_message.emit(
                f"The engine marks {counted(found, 'move')} in {name}. J goes to the next."
                if found
                else f"The engine finds no mistake in {name}."
            )

        self.bring_forward()
        self._whole_game = self.model.app.jobs.start("Analysing the game", analyse, done)

    def next_mistake(self, direction: int = 1) -> None:
        """After the last comes the first again."""
        if (place := self.model.exploration.shown) is None:
            return
        line, now = place.anchor
        if plies := list(marked_mistakes(line))[::direction]:
            self._visit(next((ply for ply in plies if (ply - now) * direction > 0), plies[0]))
        else:
            self.model.app.status_message.emit("No mistake is marked. B looks for them.")

    def show_moment(self, moment: Moment) -> None:
        place = self.model.exploration.shown or moment.place
        for box in (self.line_count, self.search_depth):  # They do not apply to Find mistakes.
            box.setVisible(self._live is not None)
        self._listed = place, self._live.lines if self._live else ()
        self.text.explain(self._best_lines(*self._listed) + _mistakes(place.anchor))

    @property
    def _game(self) -> Line | None:
        return place.anchor.line if (place := self.model.exploration.shown) else None

    def _stop_if_closed(self) -> None:
        if self.isHidden():
            self.stop()

    def _fail(self, error: BaseException) -> None:
        self.running.setChecked(False)
        self._problem = str(error)
        if not (self.in_front and isinstance(error, QtvizError)):
            self.model.app.jobs.report(error)

    def _show_lines(self) -> None:
        self.invalidate()
        if self._live and (lines := self._live.lines) and (place := self.model.exploration.shown):
            best, board = lines[0].score, place.board
            arrows = list(_arrows(board, lines))
            share = winning_chances(best) / 100
            self.model.show_advice(Advice(board, arrows, share, score_text(best)))

    def _best_lines(self, place: Place, lines: Sequence[Evaluation]) -> str:
        if self._problem:
            return f"<p>{coloured(self._problem, theme().error)}</p>"
        if (live := self._live) is None:
            keys = key_name("Shift+E")
            return f"<p>{hint(f'Tick Engine ({keys}) to see its best lines.')}</p>"
        board, about = place.board, live.name or "Starting the engine"
        if lines and board.is_game_over():
            return f"<p><b>{score_text(lines[0].score)}</b> The game is over.</p>"
        about += f", depth {lines[0].depth}" if lines else ""
        about += "…" * live.searching
        if 0 < live.most_lines < self.line_count.value:
            about += f". It gives only {counted(live.most_lines, 'line')} (MultiPV)."
        rows = (
            f"<tr><td align='right'><b>{score_text(each.score)}</b></td>"
            f"<td class='beside'>{' '.join(_move_links(board, each.moves, rank))}</td></tr>"
            for rank, each in enumerate(lines)
        )
        return f"<p>{coloured(about, theme().muted)}</p><table>{''.join(rows)}</table>"

    def _visit(self, ply: int) -> None:
        if line := self._game:
            self.model.visit(line, ply)

    def _follow_link(self, target: str) -> None:
        """A mistake's target is its ply. A line's is its rank, and how many plies to play."""
        first, *plies = map(int, target.split("/"))
        if not plies:
            self._visit(first)
        elif self._listed and self._listed[0] == self.model.exploration.shown:
            self.model.notes.play(*self._listed[1][first].moves[: plies[0]])


def _arrows(board: chess.Board, lines: Sequence[Evaluation]) -> Iterator[Arrow]:
    """A move's arrow is the thinner, the more it loses against the best."""
    for rank, each in enumerate(lines):
        if each.moves:
            loss, score = (
                chances_lost(board.turn, lines[0].score, each.score),
                score_text(each.score),
            )
            weight = max(0.0, 0.55 - loss / 30) if rank else 0.9
            text = f"{board.san(each.moves[0])}: the engine gives {score}"
            yield Arrow(each.moves[0], theme().accent, text, weight, not rank, score)


def _move_links(board: chess.Board, moves: Sequence[chess.Move], rank: int) -> Iterator[str]:
    line = Line(board, list(moves[:_SHOWN_PLIES]))
    for ply in range(1, len(line.moves) + 1):
        numbered = ply == 1 or (line.offset + ply) % 2
        text = line.label(ply) if numbered else line.san(ply)
        yield link(text.replace(" ", "\N{NO-BREAK SPACE}"), f"{rank}/{ply}")


def _mistakes(place: Place) -> str:
    """Read from the game's glyphs and evaluations, so a file that has them needs no engine."""
    line, marked = place.line, marked_mistakes(place.line)
    if not marked:
        analysed = line.moves and line.note(1).evaluation is not None
        return "<h4>Mistakes</h4><p>None is marked in this game.</p>" if analysed else ""

    def by_white(ply: int) -> bool:
        return bool((line.offset + ply) % 2)

    def counts(color: chess.Color) -> list[str]:
        own = [severity for ply, severity in marked.items() if by_white(ply) == color]
        return [escape(line.names[color]), *(str(own.count(each)) for each in Severity)]

    def row(ply: int) -> list[str]:
        severity, before, after = marked[ply], line.note(ply - 1), line.note(ply)
        move = link(line.label(ply), str(ply)) + coloured(severity.glyph, mistake_colour(severity))
        scores = [score_text(each.evaluation) for each in (before, after) if each.evaluation]
        cells = [f"<b>{move}</b>" if ply == place.ply else move, " → ".join(scores)]
        if line.sources:
            key = source_marks()[line.sources[ply - 1]].key
            cells.append(coloured(key.text, key.colour))
        return cells

    glyphs = (coloured(each.glyph, mistake_colour(each), bold=True) for each in Severity)
    evaluated = any(line.note(ply).evaluation for ply in marked)
    header = ["Move", "Evaluation" * evaluated, *["Source"] * bool(line.sources)]
    return markup_table(["Mistakes", *glyphs], map(counts, chess.COLORS)) + markup_table(
        header, map(row, list(marked)[:_MOST_LISTED])
    )
