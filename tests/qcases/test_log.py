from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from qtviz.qcases.agreement import score_states
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import REMOVAL, case_base
from qtviz.qcases.tables import DamagedCases, QTables
from qtviz.runs.table import ChunkedTable
from tests.qcases.samples import awkward, base_of


def with_removals(run, ids):
    rows = np.array([(run.steps - 1, id_, 0) for id_ in ids], REMOVAL)
    return replace(run, record=run.record.extended({"removals": rows}))


def test_any_moment_reads_back():
    values, visits = awkward("learned", 0, count=1500)
    run = with_removals(tables_run(base_of(values, visits), "run"), [0, 7, 8, 1499])
    assert len(run.record["cells"].chunks) > 1
    assert_array_equal(case_base(run, 9).tables.dense(), values[:9])
    assert_array_equal(case_base(run).tables.dense_visits(), np.delete(visits, [0, 7, 8, 1499], 0))
    assert len(case_base(run, 0)) == 0


@pytest.mark.parametrize(
    ("table", "field", "value", "cause"),
    [
        ("cells", "cell", 4, "outside"),
        ("cells", "cell", -1, "outside"),
        ("cells", "cell", 3, "twice"),
        ("cells", "value", -np.inf, "infinite"),
        ("cells", "visits", -2, "negative"),
        ("cases", "first_cell", 2**63 - 1, "not its own"),
        ("cases", "cell_count", 2**31 - 1, "not its own"),
        ("cases", "cell_count", -1, "not its own"),
        ("cases", "features", np.inf, "feature"),
        ("removals", "id", 3, "never stored"),
    ],
)
def test_a_damaged_record_is_refused(table, field, value, cause):
    ones = np.ones((3, 2, 2))
    run = with_removals(tables_run(base_of(ones, ones, {"f": [1, 2, 3]}), "run"), [2])
    rows = run.record[table].read()
    rows[field][0] = value
    record = run.record.replaced(**{table: ChunkedTable.empty(rows.dtype).extended(rows)})
    with pytest.raises(DamagedCases, match=cause):
        case_base(replace(run, record=record))


@pytest.mark.parametrize("stage", [build_tree, score_states])
def test_infinity_never_reaches_a_kernel(stage):
    with pytest.raises(DamagedCases, match="infinite"):
        stage(base_of([[[1, np.inf]], [[1, 2]]]))


def test_cells_may_be_listed_in_any_order():
    tables = QTables((1, 3), np.array([0, 2]), np.array([2, 0], np.int32), np.array([5.0, 7.0]))
    assert tables.checked().cells.tolist() == [0, 2]
    assert tables.checked().dense().tolist() == [[[7, 0, 5]]]
