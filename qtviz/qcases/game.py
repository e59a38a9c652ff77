"""Imported or recorded Q-tables as a run, a case a step, so that they share the timeline."""

from typing import Any

import numpy as np

from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import case_dtypes, case_labels, case_rows, read_cases
from qtviz.qcases.own_similarity import PAIR, pairs_of
from qtviz.runs.game import Game
from qtviz.runs.record import Record
from qtviz.runs.run import Run
from qtviz.runs.settings import Settings
from qtviz.runs.table import ChunkedTable


def with_cases(record: Record, base: CaseBase) -> Record:
    """`record` with a further step for each case of `base`."""
    steps = np.zeros(len(base), record["steps"].dtype)
    steps["step"] = record.steps + np.arange(len(base))
    return record.extended({"steps": steps, **case_rows(base, record, steps["step"])})


def tables_run(base: CaseBase, name: str) -> Run[Settings]:
    record = with_cases(Record.empty(**case_dtypes(len(base.features))), base)
    about: dict[str, Any] = {"cases": case_labels(base)}
    if own := base.own_similarity:
        values, cases = pairs_of(own.matrix()), np.arange(len(base))
        rows = np.empty(len(values), PAIR)
        rows["step"], rows["value"] = np.repeat(cases, cases), values
        record = record.replaced(similarities=ChunkedTable.empty(PAIR).extended(rows))
        tree = own.centroid_tree
        about["own_similarity"] = {"name": own.name, "cases": len(base), "centroid_tree": tree}
    return Run(TABLES.name, TABLES.version, name, Settings(), record, about)


def check_cases(run: Run[Any]) -> None:
    """Raise `ValueError` unless the run has the tables and labels of a case log."""
    for name, dtype in case_dtypes(len(run.about["cases"]["features"])).items():
        if run.record[name].dtype != dtype:
            raise ValueError(f"its table of {name} has the wrong fields")
    if "own_similarity" in run.about:
        own = run.about["own_similarity"]
        described = isinstance(own["name"], str) and own.keys() >= {"cases", "centroid_tree"}
        if not described or run.record["similarities"].dtype != PAIR:
            raise ValueError("its own similarity is malformed")
    read_cases(run, np.empty(0, np.int64))


TABLES = Game("tables", 1, Settings, "case", 0.5, (), check_cases, has_qtables=True)
