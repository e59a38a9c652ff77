"""Records the Q-tables of someone's own agent to a file that a window can follow."""

import os
import weakref
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from qtviz.api.arrays import FeatureColumn, case_base
from qtviz.api.stacking import has_labels
from qtviz.files.store.contents import Contents
from qtviz.qcases.game import tables_run, with_cases
from qtviz.qcases.log import case_labels
from qtviz.qcases.naming import Axes
from qtviz.runs.errors import SettingError
from qtviz.runs.output import refuse_existing
from qtviz.runs.run import Run
from qtviz.session.document import FileDocument

_RECORDERS: "weakref.WeakValueDictionary[Path, Recorder]" = weakref.WeakValueDictionary()
"""A notebook cell that is run again makes its new recorder while the old one is still open."""


class Recorder:
    """`recorder = qtviz.Recorder("agent.qtviz")`, then `recorder.add(q, episode=n)` as it learns.

    Each table is in the file when `add` returns, however the process ends afterwards.
    """

    def __init__(
        self,
        path: Path | str,
        *,
        states: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
        axes: Axes = (),
        force: bool = False,
    ) -> None:
        self.path = Path(path).absolute()
        refuse_existing(self.path, force=force, remedy="pass force=True")
        if force and (earlier := _RECORDERS.get(self.path.resolve())):
            earlier.close()
        self._labels: dict[str, Any] = {"states": states, "actions": actions, "axes": axes}
        self._document = FileDocument(self.path, new=Contents())
        self._run: Run[Any] | None = None
        self._columns: dict[str, FeatureColumn] = {}
        self._first: list[tuple[Any, Any]] = []
        self._layout: tuple[object, ...] = ()
        self._process = os.getpid()
        self._closing = weakref.finalize(self, _close, self._document, self._process)
        _RECORDERS[self.path.resolve()] = self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add(self, table: Any, visits: Any = None, **features: object) -> None:
        """Record a copy of a table. The first call names the features: numbers or categories."""
        if os.getpid() != self._process:
            raise SettingError(
                f"The recorder of {self.path} belongs to another process. "
                "Make a recorder in each process, with a file of its own."
            )
        if not self._closing.alive:
            raise SettingError(f"The recorder of {self.path} is closed.")
        # A labelled table is read together with the first, to get the same order of labels.
        tables, counts = zip(*self._first, (table, visits), strict=True)
        counted = all(each is not None for each in counts)
        base = case_base(tables, visits=counts if counted else None, **self._labels)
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
            )
        values = [column.encode(features.get(name)) for name, column in self._columns.items()]
        described = tuple(column.feature for column in self._columns.values())
        case = replace(case, features=described, feature_values=np.array([values], np.float64))
        case.origins["run"] = 0
        run = self._run or tables_run(case.take([]), self.path.stem)
        about = {"cases": {**case_labels(case), "names": []}}
        self._run = replace(run, record=with_cases(run.record, case), about=about)
        self._document.add(self._run)
        self._document.commit()

    def close(self) -> None:
        self._closing()


def _close(document: FileDocument, process: int) -> None:
    """A forked child inherits the recorder, and must leave the file to the parent."""
    if os.getpid() == process:
        document.close()
