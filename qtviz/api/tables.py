"""Reading and comparing Q-tables."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qtviz.api.stacking import aligned, any_labelled, as_floats, has_labels, warn_about
from qtviz.files.tables.options import ReadOptions
from qtviz.qcases import similarity
from qtviz.qcases.base import CaseBase
from qtviz.qcases.naming import Axes, Naming, named
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.session.opening import read_case_base


def read_cases(
    *paths: Path | str,
    features: Path | str | None = None,
    axes: Axes = (),
    action_names: str | Sequence[str] = (),
    **options: Any,
) -> CaseBase:
    """The Q-tables in files, folders or .qtviz files. Options are those of `qtviz info`.

    `axes` and `action_names` are as for `qtviz analyze`, or lists; `axes` may also be a dict of
    each axis's size or values.
    """
    if not paths:
        raise SettingError("read_cases needs a file or a folder.")
    if not isinstance(features, Path | str | None):
        raise SettingError("features must name a file. Only case_base takes a DataFrame or a dict.")
    naming, reading = Naming.of(axes=axes, action_names=action_names), ReadOptions.of(**options)
    imported = read_case_base(list(map(Path, paths)), reading, Path(features) if features else None)
    warn_about(imported.reports)
    return named(imported.base, naming)


def compare(first: Any, second: Any, **settings: Any) -> similarity.Comparison:
    """The `value`, `policy` and `cosine` similarity of two tables. Settings: `span`, `ties`.

    The tables are arrays, data frames or dicts, and are read as `case_base` reads them.
    """
    checked, pair = AnalysisSettings.of(**settings), [_as_table(first), _as_table(second)]
    if not any_labelled(pair) and (pair[0].shape != pair[1].shape or not pair[0].size):
        raise SettingError(
            f"Only tables of one shape, with at least one cell, can be compared: these are "
            f"{pair[0].shape} and {pair[1].shape}."
        )
    found = aligned(pair)
    warn_about(found.reports)
    return similarity.compare(found.values[0], found.values[1], checked)


def _as_table(table: Any) -> Any:
    """One state's values are a table of one row."""
    if not has_labels(table):
        values = as_floats(table, "tables")
        return values[None] if values.ndim == 1 else values
    is_row = getattr(table, "ndim", 2) == 1 and table.index.nlevels == 1
    return table.to_frame(0).T if is_row else table
