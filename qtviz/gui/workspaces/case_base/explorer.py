"""What all the panels share: the settings, the base at the cursor, its cut and the selection."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Qt, QTimer

from qtviz.files.store.contents import CaseNote
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.selection import Selected
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.workspaces.case_base.slicing import Slicing
from qtviz.qcases.base import CaseBase
from qtviz.qcases.differences import Differences, group_differences
from qtviz.qcases.effects import Effects
from qtviz.qcases.groups import Grouping
from qtviz.qcases.invariants import Invariants, StateScores
from qtviz.qcases.log import read_cases
from qtviz.qcases.naming import Naming
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run
from qtviz.session.analyses import SCORE_SETTINGS, Analyses, starting_settings
from qtviz.session.cases import case_notes, edited_base, naming_of, with_naming
from qtviz.session.compiling import COMPILER
from qtviz.session.prepared_analysis import PREPARED_SETTINGS, Clustering, PreparedAnalysis

Cases = NDArray[np.int64]

ALL, SELECTED = "all", "selected"

_REST_PER_WORK = 2
_LONGEST_REST_SECONDS = 2
_TURNED_OFF = "Invariants are turned off. Turn them on in the analysis settings (S)."
_COMPILING = "Waiting for the analysis code to compile, as it does only on the first launch."


class Explorer:
    """Nothing is computed until a panel that can be seen asks for it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._app = workspace, workspace.app
        self.settings = DEFAULTS
        self.scope: str | int = ALL
        """Whose invariants are sought: all cases, the selected ones, or a group's."""
        self.slicing = Slicing(workspace.invalidate)
        self._rests: list[QTimer] = []
        self._prepared: AsyncValue[tuple[PreparedAnalysis, float]] = workspace.async_value(
            "Clustering the cases", self._on_prepared
        )
        self._between_analyses = self.rest(workspace.invalidate)
        self._moment: tuple[Run[Any], int] | None = None
        self._scoring: AsyncValue[tuple[str, StateScores]] = workspace.async_value(
            "Finding invariants", workspace.invalidate
        )
        self._effects: AsyncValue[Effects] = workspace.async_value(
            "Measuring the features' effects", workspace.invalidate
        )
        self._differences: AsyncValue[Differences] = workspace.async_value(
            "Comparing the groups", workspace.invalidate
        )
        self.feature_picked: Callable[[], object] = lambda: None
        """Called after a click on a feature, so that the workspace can bring its groups forward."""
        self._document = self._app.document
        self._analyses = Analyses(self._app.contents.analyses)
        self._settings_of: dict[str, AnalysisSettings] = {}
        self._clustering: Clustering | None = None
        self._peek: tuple[frozenset[int], frozenset[int]] | None = None
        self._found: tuple[PreparedAnalysis, frozenset[int], Cases] | None = None
        self._judged: tuple[tuple[object, ...], Invariants] | None = None

    def rest(self, over: Callable[[], object]) -> QTimer:
        """A timer that holds work back. The workspace is busy while it runs."""
        timer = QTimer(self._workspace, singleShot=True)
        timer.timeout.connect(over)
        self._rests.append(timer)
        return timer

    @property
    def resting(self) -> bool:
        return any(timer.isActive() for timer in self._rests)

    def open(self, run: Run[Any] | None) -> None:
        if self._document is not self._app.document:
            self._document, self._settings_of = self._app.document, {}
            self._analyses = Analyses(self._app.contents.analyses)
        self._between_analyses.stop()
        self.slicing.start_at({})
        self.scope, self.settings = ALL, DEFAULTS
        self._moment = self._clustering = self._peek = self._found = self._judged = None
        try:
            if run:
                self.settings = self._settings_of.get(run.id) or starting_settings(run)
        except SettingError as error:
            self._app.status_message.emit(f"The suggested analysis settings were not used. {error}")

    def change(self, **values: Any) -> None:
        """Change some settings, or raise `SettingError`."""
        self.settings = self._settings_of[self._workspace.source_id] = self.settings.changed(
            **values
        )
        self._workspace.invalidate()

    def cut(self, clusters: int | None = None, threshold: float | None = None) -> None:
        """With neither, the default cut."""
        self.change(clusters=clusters, threshold=threshold)

    @property
    def notes(self) -> Mapping[int, CaseNote]:
        return case_notes(self._app.contents, self._workspace.source_id)

    @property
    def naming(self) -> Naming:
        return naming_of(self._app.contents, self._workspace.source_id)

    @property
    def nameable(self) -> bool:
        """A game's own states and actions keep their names."""
        player = self._workspace.player
        return player is not None and player.run.game == "tables"

    @property
    def labels(self) -> CaseBase:
        """A base without cases, which has the states and actions as the run stored them."""
        return read_cases(self._app.contents.runs[self._workspace.source_id], np.empty(0, np.int64))

    def rename(self, naming: Naming) -> None:
        run_id = self._workspace.source_id
        self._app.edit("name the axes and actions", lambda now: with_naming(now, run_id, naming))

    @property
    def outdated(self) -> bool:
        """Whether a newer survey may be on its way, which would waste slow work on this one."""
        return self._prepared.pending or self._between_analyses.isActive()

    @property
    def message(self) -> str:
        """Why there is no clustering."""
        if self._prepared.value is None:
            return waiting_message(self._prepared)
        player = self._workspace.player
        if any(note.deleted for note in self.notes.values()):
            return f"No case is left. {key_name('Ctrl+Z')} brings deleted cases back."
        if player and getattr(player.run.settings, "agent", "cbretaliate") != "cbretaliate":
            return "This run's agent stores no cases. Start a run with cbretaliate as the agent."
        return "There are no cases at this moment. Space plays on, and End goes to the end."

    @property
    def clustering(self) -> Clustering | None:
        """The newest finished survey at the present cut; None until there is one with cases."""
        if (player := self._workspace.player) is None:
            return None
        if not (self._moment and player.playing and self.outdated):
            self._moment = player.run, player.cursor
        run, cursor = self._moment
        notes, naming, settings, analyses = self.notes, self.naming, self.settings, self._analyses

        def work(progress: Progress) -> tuple[PreparedAnalysis, float]:
            start = time.monotonic()
            prepared = PreparedAnalysis.of(
                edited_base(run, notes, cursor, naming), settings, analyses, progress
            )
            return prepared, time.monotonic() - start

        counts = [run.record[table].count_before(cursor) for table in ("cases", "removals")]
        found = self._prepared.get(
            (counts, notes, naming, [getattr(settings, name) for name in PREPARED_SETTINGS]), work
        )
        if found is None or not len((prepared := found[0]).base):
            return None
        feature, by = self.selected.feature, settings.group_by
        if feature is not None:
            by = prepared.base.features[feature].name
        asked, known = (settings.clusters, settings.threshold, by), self._clustering
        if known is None or known.prepared is not prepared or known.asked != asked:
            known = self._clustering = Clustering(prepared, *asked)
        return known

    @property
    def grouping(self) -> Grouping | None:
        """The groups that the user chose to compare, if any."""
        if self.selected.feature is None and not self.settings.group_by:
            return None
        return clustering.grouping if (clustering := self.clustering) else None

    def group(self, name: str) -> None:
        """Group every view by a feature, or by opponent, run or cluster."""
        self.select(feature=None)
        self.change(group_by=name)

    def pick_feature(self, feature: int) -> None:
        """Group every view by a feature, for as long as it is selected."""
        self.select(feature=feature)
        self.feature_picked()

    def effects(self, clustering: Clustering) -> Effects | None:
        """The newest finished ones."""
        return self._effects.get((clustering.prepared,), clustering.prepared.effects)

    @property
    def no_effects(self) -> str:
        """Why `effects` gives none."""
        return self._effects.message

    def differences(self, clustering: Clustering) -> Differences | None:
        """Where these very groups differ, once that is known. Not while a run plays on."""
        newest, player = self._clustering, self._workspace.player
        if not (newest and player) or player.playing or newest.groups_key != clustering.groups_key:
            return None
        work = partial(group_differences, clustering.base, clustering.grouping)
        return self._differences.get((True,), work, about=clustering.groups_key)

    @property
    def no_invariants(self) -> str:
        """Why `invariants` gives none."""
        return waiting_message(self._scoring) if self.settings.invariants else _TURNED_OFF

    @property
    def scope_name(self) -> str:
        """What to call the cases whose invariants are at hand."""
        return self._scoring.value[0] if self._scoring.value else ""

    def invariants(self, clustering: Clustering) -> Invariants | None:
        """The newest finished scores at the present threshold."""
        settings, cases = self.settings, self.scoped(clustering)
        if not settings.invariants:
            return None
        prepared, name = clustering.prepared, clustering.name(cases)
        found = self._scoring.get(
            (prepared, cases.tobytes(), name, [getattr(settings, each) for each in SCORE_SETTINGS]),
            lambda progress: (name, prepared.scores(settings, cases, progress)),
        )
        if found is None:
            return None
        asked = found[1], settings.invariant_form, settings.invariant_threshold
        if self._judged is None or self._judged[0] != asked:
            self._judged = asked, found[1].judge(*asked[1:])
        return self._judged[1]

    def scoped(self, clustering: Clustering) -> Cases:
        """The cases of the scope, or all if it has none."""
        cases = np.empty(0, np.int64)
        if self.scope == SELECTED:
            cases = clustering.prepared.positions(self.basis)
        elif isinstance(self.scope, int):
            cases = clustering.grouping.members(self.scope)
        return cases if len(cases) else np.arange(len(clustering.base))

    @property
    def selected(self) -> Selected:
        return self._app.selection.within(self._workspace.source_id)

    @property
    def basis(self) -> frozenset[int]:
        """The selected cases or, after a `peek`, those that were selected before it."""
        cases = self.selected.cases
        if self._peek and self._peek[0] != cases:
            self._peek = None
        return self._peek[1] if self._peek else cases

    def chosen(self, clustering: Clustering) -> Cases:
        """The positions of the selected cases."""
        prepared, ids, known = clustering.prepared, self.selected.cases, self._found
        if known is None or known[0] is not prepared or known[1] is not ids:
            known = self._found = prepared, ids, prepared.positions(ids)
        return known[2]

    def select(self, **parts: Any) -> None:
        self._app.selection.select(self._workspace.source_id, **parts)

    def pick(
        self, ids: Cases, modifiers: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier
    ) -> None:
        """Select cases. With Ctrl, add them or, if all are selected, take them away."""
        picked, before = frozenset(ids.tolist()), self.selected.cases
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            picked = before - picked if picked <= before else before | picked
        self._peek = None
        self.select(cases=picked)
        self._workspace.invalidate()

    def peek(self, ids: frozenset[int]) -> None:
        """Select a result without changing the question that it answers."""
        self._peek = ids, self.basis
        self.select(cases=ids)

    def _on_prepared(self) -> None:
        """Surveys back to back would take the cores from a run that plays, and from the window."""
        if (
            (found := self._prepared.value)
            and (player := self._workspace.player)
            and player.playing
        ):
            seconds = min(_REST_PER_WORK * found[1], _LONGEST_REST_SECONDS)
            self._between_analyses.start(round(1000 * seconds))
        self._workspace.invalidate()


def waiting_message(async_value: AsyncValue[Any]) -> str:
    """What a panel says while it lacks a value."""
    compiling = not async_value.problem and "qcases" in COMPILER.unfinished
    return f"{async_value.message}\n{_COMPILING}" if compiling else async_value.message
