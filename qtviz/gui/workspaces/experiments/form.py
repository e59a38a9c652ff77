"""Choosing a study and its size, and following its progress."""

import shutil
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QProgressBar,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from qtviz.experiments.folder import folder_for, interrupted_study, read_plan
from qtviz.experiments.plan import MAX_SEEDS, Plan
from qtviz.experiments.planning import Scope, plan_of
from qtviz.experiments.study_file import SHIPPED, find_study, read_study
from qtviz.experiments.tables import describe_size
from qtviz.gui.model import prompts
from qtviz.gui.model.panel import Panel, PanelHost
from qtviz.gui.widgets.controls import Choice, IconButton, button, checkbox, fill, row
from qtviz.gui.widgets.text import label, literal, tip
from qtviz.gui.workspaces.experiments.controller import ChosenStudy, StudyController
from qtviz.runs.output import replacing
from qtviz.runs.progress import Progress
from qtviz.runs.study import MAX_GAMES, MAX_SEED

Entry = str | Path
"""The name or file of a study, or a folder of results."""


class Override(QSpinBox):
    """A number that replaces the study's own, unless it is left at its minimum."""

    def __init__(self, name: str, least: int, most: int, help_: str) -> None:
        super().__init__(minimum=least - 1, maximum=most)
        self.setSpecialValueText("As in the study")
        self.setValue(least - 1)
        self.setKeyboardTracking(False)
        self.setAccessibleName(name)
        self.setToolTip(tip(help_))

    @property
    def given(self) -> int | None:
        return None if self.value() == self.minimum() else self.value()


class StudyPanel(Panel):
    def __init__(self, host: PanelHost, controller: StudyController) -> None:
        self._controller = controller
        self._entries: dict[Entry, str] = {name: name for name in SHIPPED}
        self._requests = 0
        self.study = Choice("Study", self._entries, self._study_chosen)
        self.study.setSizeAdjustPolicy(
            Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.study.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.browse = IconButton("folder-open-outline", "Open a study file…", self.ask_study)
        self.size_choice = Choice("Size", {True: "Quick", False: "Full"}, self.load)
        self.seeds = Override(
            "Seeds", 1, MAX_SEEDS, "How many independent runs each condition gets"
        )
        self.first_seed = Override("First seed", 0, MAX_SEED, "The other seeds follow it")
        self.games = Override("Games", 1, MAX_GAMES, "The games in each run")
        self._overrides = self.seeds, self.first_seed, self.games
        self.options: dict[str, QCheckBox] = {}
        self.headline, self.question = label("", "title", wrap=True), label("", "muted", wrap=True)
        self.outline, self.problem = label("", "muted", wrap=True), label("", "error", wrap=True)
        self.bar, self.status = QProgressBar(textVisible=False), label(wrap=True)
        self.bar.setAccessibleName("Progress of the study")
        self.run = button("Run", self._run_or_cancel, "primary")
        self.report = button("Report", controller.open_report, help_="Open it in the browser (R)")
        self.save = IconButton("content-save-outline", "Save the report…", self.save_report)
        self._sizes, self._varied = QWidget(), QVBoxLayout()
        super().__init__(host, "study", "Study", self._lay_out())
        self.size_choice.setToolTip(
            tip("Quick is small enough to run during a lesson. Full is the study as written.")
        )
        for box in self._overrides:
            box.valueChanged.connect(lambda: self.load())

    def load(self, then: Callable[[], None] | None = None) -> None:
        """Show the study that the form describes. Its file is read again each time."""
        for box in self._overrides:
            with QSignalBlocker(box):
                box.interpretText()
        self._requests += 1
        entry, root = self.study.value, self._controller.root
        vary = {name: () for name, box in self.options.items() if box.isChecked()}
        given = self.seeds.given, self.first_seed.given, self.games.given
        scope = Scope(self.size_choice.value, *given, vary=vary)

        def choose() -> ChosenStudy:
            if isinstance(entry, Path):
                return ChosenStudy(read_plan(entry), entry)
            study = read_study(find_study(entry))
            plan = plan_of(study, scope)
            return ChosenStudy(plan, folder_for(plan, root), tuple(study.options))

        self._controller.load(choose, then)

    def load_first(self) -> None:
        """Show the default study, or one that closing the window or a crash interrupted."""

        def offer(folder: Path | None) -> None:
            if folder and self._requests == 1:  # the user has asked for nothing else
                self.show_entry(folder)

        self.load()
        root = self._controller.root
        self.workspace.app.jobs.start("", lambda _: interrupted_study(root), offer)

    def show_entry(self, entry: Entry) -> None:
        self._entries[entry] = "Results: " * isinstance(entry, Path) + Path(entry).name
        self.study.offer(self._entries)
        self.study.choose(entry)
        self._study_chosen()

    def ask_study(self) -> None:
        for path in prompts.open_paths(self, "Open a study", ["Studies (*.toml)", "All files (*)"]):
            self.show_entry(str(path))

    def start(self) -> None:
        """Run the study. One that is already finished moves on to seeds that it has not used."""
        self.load(then=self._start_loaded)

    def _start_loaded(self) -> None:
        controller = self._controller
        if controller.chosen is None or controller.report is None:
            controller.start()
            return
        unused = max(seed for part in controller.chosen.plan.parts for seed in part.seeds) + 1
        if isinstance(self.study.value, Path) or unused > MAX_SEED:
            message = "These results are complete. Choose a study to run."
            self.workspace.app.status_message.emit(message)
        else:
            self.first_seed.setValue(unused)
            self.start()

    def _run_or_cancel(self) -> None:
        if self._controller.running:
            self._controller.cancel()
        else:
            self.start()

    def save_report(self) -> None:
        if (report := self._controller.report) and (chosen := self._controller.chosen):

            def copy(path: Path, _: Progress) -> None:
                with replacing(path) as draft:
                    shutil.copyfile(report, draft)

            kinds = {".html": "Web page"}
            path = prompts.save_path(self, "Save the report", chosen.plan.name, kinds)
            self.workspace.app.write(path, copy)

    def refresh(self) -> None:
        controller = self._controller
        chosen, status, running = controller.chosen, controller.status, controller.running
        fixed = isinstance(self.study.value, Path)
        self.study.setEnabled(not running)
        self.browse.setEnabled(not running)
        self._sizes.setEnabled(not running)
        self._sizes.setVisible(not fixed)
        if chosen and not controller.loading:
            self._show_options(chosen.options)
        for text, shown in (
            (chosen.plan.title if chosen else "", self.headline),
            (chosen.plan.question if chosen else "", self.question),
            (_outline(chosen.plan) if chosen else "", self.outline),
            (controller.problem or controller.obstacle, self.problem),
        ):
            shown.setText(text)
            shown.setVisible(bool(text))
        done = len(status.outcomes) if status else 0
        self.bar.setRange(0, status.total if status else 1)
        self.bar.setValue(done)
        writing = running and status is not None and status.finished
        self.status.setText("Writing the report…" if writing else str(status or ""))
        self.status.setToolTip(tip(f"Kept in {chosen.folder}" if chosen else ""))
        again = "Run on new seeds" if controller.report else "Resume" if done else "Run"
        self.run.setText("Cancel" if running else again)
        self.run.setVisible(running or not (fixed and (controller.report or controller.obstacle)))
        for each in (self.report, self.save):
            each.setEnabled(controller.report is not None)

    def _study_chosen(self) -> None:
        self._show_options(())
        for box in self._overrides:
            with QSignalBlocker(box):
                box.setValue(box.minimum())
        self.load()

    def _show_options(self, names: tuple[str, ...]) -> None:
        if names == tuple(self.options):
            return
        for box in self.options.values():
            box.hide()
            box.deleteLater()
        self.options = {}
        for name in names:
            caption = f"Vary the {name.rpartition('.')[2]}".replace("_", " ")
            self.options[name] = checkbox(literal(caption), self.load)
            self._varied.addWidget(self.options[name])

    def _lay_out(self) -> QWidget:
        form = QFormLayout(self._sizes)
        form.setContentsMargins(0, 4, 0, 4)
        for editor in (self.size_choice, *self._overrides):
            form.addRow(label(editor.accessibleName()), editor)
        form.addRow(self._varied)
        upper = QWidget()
        upper.setObjectName("panelBody")
        texts = self.problem, self.headline, self.question, self._sizes, self.outline
        fill(QVBoxLayout(upper), row(self.study, self.browse), *texts, None, margins=(8, 2, 8, 2))
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(upper)
        buttons = row(self.run, None, self.report, self.save)
        lower = fill(QVBoxLayout(), self.status, self.bar, buttons, margins=(8, 0, 8, 6))
        whole = QWidget()
        fill(QVBoxLayout(whole), scroller, lower, stretch=scroller, margins=(0, 0, 0, 0))
        return whole


def _outline(plan: Plan) -> str:
    return "\n\n".join(part.titled(describe_size(part)) for part in plan.parts)
