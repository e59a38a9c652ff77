"""The dialogs that name the tables' environment, keep the best cases and merge near duplicates."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, TypeVar

import numpy as np
from PySide6.QtWidgets import QVBoxLayout, QWidget

from qtviz.agents.maintenance import Kept
from qtviz.gui.model import prompts
from qtviz.gui.widgets.controls import checkbox, fill
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.gui.workspaces.run_dialog import play_new, with_unused_seed
from qtviz.qcases.competence import Evaluator, NoEnvironment
from qtviz.qcases.duplicates import SIMILARITY, stand_ins
from qtviz.qcases.hooks import games_that_recognise
from qtviz.qcases.score_matrix import ScoreMatrix
from qtviz.qcases.testbed import Environment
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, stage
from qtviz.runs.rows import Ints
from qtviz.runs.run import Run
from qtviz.runs.settings import Settings, setting
from qtviz.session.cases import with_case_notes, with_environment
from qtviz.session.compiling import COMPILER

S = TypeVar("S", bound=Settings)


class _Keeping(Settings):
    count: Annotated[int, setting("Keep", "How many cases to keep.", ge=1, le=100_000)] = 12


class _Merging(Settings):
    similarity: Annotated[
        float, setting("Similarity", "1 merges only exact duplicates.", ge=0.5, le=1)
    ] = SIMILARITY


class Maintenance:
    """Each action applies to the case base on screen."""

    def __init__(self, explorer: Explorer) -> None:
        self._workspace, self._app, self._explorer = explorer.workspace, explorer.app, explorer

    @property
    def named(self) -> Environment | None:
        """The environment that the user has named for the imported tables on screen."""
        return self._app.contents.notes.environments.get(self._workspace.source_id)

    def ask_environment(self) -> None:
        from qtviz.gym.arguments import import_typed_module

        run_id, known = self._run.id, games_that_recognise(self._explorer.labels)
        usual = Environment(env="domination" if "domination" in known else "FrozenLake-v1")

        def apply(named: Environment) -> None:
            # A name that came with the file has not been typed.
            if self.named is None or named.env != self.named.env:
                import_typed_module(named.env)
            self._app.edit("name the environment", lambda now: with_environment(now, run_id, named))
            self._explorer.panel_requested.emit("competence")  # new names can change the layout

        intro = (
            "Where these Q-tables play, so that they can be scored. It is saved with the document."
        )
        self._ask("Name the environment", "Apply", self.named or usual, apply, intro)

    def ask_keep(self, effort: int = 1) -> None:
        """`effort` multiplies the usual number of games."""
        run, named, on_screen = self._run, self.named, self._explorer.base_reader()

        def work(count: int, progress: Progress) -> Kept:
            try:
                evaluator = Evaluator(run, named)
            except NoEnvironment as error:
                raise SettingError(f"{error} Name it first, from the Workspace menu.") from None
            COMPILER.wait_for(evaluator.testbed.run.game, progress)
            games, first = effort * evaluator.testbed.games, stage(progress, 0, 0.5)
            matrix = ScoreMatrix.of(evaluator, on_screen(), 0, games, first)
            return Kept.of(matrix, count, stage(progress, 0.5, 1))

        def choose(asked: _Keeping) -> None:
            job = partial(work, asked.count)
            self._app.jobs.start("Choosing the cases", job, self._offer)

        intro = (
            "Every case plays every situation. The few that together do best are then selected, "
            "and you can start a run from them or delete the others."
        )
        self._ask("Keep the few best cases", "Choose", _Keeping(), choose, intro)

    def ask_merge(self) -> None:
        run_id, on_screen = self._run.id, self._explorer.base_reader()

        def work(similarity: float, progress: Progress) -> Ints:
            base = on_screen()
            return np.delete(base.ids, stand_ins(base, similarity, progress))

        def merge(asked: _Merging) -> None:
            done = partial(self._delete, run_id, "near duplicate")
            self._app.jobs.start("Merging near duplicates", partial(work, asked.similarity), done)

        intro = (
            "A case is deleted if a newer one has features that are at least this similar, and the "
            "same best actions in this share of the states."
        )
        self._ask("Merge near duplicates", "Merge", _Merging(), merge, intro)

    @property
    def _run(self) -> Run[Any]:
        assert self._workspace.player is not None
        return self._workspace.player.run

    def _ask(self, title: str, verb: str, given: S, use: Callable[[S], None], intro: str) -> None:
        form = SettingsForm(given)
        prompts.accepted(
            CheckedDialog(self._workspace, title, verb, form, lambda: use(form.settings()), intro)
        )

    def _offer(self, kept: Kept) -> None:
        evaluator, ids = kept.matrix.evaluator, kept.base.ids
        if evaluator.run.id != self._workspace.source_id:
            self._app.status_message.emit(f"{evaluator.run.name}: {kept.sentence}")
            return
        self._explorer.pick(ids)
        run = kept.run(seed=with_unused_seed(self._app, evaluator.testbed.run.settings).seed)
        start = checkbox("Start a run from them, with storing off", lambda: None, checked=bool(run))
        start.setEnabled(bool(run))
        delete, body = checkbox("Delete the other cases", lambda: None, checked=not run), QWidget()
        fill(QVBoxLayout(body), start, delete, None)

        def apply() -> None:
            if delete.isChecked():
                self._delete(
                    evaluator.run.id, "other case", np.setdiff1d(kept.matrix.base.ids, ids)
                )
            if run and start.isChecked():
                name = f"{run.name}, from {counted(len(ids), 'kept case')}"
                play_new(self._app, replace(run, name=name), run.game)

        title = "The kept cases"
        prompts.accepted(CheckedDialog(self._workspace, title, "Apply", body, apply, kept.sentence))

    def _delete(self, run_id: str, noun: str, ids: Ints) -> None:
        what = counted(len(ids), noun)
        if len(ids):
            edit = partial(with_case_notes, run_id=run_id, ids=ids.tolist(), deleted=True)
            self._app.edit(f"delete {what}", edit)
        undo = f"Deleted {what}. {key_name('Ctrl+Z')} undoes it."
        self._app.status_message.emit(undo if len(ids) else f"There is no {noun} to delete.")
