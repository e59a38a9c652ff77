"""What all the panels share: the settings, the base at the cursor, its cut and the selection."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from qtviz.files.store.contents import CaseNote
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.selection import Selected
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.workspaces.case_base.checkpoints import CheckpointModel
from qtviz.gui.workspaces.case_base.slicing import Slicing
from qtviz.gui.workspaces.case_base.throttle import Throttle
from qtviz.qcases.base import CaseBase
from qtviz.qcases.differences import Differences, group_differences
from qtviz.qcases.effects import Effects
from qtviz.qcases.groups import Grouping
from qtviz.qcases.hooks import game_hooks
from qtviz.qcases.invariants import Invariants, StateScores
from qtviz.qcases.log import read_cases
from qtviz.qcases.naming import Naming
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Ints
from qtviz.runs.run import Run
from qtviz.session.analyses import SCORE_SETTINGS, Analyses, starting_settings
from qtviz.session.cases import NO_CASES_YET, case_notes, edited_base, naming_of, with_naming
from qtviz.session.compiling import COMPILER
from qtviz.session.prepared_analysis import PREPARED_SETTINGS, ClusteredCases, PreparedAnalysis

ALL, SELECTED = "all", "selected"

_TURNED_OFF = "Invariants are turned off. Turn them on in the analysis settings (S)."
_COMPILING = "Waiting for the analysis code to compile, as it does only on the first launch."


class Explorer(QObject):
    """The panels' model. Nothing is computed until a panel that can be seen asks for it."""

    feature_picked = Signal()
    panel_requested = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self.app = workspace, workspace.app
        self.checkpoints = CheckpointModel(workspace)
        self.settings = DEFAULTS
        self.scope: str | int = ALL
        """Whose invariants are sought: all cases, the selected ones, or a group's."""
        self.slicing = Slicing(workspace.invalidate)
        self._prepared: AsyncValue[tuple[PreparedAnalysis, float]] = workspace.async_value(
            "Clustering the cases", self._on_prepared
        )
        self._throttle = Throttle(workspace)
        self._moment: tuple[Run[Any], int] | None = None
        self._scores: AsyncValue[tuple[str, StateScores]] = workspace.async_value(
            "Finding invariants", workspace.invalidate
        )
        self._effects: AsyncValue[Effects] = workspace.async_value(
            "Measuring the features' effects", workspace.invalidate
        )
        self._differences: AsyncValue[Differences] = workspace.async_value(
            "Comparing the groups", workspace.invalidate
        )
        self._document = self.app.document
        self._analyses = Analyses(self.app.contents.analyses)
        self._settings_of: dict[str, AnalysisSettings] = {}
        self._clustering: ClusteredCases | None = None
        self._highlighted: tuple[frozenset[int], frozenset[int]] | None = None
        self._last_positions: tuple[PreparedAnalysis, frozenset[int], Ints] | None = None
        self._last_invariants: tuple[tuple[object, ...], Invariants] | None = None

    @property
    def throttled(self) -> bool:
        """Whether any work is being held back."""
        return self._throttle.isActive() or self.checkpoints.throttle.isActive()

    def open(self, run: Run[Any] | None) -> None:
        if self._document is not self.app.document:
            self._document, self._settings_of = self.app.document, {}
            self._analyses = Analyses(self.app.contents.analyses)
        self._throttle.stop()
        self.checkpoints.open(run)
        self.slicing.start_at({})
        self.scope, self.settings = ALL, DEFAULTS
        self._moment = self._clustering = self._highlighted = None
        self._last_positions = self._last_invariants = None
        try:
            if run:
                self.settings = self._settings_of.get(run.id) or starting_settings(run)
        except SettingError as error:
            self.app.status_message.emit(f"The suggested analysis settings were not used. {error}")

    def change(self, **values: Any) -> None:
        """Change some settings, or raise `SettingError`."""
        self.settings = self.settings.changed(**values)
        self._settings_of[self.workspace.source_id] = self.settings
        self.workspace.invalidate()

    def view_options(self) -> dict[str, Any]:
        """The settings of the analysis, as a bookmark keeps them."""
        values = self.settings.model_dump(mode="json")
        return {f"analysis.{name}": value for name, value in values.items()}

    def set_view_options(self, options: Mapping[str, Any]) -> None:
        """Start from the run's own settings, and change those that a bookmark names."""
        keys = {name: f"analysis.{name}" for name in AnalysisSettings.model_fields}
        try:
            self.settings = starting_settings(self.app.contents.runs[self.workspace.source_id])
            self.change(**{name: options[key] for name, key in keys.items() if key in options})
        except SettingError as error:
            self.app.status_message.emit(f"The bookmark's analysis settings were not used. {error}")

    def cut(self, clusters: int | None = None, threshold: float | None = None) -> None:
        """With neither, the default cut."""
        self.change(clusters=clusters, threshold=threshold)

    @property
    def notes(self) -> Mapping[int, CaseNote]:
        return case_notes(self.app.contents, self.workspace.source_id)

    @property
    def naming(self) -> Naming:
        return naming_of(self.app.contents, self.workspace.source_id)

    @property
    def nameable(self) -> bool:
        """A game's own states and actions keep their names."""
        player = self.workspace.player
        return player is not None and player.run.game == "tables"

    @property
    def labels(self) -> CaseBase:
        """A base without cases, which has the states and actions as the run stored them."""
        return read_cases(self.app.contents.runs[self.workspace.source_id], np.empty(0, np.int64))

    def base_reader(self) -> Callable[[], CaseBase]:
        """Work for a job: the cases as they are at the cursor now."""
        player = self.workspace.player
        assert player is not None
        return partial(edited_base, player.run, self.notes, player.cursor, self.naming)

    def rename(self, naming: Naming) -> None:
        run_id = self.workspace.source_id
        self.app.edit("name the axes and actions", lambda now: with_naming(now, run_id, naming))

    @property
    def outdated(self) -> bool:
        """Whether a newer analysis may be on its way, so that slow work on this one is wasted."""
        return self._prepared.pending or self._throttle.isActive()

    @property
    def message(self) -> str:
        """Why there is no clustering."""
        if self._prepared.value is None:
            return waiting_message(self._prepared)
        player = self.workspace.player
        if any(note.deleted for note in self.notes.values()):
            return f"No case is left. {key_name('Ctrl+Z')} brings deleted cases back."
        return (player and game_hooks(player.run.game).why_no_cases(player.run)) or NO_CASES_YET

    @property
    def clustering(self) -> ClusteredCases | None:
        """The newest finished analysis at the current cut; None until there is one with cases."""
        if (player := self.workspace.player) is None:
            return None
        if not (self._moment and player.playing and self.outdated):
            self._moment = player.run, player.cursor
        run, cursor = self._moment
        notes, naming, settings, analyses = self.notes, self.naming, self.settings, self._analyses

        def work(progress: Progress) -> tuple[PreparedAnalysis, float]:
            start = time.monotonic()
            base = edited_base(run, notes, cursor, naming)
            return PreparedAnalysis.of(base, settings, analyses, progress), time.monotonic() - start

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
            known = self._clustering = ClusteredCases(prepared, *asked)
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
        self.feature_picked.emit()

    def effects(self, clustering: ClusteredCases) -> Effects | None:
        """The newest finished ones."""
        return self._effects.get((clustering.prepared,), clustering.prepared.effects)

    @property
    def no_effects(self) -> str:
        """Why `effects` gives none."""
        return self._effects.message

    def differences(self, clustering: ClusteredCases) -> Differences | None:
        """Where its groups differ. None until that is computed, and while the run is playing."""
        newest, player = self._clustering, self.workspace.player
        if not (newest and player) or player.playing or newest.groups_key != clustering.groups_key:
            return None
        work = partial(group_differences, clustering.base, clustering.grouping)
        return self._differences.get((True,), work, about=clustering.groups_key)

    @property
    def no_invariants(self) -> str:
        """Why `invariants` gives none."""
        return waiting_message(self._scores) if self.settings.invariants else _TURNED_OFF

    @property
    def scope_name(self) -> str:
        """What to call the cases that the current invariants describe."""
        return self._scores.value[0] if self._scores.value else ""

    def invariants(self, clustering: ClusteredCases) -> Invariants | None:
        """The newest finished scores at the present threshold."""
        settings, cases = self.settings, self.scoped(clustering)
        if not settings.invariants:
            return None
        prepared, name = clustering.prepared, clustering.name(cases)
        found = self._scores.get(
            (prepared, cases.tobytes(), name, [getattr(settings, each) for each in SCORE_SETTINGS]),
            lambda progress: (name, prepared.scores(settings, cases, progress)),
        )
        if found is None:
            return None
        asked = found[1], settings.invariant_form, settings.invariant_threshold
        if self._last_invariants is None or self._last_invariants[0] != asked:
            self._last_invariants = asked, found[1].judge(*asked[1:])
        return self._last_invariants[1]

    def scoped(self, clustering: ClusteredCases) -> Ints:
        """The cases of the scope, or all if it has none."""
        cases = np.empty(0, np.int64)
        if self.scope == SELECTED:
            cases = clustering.prepared.positions(self.query_ids)
        elif isinstance(self.scope, int):
            cases = clustering.grouping.members(self.scope)
        return cases if len(cases) else np.arange(len(clustering.base))

    @property
    def selected(self) -> Selected:
        return self.app.selection.within(self.workspace.source_id)

    @property
    def query_ids(self) -> frozenset[int]:
        """The selected cases or, after `highlight`, those that were selected before it."""
        cases = self.selected.cases
        if self._highlighted and self._highlighted[0] != cases:
            self._highlighted = None
        return self._highlighted[1] if self._highlighted else cases

    def chosen(self, clustering: ClusteredCases) -> Ints:
        """The positions of the selected cases."""
        prepared, ids, known = clustering.prepared, self.selected.cases, self._last_positions
        if known is None or known[0] is not prepared or known[1] is not ids:
            known = self._last_positions = prepared, ids, prepared.positions(ids)
        return known[2]

    def select(self, **parts: Any) -> None:
        self.app.selection.select(self.workspace.source_id, **parts)

    def pick(
        self, ids: Ints, modifiers: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier
    ) -> None:
        """Select cases. With Ctrl, add them or, if all are selected, take them away."""
        picked, before = frozenset(ids.tolist()), self.selected.cases
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            picked = before - picked if picked <= before else before | picked
        self._highlighted = None
        self.select(cases=picked)
        self.workspace.invalidate()

    def highlight(self, ids: frozenset[int]) -> None:
        """Highlight these cases, but keep the current query."""
        self._highlighted = ids, self.query_ids
        self.select(cases=ids)

    def show_pair(self, ids: frozenset[int]) -> None:
        self.highlight(ids)
        self.panel_requested.emit("pair")

    def show_rows(self, state: int) -> None:
        """Open each case's row for a state."""
        self.select(state=state)
        self.panel_requested.emit("state-rows")

    def show_worst_pair(self, state: int | None) -> None:
        """Open the two cases that agree least in a state."""
        invariants = self.invariants(clustering) if (clustering := self.clustering) else None
        if invariants and state is not None and invariants.judged[state]:
            self.select(state=state)
            pair = invariants.scores.forms[invariants.form].worst_pairs[state]
            self.show_pair(frozenset(pair.tolist()))

    def _on_prepared(self) -> None:
        player = self.workspace.player
        if self._prepared.value and player and player.playing:
            self._throttle.pause_after(self._prepared.value[1])
        self.workspace.invalidate()


def waiting_message(async_value: AsyncValue[Any]) -> str:
    """What a panel says while it lacks a value."""
    compiling = not async_value.problem and "qcases" in COMPILER.unfinished
    return f"{async_value.message}\n{_COMPILING}" if compiling else async_value.message
