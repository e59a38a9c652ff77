"""What can be done with a case base: edit it, merge it, export it, and play with what was found."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from qtviz.files.exports.findings import EXPORTS, cases_sheet
from qtviz.files.exports.sheets import write_sheet
from qtviz.files.store.contents import CaseNote
from qtviz.gui.model import prompts
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.gui.workspaces.case_base.warm_start import WarmStartDialog
from qtviz.gui.workspaces.learner.model import play_without
from qtviz.qcases.analysis import Analysis, analyze
from qtviz.qcases.game import tables_run
from qtviz.qcases.hooks import Purpose, game_hooks, games_that_recognise
from qtviz.qcases.merge import merge_titled
from qtviz.qcases.naming import UNNAMED, named
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, stage
from qtviz.runs.registry import game_named
from qtviz.runs.run import Run
from qtviz.session.cases import case_notes, edited_base, naming_of, with_case_notes
from qtviz.session.compiling import COMPILER


class Actions:
    """Each action applies to the case base and the cut that are on screen."""

    def __init__(self, explorer: Explorer) -> None:
        self._workspace, self._app, self._explorer = explorer.workspace, explorer.app, explorer

    def playable_game(self, purpose: Purpose = "findings") -> str | None:
        """The game in which the findings can be used, if there is one."""
        clustering = self._explorer.clustering
        games = games_that_recognise(clustering.base) if clustering else ()
        for game in games:
            starter = game_hooks(game).starter
            if starter and (starter.plays_policy or purpose != "policy"):
                return game
        return None

    def ask_settings(self) -> None:
        form = SettingsForm(self._explorer.settings)

        def apply() -> None:
            self._explorer.change(**dict(form.settings()))

        prompts.accepted(CheckedDialog(self._workspace, "Analysis settings", "Apply", form, apply))

    def annotate(self, ids: Collection[int], field: str, text: str) -> None:
        verb = "name" if field == "name" else "annotate"
        self._edit(f"{verb} {counted(len(ids), 'case')}", ids, **{field: text})

    def ask_text(self, field: str) -> None:
        """Ask for the selected cases' name or note."""
        ids, notes = self._explorer.selected.cases, self._explorer.notes
        given = next((getattr(notes[id_], field) for id_ in sorted(ids) if id_ in notes), "")
        prompt = f"The {field} of {counted(len(ids), 'selected case')}:"
        if (text := prompts.text(self._workspace, field.capitalize(), prompt, given)) is not None:
            self.annotate(ids, field, text)

    def delete(self) -> None:
        if ids := self._explorer.selected.cases:
            self._edit(f"delete {counted(len(ids), 'case')}", ids, deleted=True)
            self._explorer.select(cases=frozenset())
            self._app.status_message.emit(
                f"Deleted {counted(len(ids), 'case')}. {key_name('Ctrl+Z')} undoes it."
            )

    def deleted(self) -> list[int]:
        return [id_ for id_, note in self._explorer.notes.items() if note.deleted]

    def restore(self) -> None:
        self._edit("restore the deleted cases", self.deleted(), deleted=False)

    def select_family(self) -> None:
        if clustering := self._explorer.clustering:
            family = clustering.prepared.ancestry.relatives(self._explorer.chosen(clustering))
            self._explorer.pick(clustering.base.ids[family])

    def play_without_selection(self) -> None:
        if player := self._workspace.player:
            play_without(self._app, player, self._explorer.selected.cases)

    def ask_merge(self) -> None:
        app, player, on_screen = self._app, self._workspace.player, self._explorer.base_reader()
        assert player is not None
        runs = {
            id_: run
            for id_, run in app.contents.runs.items()
            if game_named(run.game).has_qtables and id_ != player.run.id
        }
        if not runs:
            cause = (
                "There is no other case base here. Start a run, or add a file from the File menu."
            )
            app.failed.emit(SettingError(cause))
            return
        offers = {"": f"All {len(runs):,} others"} if len(runs) > 1 else {}
        choice = Choice(
            "The other case base", offers | {id_: run.name for id_, run in runs.items()}
        )

        def merge() -> None:
            contents, ours = app.contents, player.run
            others = [runs[choice.value]] if choice.value else list(runs.values())
            title = f"{ours.name} + {others[0].name if choice.value else f'{len(others)} others'}"

            def work(_: Progress) -> tuple[Run[Any], list[CaseNote | None]]:
                bases = [(ours.name, first := on_screen())]
                notes = list(map(case_notes(contents, ours.id).get, first.ids.tolist()))
                for other in others:
                    theirs, naming = case_notes(contents, other.id), naming_of(contents, other.id)
                    base = edited_base(other, theirs, naming=naming)
                    if naming == UNNAMED:  # states and actions are matched by name
                        with suppress(SettingError):
                            base = named(base, naming_of(contents, ours.id))
                    bases.append((other.name, base))
                    notes += map(theirs.get, base.ids.tolist())
                return tables_run(merge_titled(bases), title), notes

            app.jobs.start("Merging the case bases", work, lambda made: self._add_merged(*made))

        intro = (
            "The cases on screen and the final cases of the runs chosen below form a new case base."
        )
        prompts.accepted(CheckedDialog(self._workspace, "Merge", "Merge", choice, merge, intro))

    def export(self, key: str) -> None:
        export, analyse = EXPORTS[key], self._analyser()
        notes = {id_: note.note for id_, note in self._explorer.notes.items() if note.note}

        def write(path: Path, progress: Progress) -> None:
            COMPILER.wait_for("qcases", progress)
            found, rest = analyse(stage(progress, 0, 0.5)), stage(progress, 0.5, 1)
            if key == "cases":
                write_sheet(cases_sheet(found.base, notes), path, rest)
            else:
                export.write(found, path, rest)

        self._app.write(prompts.save_path(self._workspace, export.title, key, export.kinds), write)

    def ask_run(self, purpose: Purpose = "findings") -> None:
        if game := self.playable_game(purpose):
            dialog = WarmStartDialog(self._workspace, self._app, game, purpose, self._analyser())
            prompts.accepted(dialog)

    def _add_merged(self, run: Run[Any], notes: Sequence[CaseNote | None]) -> None:
        kept = {id_: note for id_, note in enumerate(notes) if note}
        self._app.edit(
            f"add {run.name}",
            lambda now: now.with_run(run).with_notes(cases={**now.notes.cases, run.id: kept}),
        )
        self._app.show(run.id, "cases")

    def _analyser(self) -> Callable[[Progress], Analysis]:
        """Work for a job: the analysis as it is on screen now."""
        clustering, settings = self._explorer.clustering, self._explorer.settings
        if clustering is None:  # a run's curves and policy map are drawn without a tree
            on_screen = self._explorer.base_reader()
            return lambda progress: analyze(on_screen(), settings, progress)
        scope = self._explorer.scoped(clustering)
        return lambda progress: clustering.analysis(settings, scope, progress)

    def _edit(self, label: str, ids: Collection[int], **values: Any) -> None:
        run = self._workspace.source_id
        self._app.edit(label, lambda contents: with_case_notes(contents, run, ids, **values))
