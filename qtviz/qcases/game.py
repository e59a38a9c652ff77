"""Imported or recorded Q-tables as a run, a case a step, so that they share the timeline."""

from typing import Any

import numpy as np

from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import case_dtypes, case_labels, case_rows, read_cases
from qtviz.runs.game import Game
from qtviz.runs.record import Record
from qtviz.runs.run import Run
from qtviz.runs.settings import Settings


def with_cases(record: Record, base: CaseBase) -> Record:
    """`record` with a further step for each case of `base`."""
    steps = np.zeros(len(base), record["steps"].dtype)
    steps["step"] = record.steps + np.arange(len(base))
    return record.extended({"steps": steps, **case_rows(base, record, steps["step"])})


def tables_run(base: CaseBase, name: str) -> Run[Settings]:
    record = with_cases(Record.empty(**case_dtypes(len(base.features))), base)
    return Run(TABLES.name, TABLES.version, name, Settings(), record, {"cases": case_labels(base)})


def check_cases(run: Run[Any]) -> None:
    """Raise `ValueError` unless the run has the tables and labels of a case log."""
    for name, dtype in case_dtypes(len(run.about["cases"]["features"])).items():
        if run.record[name].dtype != dtype:
            raise ValueError(f"its table of {name} has the wrong fields")
    read_cases(run, np.empty(0, np.int64))


TABLES = Game("tables", 1, Settings, "case", 0.5, (), check_cases, has_qtables=True)
