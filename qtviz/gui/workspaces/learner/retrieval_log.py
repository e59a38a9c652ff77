"""The list of a run's stores and retrievals, their confusion matrix, and their commands."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from qtviz.agents.regret import MARGIN, UNPLAYABLE
from qtviz.agents.retrieval_log import EVENTS, Confusion, RetrievalLog, retrieval_log
from qtviz.agents.schema import NONE, Outcome
from qtviz.files.exports.sheets import KINDS, write_sheet
from qtviz.gui.model import prompts
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.commands import Command
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.controls import Choice, fill
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.heatmap import Cells, Marks
from qtviz.gui.widgets.side_by_side import SideBySideHeatmap
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.learner.retrieval_model import RetrievalModel, Scored
from qtviz.qcases.wording import listed, score_text
from qtviz.runs.formatting import counted, number
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Floats, Ints
from qtviz.session.compiling import COMPILER

_KINDS = {"retrievals": "Retrievals", "poor": "Poor retrievals", "all": "Stores and retrievals"}
_ALWAYS_SHOWN = "Regret"
"""The last column that a narrow panel keeps."""


@catches_errors
class LogPanel(Panel):
    def __init__(self, model: RetrievalModel) -> None:
        self.model, self.table = model, TableView("Retrieval log")
        self.entries = Choice("Which entries", _KINDS, self.invalidate)
        self.summary, body = label("", wrap=True), QWidget()
        self.summary.setIndent(6)
        fill(QVBoxLayout(body), self.summary, self.table, stretch=self.table, margins=(0, 0, 0, 0))
        corner = [model.permission.button(), self.entries]
        super().__init__(
            model.workspace, "retrieval-log", "Log", body, corner=corner, figure=self.table
        )
        self._cursors: Ints = np.empty(0, np.int64)
        self._shown: tuple[object, ...] = ()
        self.table.on_row_picked(self._go_to)

    def refresh(self) -> None:
        log = self.model.log()
        if log is None or not len(log):
            self.table.message = self.model.no_log if log is None else self.model.why_none()
            self.summary.clear()
            self.table.show_rows(0, [])
            self._shown = ()
            return
        scored = self.model.scored(log) if len(log.retrievals) else None
        shown = log, scored, self.entries.value, self.model.no_regrets, self.table.width()
        if self._shown != shown:
            self._shown = shown
            poor = scored.poor if scored else log.retrievals[:0]
            kinds = {"retrievals": log.retrievals, "poor": poor, "all": np.arange(len(log))}
            entries = kinds[self.entries.value]
            self._cursors, self.table.message = log.steps[entries] + 1, "There are none."
            self.summary.setText(self._summary(log, scored))
            columns = self.table.fitting(self._columns(log, entries, scored), _ALWAYS_SHOWN)
            self.table.show_rows(len(entries), columns)
        latest = np.searchsorted(self._cursors, self.model.player.cursor, "right") - 1
        self.table.select_rows([int(latest)])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.invalidate()

    def _go_to(self, row: int) -> None:
        self.model.player.pause()
        self.model.player.seek(int(self._cursors[row]))

    def _summary(self, log: RetrievalLog, scored: Scored | None) -> str:
        count, revised = len(log.retrievals), int((log.reviews["outcome"] == Outcome.REVISED).sum())
        events = [counted(count, "retrieval"), counted(len(log) - count - revised, "store")]
        text = f"{listed(events + [counted(revised, 'revision')] * bool(revised))}."
        if scored is None:
            return f"{text} {self.model.no_regrets}" if count else text
        return f"{text} {scored.regrets.sentence if scored.regrets else UNPLAYABLE}"

    def _columns(self, log: RetrievalLog, entries: Ints, scored: Scored | None) -> list[Column]:
        reviews, names, regrets = log.reviews, log.names, scored.regrets if scored else None
        places = np.full(len(log), NONE)
        places[log.retrievals] = np.arange(len(log.retrievals))
        poor = np.isin(entries, scored.poor if scored else ())
        now, then = log.situations[entries], log.labels[reviews["case"][entries]]
        width = min(max((len(names[each]) for each in np.union1d(now, then)), default=1), 24)
        decimals = regrets.decimals if regrets else 1

        def regret(row: int, *, best: bool = False) -> str:
            place = places[entries[row]]
            if regrets is None or place == NONE or regrets.best_ids[place] == NONE:
                return ""
            if best:
                return str(regrets.best_ids[place])
            return score_text(regrets.regret[place], decimals, "", MARGIN * regrets.error[place])

        def lead(results: Floats, row: int) -> str:
            points, par = results[entries[row]].tolist()
            return "" if np.isnan(points) else "+" * (points > par) + number(points - par, 3)

        def similarity(row: int) -> str:
            return "" if np.isnan(value := log.similarities[entries[row]]) else f"{value:.3f}"

        def colour(labels: Ints, row: int) -> str | None:
            return theme().ink(theme().group(labels[row])) if labels[row] >= 0 else None

        def alarm(row: int) -> str | None:
            return theme().error if poor[row] else None

        game = self.model.player.game.game_name.capitalize()
        event = Column("Event", lambda row: EVENTS[reviews["outcome"][entries[row]]], 6)
        return [
            Column(game, lambda row: f"{log.games[entries[row]]:,}", 4, True),
            *[event] * (self.entries.value == "all"),
            Column("Case", lambda row: str(reviews["case"][entries[row]]), 4, True),
            Column("Situation", lambda row: names[now[row]], width, colour=partial(colour, now)),
            Column("Stored in", lambda row: names[then[row]], width, colour=partial(colour, then)),
            Column("Regret", regret, 6 + 2 * decimals, True, alarm),
            Column("Lead before", partial(lead, reviews["points"]), 6, True),
            Column("Lead after", partial(lead, log.next_windows), 6, True),
            Column("Best case", partial(regret, best=True), 4, True),
            Column("Similarity", similarity, 5, True),
        ]


class ConfusionPanel(Panel):
    def __init__(self, model: RetrievalModel) -> None:
        self.model, self.view = model, SideBySideHeatmap("Situations of retrieved cases")
        self.view.row_axis.title, self.view.column_axis.title = "Situation now", ""
        self.view.number_width = 18
        super().__init__(model.workspace, "confusion", "Confusion", self.view)
        self._found: AsyncValue[Confusion] = self.async_value("Counting the retrievals")

    def refresh(self) -> None:
        log = self.model.log()
        if log is None or not len(log.retrievals):
            self.view.show_message(self.model.no_log if log is None else self.model.why_none())
            return
        if (found := self._found.get((log,), lambda _: log.confusion())) is None:
            self.view.show_message(self._found.message)
            return
        if len(found.names) == 1:
            self.view.show_message(found.sentence)
            return
        met = np.flatnonzero(totals := found.counts.sum(axis=1))
        counts, size = (
            np.hstack([found.counts, 0 * totals[:, None], found.chance])[met],
            len(found.names),
        )
        same = [(row, at + block) for row, at in enumerate(met.tolist()) for block in (0, size + 1)]
        cells = Cells(
            "Which situation did the retrieved case describe?",
            (100 * counts / totals[met, None]).round(),
            [f"{found.names[row]} ({totals[row]:,})" for row in met],
            found.names,
            Scale("% of the row", 0, 100),
            marks=[Marks("the same", theme().text, cells=same)],
            detail=lambda row, column: f"Retrievals: {number(counts[row, column], 6)}",
        )
        self.view.show_blocks(
            cells, [("Retrieved", theme().retrieval), ("By chance", theme().muted)]
        )
        self.view.remark.set_text(found.sentence)


def retrieval_commands(model: RetrievalModel) -> list[Command]:
    def export() -> None:
        player = model.player
        run, may_play = player.run, not model.permission.must_ask(player.run)

        def write(path: Path, progress: Progress) -> None:
            log, regrets = retrieval_log(run), None
            if may_play:
                COMPILER.wait_for(model.kernels, progress)
                regrets = log.regrets(progress=progress)
            write_sheet(log.columns(regrets), path, progress)

        title = "Retrieval log"
        model.workspace.app.write(prompts.save_path(model.workspace, title, title, KINDS), write)

    def enabled() -> bool:
        return model.has_cases

    later, earlier = (partial(model.jump_to_poor, direction) for direction in (1, -1))
    return [
        Command("Export", "Retrieval log…", export, (), enabled),
        Command("Workspace", "Next poor retrieval", later, ("N",), enabled, starts_group=True),
        Command("Workspace", "Previous poor retrieval", earlier, ("Shift+N",), enabled),
    ]
