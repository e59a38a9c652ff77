"""A cache of the slow stages of an analysis.

A key is a digest of the cases and of the settings that matter, so a result that is found, in memory
or in a file, is the one that would have been computed.
"""

import hashlib
import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np

from qtviz.qcases.agreement import score_states
from qtviz.qcases.base import CaseBase
from qtviz.qcases.checkpoints import runs_of
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.invariants import StateScores
from qtviz.qcases.log import case_base
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.tables import DamagedCases
from qtviz.qcases.tree import Tree
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run
from qtviz.session.compiling import COMPILER

T = TypeVar("T")

TREE_SETTINGS = ("similarity", "linkage", "ties", "span", "tree_limit")
SCORE_SETTINGS = ("span", "pair_share", "strict", "min_visits")

_VERSION = 3
"""Raised whenever the same cases and settings would give another tree or other scores."""
_MAX_KEPT = 24


def starting_settings(run: Run[Any]) -> AnalysisSettings:
    """The run's preset, and whatever it suggests in `about["analysis"]`; or `SettingError`."""
    suggested = run.about.get("analysis", {})
    if not isinstance(suggested, Mapping):
        raise SettingError(f"The analysis settings that {run.name} suggests cannot be read.")
    return AnalysisSettings.of(**{"preset": getattr(run.settings, "preset", "paper"), **suggested})


def finished_analyses(run: Run[Any]) -> dict[str, Any]:
    """The entries of `Contents.analyses` with which a run's last moment opens without a kernel."""
    base, settings = case_base(run), starting_settings(run)
    return {
        _key("tree", base, settings, TREE_SETTINGS): build_tree(base, settings).to_data(),
        _key("scores", base, settings, SCORE_SETTINGS): score_states(base, settings).to_data(),
    }


class Analyses:
    """Thread-safe. A cached result is returned without waiting for the kernels to compile."""

    def __init__(self, stored: Mapping[str, Any] | None = None) -> None:
        self._stored = stored or {}
        self._kept: dict[str, object] = {}
        self._lock = threading.Lock()

    def tree(self, base: CaseBase, settings: AnalysisSettings, progress: Progress = silent) -> Tree:
        return self._find(
            _key("tree", base, settings, TREE_SETTINGS),
            lambda data: Tree.from_data(data, len(base)),
            lambda: build_tree(base, settings, progress),
            progress if len(base) > 1 else None,
        )

    def scores(
        self, base: CaseBase, settings: AnalysisSettings, progress: Progress = silent
    ) -> StateScores:
        return self._find(
            _key("scores", base, settings, SCORE_SETTINGS),
            lambda data: StateScores.from_data(data, base.tables.shape),
            lambda: score_states(base, settings, progress),
            progress if len(base) else None,
        )

    def _find(
        self, key: str, load: Callable[[Any], T], compute: Callable[[], T], waiting: Progress | None
    ) -> T:
        found = cast(T | None, self._kept.get(key))
        if found is None and key in self._stored:
            with suppress(DamagedCases):  # a damaged entry is computed again
                found = load(self._stored[key])
        if found is None:
            if waiting:
                COMPILER.wait_for("qcases", waiting)
            found = compute()
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key] = found
            if len(self._kept) > _MAX_KEPT:
                del self._kept[next(iter(self._kept))]
        return found


def _key(stage: str, base: CaseBase, settings: AnalysisSettings, names: tuple[str, ...]) -> str:
    tables = base.tables
    values = {name: getattr(settings, name) for name in names}
    values["span"] = settings.span or tables.span()
    sizes = [*tables.shape, len(base), tables.visits is not None]
    digest = hashlib.sha256(json.dumps([_VERSION, sizes, values]).encode())
    for array, kind in (
        (base.ids, "<i8"),
        (base.origins["run"], "<i4"),
        (runs_of(base) if stage == "scores" else (), "<i4"),
        (tables.starts, "<i8"),
        (tables.cells, "<i4"),
        (tables.values, "<f8"),
        (() if tables.visits is None else tables.visits, "<i4"),
    ):
        digest.update(np.ascontiguousarray(array, kind).data)
    if values.get("similarity") == "own" and (own := base.own_similarity):
        digest.update(json.dumps([own.rows.tolist(), own.centroid_tree]).encode())
        digest.update(np.ascontiguousarray(own.pairs, "<f8").data)
    return f"{stage}-{digest.hexdigest()}"
