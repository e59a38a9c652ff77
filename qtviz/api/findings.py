"""Analysing case bases, with pandas frames as results."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qtviz.files.exports import findings as sheets
from qtviz.files.exports.convergence import convergence_sheet, require_convergence, settling_sheet
from qtviz.files.exports.sheets import Sheet
from qtviz.qcases import analysis
from qtviz.qcases.base import CaseBase
from qtviz.qcases.learning_curves import summary_of
from qtviz.qcases.own_tree import with_own_similarity
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.output import refuse_existing
from qtviz.session.opening import describe_tables

if TYPE_CHECKING:
    from pandas import DataFrame


def frame(sheet: Sheet) -> DataFrame:
    from pandas import DataFrame

    return DataFrame(dict(sheet))


def analyze(cases: CaseBase, **settings: Any) -> Findings:
    """Clusters, feature weights and invariants. Settings are `qtviz analyze`'s.

    `similarity` may also be a function from two tables to 0 to 1, or a matrix of the cases.
    """
    base, own = require_case_base(cases), settings.pop("similarity", None)
    if own is not None:
        settings["similarity"] = own if isinstance(own, str) else "own"
    checked = AnalysisSettings.of(**settings)
    if own is not None and not isinstance(own, str):
        if not callable(own) and checked.linkage == "centroid" and "linkage" not in settings:
            checked = checked.changed(linkage="average")  # a matrix says nothing of mean tables
        base = with_own_similarity(base, own, checked)
    return Findings(analysis.analyze(base, checked))


def require_case_base(cases: object) -> CaseBase:
    if not isinstance(cases, CaseBase):
        raise SettingError(
            f"cases must be a CaseBase, not {type(cases).__name__}. Make one with "
            "qtviz.case_base(tables), qtviz.read_cases(path) or match.cases()."
        )
    return cases


@dataclass(frozen=True, eq=False)
class Findings:
    """What `analyze` found. Each frame is what the export of the same name holds."""

    analysis: analysis.Analysis
    """The same as arrays, with the tree."""

    def __repr__(self) -> str:
        found = self.analysis
        sample = f", from a sample of {len(found.tree.leaves):,}" * self.sampled
        return f"<Findings: {describe_tables(found.base)}, {found.cut.count} clusters{sample}>"

    @property
    def sampled(self) -> bool:
        """Whether the tree is of a sample of the cases, marked in `clusters["in_sample"]`."""
        return self.analysis.tree.sampled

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
    def weights_note(self) -> str:
        """Whether the effects are adjusted for each other, and what counted as a run."""
        return self.analysis.effects.method

    @property
    def groups(self) -> DataFrame:
        return frame(sheets.groups_sheet(self.analysis))

    @property
    def group_means(self) -> DataFrame:
        return frame(sheets.group_means_sheet(self.analysis))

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
    def policy(self) -> dict[str, str | None]:
        """The decision tree's action in each state, both by their labels."""
        return sheets.policy_of(self.analysis)

    def state_rows(self, state: str | int) -> DataFrame:
        """A state's mean row and each case's, less their own means, with their best actions."""
        return frame(sheets.state_rows_sheet(self.analysis, state))

    @property
    def convergence(self) -> DataFrame:
        """A row per checkpoint. Its `attrs["answer"]` says when the policy settled."""
        found, groups = require_convergence(self.analysis), self.analysis.run_groups
        result = frame(convergence_sheet(self.analysis))
        result.attrs["answer"] = summary_of(found, groups)
        return result

    @property
    def settling(self) -> DataFrame:
        return frame(settling_sheet(self.analysis))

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
