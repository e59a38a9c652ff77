"""A writer is cut off at every call that touches a file, and at every byte of its log."""

import os
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import pytest

from qtviz.files.store.contents import Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import Writer
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import FileError
from qtviz.runs.table import ChunkedTable
from tests.records import assert_same_run

FILE_CALLS = {"open", "write", "truncate", "fsync", "fstat", "replace", "unlink", "execute"}
STEPS = (1, 2, 5, 6, 9)


def growing_run():
    """Snapshots of a run with chunks of a few rows, all still in memory."""
    values = np.arange(1.0, 19).reshape(9, 1, 2)
    run = tables_run(CaseBase.of(QTables.from_dense(values)), "tiny")
    small = {
        name: ChunkedTable(table.dtype, 4).extended(table.read())
        for name, table in run.record.tables.items()
    }
    whole = replace(run, id="tiny", record=run.record.replaced(**small))
    return [Contents().with_run(whole.until(steps)) for steps in STEPS]


def run_in(contents):
    (run,) = contents.runs.values()
    return run


def check_and_resume(path, least):
    """The file holds one of the snapshots, no earlier than `least`, and can take the rest."""
    snapshots, writer = growing_run(), Writer(path)
    run = run_in(writer.contents)
    assert run.steps >= least
    assert_same_run(run, run_in(snapshots[STEPS.index(run.steps)]))
    writer.commit(growing_run()[-1])
    assert_same_run(run_in(Reader(path).read()), run_in(snapshots[-1]))
    writer.close()
    assert_same_run(run_in(Reader(path).read()), run_in(snapshots[-1]))


@contextmanager
def after_each_file_call(action):
    def profile(frame, event, function):
        if event == "c_return" and function.__name__ in FILE_CALLS:
            action()

    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(None)


def test_the_file_alone_is_whole_after_every_call_of_its_writers(tmp_path):
    path, snapshots, committed, states = tmp_path / "run.qtviz", growing_run(), [0], {}

    def remember():
        with suppress(FileNotFoundError):
            states[path.read_bytes()] = committed[-1]

    def commit(writer, snapshots):
        for snapshot in snapshots:
            writer.commit(snapshot)
            committed.append(run_in(snapshot).steps)

    with after_each_file_call(remember):
        commit(first := Writer(path, new=snapshots[0]), snapshots[1:4])
        first.close(compact=False)
        committed.append(STEPS[2])
        os.truncate(path, path.stat().st_size - 9)
        commit(second := Writer(path), growing_run()[3:])
        second.close()
    assert len(states) > 15
    for state, least in states.items():
        (copy := tmp_path / "copy.qtviz").write_bytes(state)
        check_and_resume(copy, least)


@pytest.fixture
def logged(tmp_path):
    """A file whose writer died, and its size after each commit."""
    path, snapshots, sizes = tmp_path / "run.qtviz", growing_run(), []
    writer = Writer(path, new=snapshots[0])
    for snapshot in snapshots:
        writer.commit(snapshot)
        sizes.append(path.stat().st_size)
    writer.close(compact=False)
    return path, sizes


def test_a_log_cut_at_any_byte_gives_its_last_whole_commit(logged):
    path, sizes = logged
    for size in range(sizes[-1], sizes[0] - 1, -1):
        os.truncate(path, size)
        expected = STEPS[np.searchsorted(sizes, size, side="right") - 1]
        assert run_in(Reader(path).read()).steps == expected


@pytest.mark.parametrize("lost", [0, 5, 100])
def test_zeros_that_a_power_cut_leaves_at_the_end_are_dropped(logged, lost):
    path, sizes = logged
    path.write_bytes(path.read_bytes()[: sizes[-1] - lost] + bytes(4096))
    check_and_resume(path, STEPS[-2])


def test_damage_inside_a_log_is_refused_and_not_taken_for_its_end(logged):
    path, sizes = logged
    original = path.read_bytes()
    for place in range(sizes[0], sizes[-2], 23):
        damaged = bytearray(original)
        damaged[place] ^= 1
        path.write_bytes(damaged)
        with pytest.raises(FileError, match="is damaged: one of its commits"):
            Writer(path)
        assert path.read_bytes() == damaged


def test_ctrl_c_after_any_call_of_a_commit_leaves_a_writer_that_can_go_on(tmp_path):
    for stop in range(1000):
        snapshots, calls = growing_run(), iter(range(stop))
        writer = Writer(path := tmp_path / "run.qtviz", new=snapshots[0])
        writer.commit(snapshots[1])

        def interrupt(calls=calls):
            if next(calls, None) is None:
                raise KeyboardInterrupt

        interrupted = True
        with suppress(KeyboardInterrupt), after_each_file_call(interrupt):
            writer.commit(snapshots[3])
            interrupted = False
        writer.commit(snapshots[4])
        assert_same_run(run_in(Reader(path).read()), run_in(growing_run()[4]))
        writer.close()
        assert_same_run(run_in(Reader(path).read()), run_in(growing_run()[4]))
        if not interrupted:
            break
    assert 10 < stop < 999


def test_the_next_writer_removes_a_killed_ones_temporary_file(logged):
    path, _ = logged
    path.with_name(".run.qtviz.tmp").write_text("half a database")
    Writer(path).close()
    assert list(path.parent.iterdir()) == [path]
