"""Reading and analysing case bases, with pandas frames as results."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from qtviz.files.exports import findings as sheets
from qtviz.files.exports.sheets import Sheet, distinct
from qtviz.files.output import refuse_existing
from qtviz.files.tables.options import ReadOptions
from qtviz.qcases import analysis, similarity
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.retrieval import rank
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.session.opening import describe_tables, read_case_base

if TYPE_CHECKING:
    from pandas import DataFrame


def frame(sheet: Sheet) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(dict(sheet))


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


def analyze(cases: CaseBase, **settings: Any) -> Findings:
    """Clusters, feature weights and invariants. Settings are `qtviz analyze`'s."""
    return Findings(analysis.analyze(_base(cases), AnalysisSettings.of(**settings)))


def retrieve(
    cases: CaseBase, query: Mapping[str, object] | int, weights: ArrayLike | None = None
) -> DataFrame:
    """The cases by falling similarity, with each feature's contribution.

    The query is feature values by name, or the position of a case. Weights default to 1/n.
    """
    ranking = rank(_base(cases), _query(cases, query), weights)
    head: Sheet = {"case": cases.names, "id": cases.ids, "similarity": ranking.similarities}
    names = distinct((feature.name for feature in cases.features), head)
    return frame({**head, **dict(zip(names, ranking.contributions.T, strict=True))}).iloc[
        ranking.order
    ]


def _base(cases: object) -> CaseBase:
    if not isinstance(cases, CaseBase):
        raise SettingError(
            f"cases must be a CaseBase, not {type(cases).__name__}. Make one with "
            "qtviz.case_base(tables), qtviz.read_cases(path) or match.cases()."
        )
    return cases


def _query(cases: CaseBase, query: Any) -> ArrayLike:
    if isinstance(query, Integral) and -len(cases) <= int(query) < len(cases):
        return np.asarray(cases.feature_values[int(query)])
    if not hasattr(query, "keys"):
        raise SettingError(
            f"query cannot be {query!r:.60}: give features by name, or one of the "
            f"{len(cases):,} cases' positions."
        )
    if unknown := set(query.keys()) - {feature.name for feature in cases.features}:
        raise SettingError(f"The cases have no feature called {min(map(str, unknown))!r}.")
    return [_encoded(feature, query.get(feature.name)) for feature in cases.features]


def _encoded(feature: Feature, value: Any) -> float:
    if value is None:
        return np.nan
    if feature.levels:
        return [*feature.levels, str(value)].index(str(value))
    try:
        return float(value)
    except (TypeError, ValueError):
        raise SettingError(f"{feature.name} cannot be {value!r:.60}: it is a number.") from None


@dataclass(frozen=True, eq=False)
class Findings:
    """What `analyze` found. Each frame is what the export of the same name holds."""

    analysis: analysis.Analysis
    """The same as arrays, with the tree."""

    def __repr__(self) -> str:
        return (
            f"<Findings: {describe_tables(self.analysis.base)}, {self.analysis.cut.count} clusters>"
        )

    @property
    def cases(self) -> DataFrame:
        return frame(sheets.cases_sheet(self.analysis.base))

    @property
    def clusters(self) -> DataFrame:
        return frame(sheets.clusters_sheet(self.analysis))

    @property
    def weights(self) -> DataFrame:
        return frame(sheets.weights_sheet(self.analysis))

    @property
    def invariants(self) -> DataFrame:
        return frame(sheets.invariants_sheet(self.analysis))

    @property
    def rules(self) -> DataFrame:
        return frame(sheets.rules_sheet(self.analysis))

    @property
    def decisions(self) -> DataFrame:
        return frame(sheets.decisions_sheet(self.analysis))

    @property
    def similarities(self) -> DataFrame:
        return frame(sheets.similarities_sheet(self.analysis)).set_index("case")

    def export(self, what: str, path: Path | str, *, force: bool = False) -> None:
        """Write one of the frames as .csv or .json, `tables` as .npz, or `tree` as .nwk or .npy."""
        if what not in sheets.EXPORTS:
            raise SettingError(
                f"There is no export called {what!r}; try {', '.join(sheets.EXPORTS)}."
            )
        refuse_existing(Path(path), force=force, remedy="pass force=True")
        sheets.EXPORTS[what].write(self.analysis, Path(path))
