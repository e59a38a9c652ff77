"""Records the Q-tables and transitions of someone's own agent to a file, while it learns."""

import os
import threading
import weakref
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, SupportsFloat

import numpy as np

from qtviz.api.arrays import FeatureColumn, case_base
from qtviz.api.stacking import has_labels
from qtviz.files.store.contents import Contents
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run, with_cases
from qtviz.qcases.log import case_labels
from qtviz.qcases.naming import Axes, Naming
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.output import refuse_existing
from qtviz.runs.run import Run
from qtviz.session.document import FileDocument

if TYPE_CHECKING:
    from qtviz.gym.recorded_spaces import Bins, Spaces
    from qtviz.gym.transition_log import TransitionLog

_DELAY_SECONDS = 0.2
"""Transitions are written together, because a commit takes as long as many steps."""

_RECORDERS: "weakref.WeakValueDictionary[Path, Recorder]" = weakref.WeakValueDictionary()
"""A notebook cell that is run again makes its new recorder while the old one is still open."""


class Recorder:
    """`recorder = qtviz.Recorder("agent.qtviz")`, then `recorder.add(q, episode=n)` as it learns.

    Each table is in the file when `add` returns, however the process ends afterwards. Transitions
    follow within a fifth of a second, and when the recorder is closed.
    """

    def __init__(
        self,
        path: Path | str,
        *,
        states: Sequence[Any] | None = None,
        actions: Sequence[Any] | None = None,
        axes: Axes = (),
        env: Any = None,
        q: Any = None,
        bins: "Bins" = None,
        ranges: Sequence[Sequence[float]] = (),
        force: bool = False,
    ) -> None:
        self.path = Path(path).absolute()
        refuse_existing(self.path, force=force, remedy="pass force=True")
        self._labels: dict[str, Any] = {"states": states, "actions": actions, "axes": axes}
        self._spaces: Spaces | None = None
        if env is not None:
            from qtviz.gym.recorded_spaces import environment_spaces

            if states is not None:
                raise SettingError("Give either env or states. With env, axes names the states.")
            naming = Naming.of(axes=axes, action_names=actions)
            self._spaces = environment_spaces(env, naming, bins, ranges, has_q=q is not None)
        elif bins is not None or len(ranges):
            raise SettingError("bins and ranges need env, whose observations they divide.")
        log = self._new_log(q) if env is not None or q is not None else None
        if force and (earlier := _RECORDERS.get(self.path.resolve())):
            earlier.close()
        self._logs = [log] if log else []
        """At most one. The finalizer shares this list."""
        self._writing = threading.RLock()
        self._timer: threading.Timer | None = None
        self._failure: FileError | None = None
        first = Contents().with_run(log.run()) if log else Contents()
        self._document = FileDocument(self.path, new=first)
        self._run: Run[Any] | None = None
        self._columns: dict[str, FeatureColumn] = {}
        self._first: list[tuple[Any, Any]] = []
        self._layout: tuple[object, ...] = ()
        self.closed = False
        self._process = os.getpid()
        self._closing = weakref.finalize(
            self, _close, self._document, self._logs, self._writing, self._process
        )
        _RECORDERS[self.path.resolve()] = self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add(self, table: Any, visits: Any = None, **features: object) -> None:
        """Record a copy of a table. The first call names the features: numbers or categories."""
        self._require_open()
        # A labelled table is read together with the first, to get the same order of labels.
        tables, counts = zip(*self._first, (table, visits), strict=True)
        counted = all(each is not None for each in counts)
        base = self._case_base(tables, counts if counted else None)
        case = base.take([1]) if self._first else base
        layout = ((*(case.grid or [len(case.states)]), len(case.actions)), visits is not None)
        if self._run is None:
            self._first = [deepcopy((table, visits))] if has_labels(table) else []
            self._layout, self._columns = layout, {name: FeatureColumn(name) for name in features}
        if layout != self._layout or not features.keys() <= self._columns.keys():
            raise SettingError(
                f"Each table must be like the first: of shape {self._layout[0]}, "
                f"{'with' if self._layout[1] else 'without'} visits, and with no other features "
                f"than {sorted(self._columns)}."
                + " If new states appear, give the Recorder all `states`."
                * bool(self._first)
            )
        values = [column.encode(features.get(name)) for name, column in self._columns.items()]
        described = tuple(column.feature for column in self._columns.values())
        case = replace(case, features=described, feature_values=np.array([values], np.float64))
        case.origins["run"] = 0
        run = self._run or tables_run(case.take([]), self.path.stem)
        about = {"cases": {**case_labels(case), "names": []}}
        self._run = replace(run, record=with_cases(run.record, case), about=about)
        with self._writing:
            self._document.add(self._run)
            self._document.commit()

    def add_transition(
        self,
        state: Any,
        action: Any,
        reward: SupportsFloat,
        next_state: Any,
        terminated: bool = False,
        truncated: bool = False,
    ) -> None:
        """Record a step. With `q`, call this before the agent learns from the step."""
        self._require_open()
        if not self._logs:
            self._logs.append(self._new_log(None))
        self._logs[0].add(state, action, reward, next_state, terminated, truncated)
        if self._timer is None:
            self._write_soon()

    def end_episode(self) -> None:
        """End an episode that was neither terminated nor truncated, as a reset does."""
        self._require_open()
        for log in self._logs:
            log.cut_short()
            if self._timer is None:
                self._write_soon()

    def close(self) -> None:
        self.closed = True
        if timer := self._timer:
            timer.cancel()
        self._closing()

    def _require_open(self) -> None:
        if os.getpid() != self._process:
            raise SettingError(
                f"The recorder of {self.path} belongs to another process. "
                "Make a recorder in each process, with a file of its own."
            )
        if not self._closing.alive:
            raise SettingError(f"The recorder of {self.path} is closed.")

    def _new_log(self, q: Any) -> "TransitionLog":
        from qtviz.gym.recorded_spaces import listed_spaces
        from qtviz.gym.transition_log import TransitionLog

        states, actions, axes = self._labels.values()
        if self._spaces is None and (states is None or actions is None):
            raise SettingError(
                "To record transitions, give the recorder env, or both states and actions."
            )
        spaces = self._spaces or listed_spaces(states, actions, Naming.of(axes=axes))
        return TransitionLog(f"{self.path.stem}: episodes", spaces, q)

    def _case_base(self, tables: Sequence[Any], visits: Sequence[Any] | None) -> CaseBase:
        """With an environment, tables are read as `q` is, and have its episodes' labels."""
        if (spaces := self._spaces) is None:
            return case_base(tables, visits=visits, **self._labels)
        from qtviz.gym.table_readers import dense

        values = [dense(table, spaces) for table in tables]
        counts = visits and [np.nan_to_num(dense(each, spaces)) for each in visits]
        labels = {
            name: getattr(spaces.empty, name) for name in ("states", "actions", "grid", "axes")
        }
        return replace(case_base(values, visits=counts), **labels)

    def _write_soon(self) -> None:
        """The timer is no daemon, so a process that never closes the recorder waits for it."""
        failure, self._failure = self._failure, None
        self._timer = threading.Timer(_DELAY_SECONDS, _write_later, [weakref.ref(self)])
        self._timer.daemon = False
        try:
            self._timer.start()
        except RuntimeError:  # Python starts no thread while it shuts down
            self._write()
        if failure:
            raise failure

    def _write(self) -> None:
        """A failure is raised with the next transition. What was not written is tried again."""
        with self._writing:
            self._timer = None
            if self._closing.alive:
                self._document.add(self._logs[0].run())
                try:
                    self._document.commit()
                except FileError as error:
                    self._failure = error


def _write_later(reference: "weakref.ref[Recorder]") -> None:
    """A timer must not keep a recorder alive: one that is dropped closes at once."""
    if recorder := reference():
        recorder._write()


def _close(
    document: FileDocument, logs: list["TransitionLog"], writing: "threading.RLock", process: int
) -> None:
    """A forked child inherits the recorder, and must leave the file to the parent."""
    if os.getpid() != process:
        return
    try:
        for log in logs:
            log.finish()
    finally:
        with writing:
            for log in logs:
                document.add(log.run())
            document.close()
