import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qtviz.runs.record import EVENT, STEP, Record
from qtviz.runs.table import ChunkedTable

ROW = np.dtype([STEP, ("value", "<i8")])


def rows_of(steps, first_value=0):
    return np.array([(step, first_value + i) for i, step in enumerate(steps)], ROW)


@given(st.lists(st.integers(-1, 12)), st.integers(1, 5), st.integers(1, 7), st.integers(-2, 14))
def test_a_table_reads_like_the_array_it_was_filled_from(steps, capacity, batch, cursor):
    rows, table = rows_of(sorted(steps)), ChunkedTable(ROW, capacity)
    for start in range(0, len(rows), batch):
        table = table.extended(rows[start : start + batch])
    assert table.read().tolist() == rows.tolist()
    assert table.read(2, -1).tolist() == rows[2:-1].tolist()
    assert table.column("value", 1).tolist() == rows["value"][1:].tolist()
    assert table.take(np.arange(0, len(rows), 3)).tolist() == rows[::3].tolist()
    assert table.until(cursor).read().tolist() == rows[rows["step"] < cursor].tolist()
    assert [table.row(i).item() for i in range(len(rows))] == rows.tolist()


@given(st.integers(0, 9), st.integers(1, 5))
def test_extending_a_snapshot_leaves_every_other_snapshot_alone(cursor, capacity):
    trunk = ChunkedTable(ROW, capacity).extended(rows_of(range(9)))
    branch = trunk.until(cursor).extended(rows_of(range(cursor, 12), 100))
    longer = trunk.extended(rows_of([9, 10], 200))
    assert trunk.column("value").tolist() == [*range(9)]
    assert longer.column("value").tolist() == [*range(9), 200, 201]
    assert branch.column("value").tolist() == [*range(cursor), *range(100, 112 - cursor)]


def test_rows_outside_a_table_are_refused():
    table = ChunkedTable(ROW, 8).extended(rows_of(range(3)))
    with pytest.raises(IndexError):
        table.row(3)
    with pytest.raises(IndexError):
        table.take(np.array([1, 3]))


def test_a_record_finds_games_and_events():
    bare = np.dtype([STEP])
    record = Record.empty().extended(
        {
            "steps": np.arange(10, dtype="<i4").view(bare),
            "games": np.array([(3,), (7,)], bare),
            "events": np.array([(1, 0), (4, 1), (8, 0)], EVENT),
        }
    )
    assert [record.game_at(cursor) for cursor in range(11)] == [0] * 5 + [1] * 4 + [2] * 2
    assert [record.game_span(game) for game in range(3)] == [range(4), range(4, 8), range(8, 10)]
    assert [record.next_event(cursor, {0}) for cursor in (0, 2, 9)] == [2, 9, None]
    assert record.next_event(2, {0}, stop=8) is None
    assert [record.previous_event(cursor, {0, 1}) for cursor in (2, 5, 6, 10)] == [None, 2, 5, 9]


def test_two_threads_that_extend_one_snapshot_each_get_their_own_rows(monkeypatch):
    def slow_fill(chunk, rows, fill=ChunkedTable._fill):
        time.sleep(0.02)
        return fill(chunk, rows)

    monkeypatch.setattr(ChunkedTable, "_fill", staticmethod(slow_fill))
    trunk = ChunkedTable(ROW, 8).extended(rows_of([0]))
    with ThreadPoolExecutor(2) as pool:
        grown = list(pool.map(lambda value: trunk.extended(rows_of([1], value)), (10, 20)))
    assert [table.column("value").tolist() for table in grown] == [[0, 10], [0, 20]]
