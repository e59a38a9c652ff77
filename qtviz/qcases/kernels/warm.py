"""Compiles the analysis kernels."""

from qtviz.qcases.analysis import analyze
from qtviz.qcases.base import CaseBase
from qtviz.qcases.retrieval import rank
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.tables import QTables


def warm() -> None:
    base = CaseBase.of(QTables.from_dense([[[1, 2]], [[2, 1]], [[4, 1]]]))
    rank(base, ())
    for similarity in ("value", "policy", "cosine"):
        analyze(base, AnalysisSettings(similarity=similarity, pair_share=0.5))
