"""Choosing one of the runs that a mean was taken over, and opening it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from qtviz.experiments.plan import RunKey
from qtviz.experiments.playing import replay
from qtviz.experiments.results import StudyResults
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.shell.pages import home_of
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import label
from qtviz.gui.workspaces.experiments.controller import StudyController
from qtviz.runs.progress import Progress
from qtviz.runs.study import Replay

_LIST_HEIGHT = 260


class RunChooser(CheckedDialog):
    """Lists one cell's finished runs by their value at a point of a curve."""

    def __init__(
        self,
        parent: QWidget,
        results: StudyResults,
        keys: list[RunKey],
        point: tuple[str, int],
        height: float | None,
        open_run: Callable[[RunKey, int], object],
    ) -> None:
        """`point` is a curve and an index into it. The run nearest to `height` is selected."""
        (name, index), cell = point, results.plan.cell(keys[0])
        curve, step = cell.spec.CURVES[name], cell.spec.X_LABEL
        x = results.outcomes[keys[0]].x
        values = [results.outcomes[key].curves[name][index] for key in keys]
        self.runs = TableView("Runs")
        self.runs.setMinimumHeight(_LIST_HEIGHT)
        title = f"{curve.label} at {step.lower()} {x[index]:,}"
        columns = [
            Column("Seed", lambda row: str(keys[row].seed), 10),
            Column(title, lambda row: curve.format(values[row]), numeric=True),
        ]
        self.runs.show_rows(len(keys), columns)
        gaps = [0 if height is None else abs(value - height) for value in values]
        self.runs.select_rows([gaps.index(min(gaps))])
        self.runs.scrollTo(self.runs.currentIndex())
        self.at = QSpinBox(minimum=1, maximum=x[-1], value=x[index])
        self.at.setAccessibleName(step)
        body = QWidget()
        form = QFormLayout(body)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(self.runs)
        form.addRow(label(step), self.at)

        def act() -> None:
            open_run(keys[next(iter(self.runs.selected_rows()), 0)], self.at.value())

        intro = f"{cell.name}. The run is played again from its seed, and added to the document."
        super().__init__(parent, "Open a run", "Open", body, act, intro)
        self.runs.doubleClicked.connect(self.accept)
        self.runs.setFocus()


class RunOpener:
    """Plays a study's run again and adds it to the document."""

    def __init__(self, parent: QWidget, app: AppModel, controller: StudyController) -> None:
        self._parent, self._app, self._controller = parent, app, controller

    def offer_runs(
        self, part: int, cell: int, curve: str = "", index: int = -1, height: float | None = None
    ) -> None:
        """Ask which of a cell's runs to open, by default at the end of its first curve."""
        if not (results := self._controller.results):
            return
        planned = results.plan.parts[part]
        keys = [RunKey(part, cell, seed) for seed in planned.seeds]
        if finished := [key for key in keys if key in results.outcomes]:
            point = curve or next(iter(planned.spec_class.CURVES)), index
            open_run = partial(self.open_run, results)
            prompts.accepted(RunChooser(self._parent, results, finished, point, height, open_run))
        else:
            self._app.status_message.emit(f"No run of {planned.cells[cell].name} has finished yet.")

    def open_run(self, results: StudyResults, key: RunKey, x: int | None = None) -> None:
        """Play a finished run again, and show it at game `x`, by default its last.

        It takes `results` because another study may have loaded while the dialog was open.
        """
        stored = results.outcomes[key]

        def work(progress: Progress) -> Replay:
            return replay(results.plan, key, stored, x or stored.x[-1], progress)

        def show(replayed: Replay) -> None:
            self._app.add(replayed.run, home_of(replayed.run))
            self._app.player(replayed.run.id).seek(replayed.cursor)

        self._app.jobs.start(f"Playing seed {key.seed} again", work, show)
