"""Reading and comparing Q-tables."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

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
    side_table = Path(features) if features else None
    naming, reading = Naming.of(axes=axes, action_names=action_names), ReadOptions.of(**options)
    return named(read_case_base([Path(path) for path in paths], reading, side_table).base, naming)


def compare(first: ArrayLike, second: ArrayLike, **settings: Any) -> similarity.Comparison:
    """The `value`, `policy` and `cosine` similarity of two tables. Settings: `span`, `ties`."""
    return similarity.compare(first, second, AnalysisSettings.of(**settings))
