"""Reading and comparing Q-tables."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from qtviz.files.tables.options import ReadOptions
from qtviz.qcases import similarity
from qtviz.qcases.base import CaseBase
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.session.opening import read_case_base

if TYPE_CHECKING:
    pass


def read_cases(*paths: Path | str, features: Path | str | None = None, **options: Any) -> CaseBase:
    """The Q-tables in files, folders or .qtviz files. Options are those of `qtviz info`."""
    if not paths:
        raise SettingError("read_cases needs a file or a folder.")
    side_table = Path(features) if features else None
    return read_case_base(
        [Path(path) for path in paths], ReadOptions.of(**options), side_table
    ).base


def compare(first: ArrayLike, second: ArrayLike, **settings: Any) -> similarity.Comparison:
    """The `value`, `policy` and `cosine` similarity of two tables. Settings: `span`, `ties`."""
    return similarity.compare(first, second, AnalysisSettings.of(**settings))
