"""Windows' rules for files, simulated: an open file cannot be replaced, and there is no `pread`."""

import os
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

import qtviz
from qtviz.files.store.database import uri_of
from qtviz.runs import output
from qtviz.runs.errors import FileError
from qtviz.runs.table import forget_paged_chunks
from qtviz.session.document import WindowDocument
from tests.records import assert_same_run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="lists open files through /proc")


@pytest.fixture(autouse=True)
def windows(monkeypatch):
    replace = Path.replace

    def replace_unless_open(source, target):
        if {source, target} & {link.resolve() for link in Path("/proc/self/fd").iterdir()}:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.delattr(os, "pread")


def stored_runs(path):
    """As another program sees them."""
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT body ->> '$.tables.games.length' FROM items").fetchall()


def test_sqlite_accepts_the_uri_of_a_file_on_a_share(tmp_path):
    assert uri_of(PureWindowsPath(r"C:\a b\x.qtviz")) == "file:///C:/a%20b/x.qtviz"
    assert uri_of(PureWindowsPath(r"\\server\share\x.qtviz")) == "file:////server/share/x.qtviz"
    share = PureWindowsPath(f"/{tmp_path}/x.qtviz")
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect(share.as_uri(), uri=True)
    sqlite3.connect(uri_of(share), uri=True).close()
    assert (tmp_path / "x.qtviz").exists()


def test_force_replaces_a_file_that_earlier_matches_still_read(tmp_path):
    path, expected = tmp_path / "run.qtviz", qtviz.play_domination(games=40).run
    first = qtviz.play_domination(games=40, out=path)
    assert stored_runs(path) == [(40,)]
    (read,) = qtviz.read_matches(path)
    read.save(path, force=True)
    qtviz.play_domination(games=1, seed=2, out=path, force=True)
    assert stored_runs(path) == [(1,)]
    forget_paged_chunks()
    assert_same_run(first.run, expected)
    assert_same_run(read.run, expected)


def test_a_recorder_finishes_and_starts_again_while_a_window_follows(tmp_path):
    recorder = qtviz.Recorder(path := tmp_path / "agent.qtviz")
    with WindowDocument.open(path) as window:
        recorder.add(np.eye(3))
        assert window.follow()
        recorder.close()
        assert stored_runs(path) == [(0,)]
        qtviz.Recorder(path, force=True).close()
        assert not window.follow()
        assert [run.steps for run in window.contents.runs.values()] == [1]


def test_a_window_holds_no_file_open_so_it_can_save_while_it_reopens(tmp_path):
    match = qtviz.play_domination(games=40)
    match.save(path := tmp_path / "run.qtviz")
    with WindowDocument.open(path) as draft, WindowDocument.open(path) as reopened:
        assert path not in {link.resolve() for link in Path("/proc/self/fd").iterdir()}
        draft.update(lambda contents: contents.with_notes(lesson="Saved"))
        draft.save(path)
        assert_same_run(reopened.contents.runs[match.run.id], match.run)


def test_another_programs_hold_is_waited_for_and_then_named(tmp_path, chess_run, monkeypatch):
    match, path = qtviz.Match(chess_run), tmp_path / "run.qtviz"
    match.save(path)
    threading.Timer(0.1, path.open("rb").close).start()
    match.save(path, force=True)
    monkeypatch.setattr(output, "_RENAME_PAUSE_SECONDS", 0)
    with path.open("rb"), pytest.raises(FileError, match="another program has it open"):
        match.save(path, force=True)
    assert list(tmp_path.iterdir()) == [path]
