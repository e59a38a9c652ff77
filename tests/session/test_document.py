import math
import os
import shutil
from contextlib import contextmanager

import pytest

import qtviz
from qtviz.domination.game import begin
from qtviz.domination.settings import DominationSettings
from qtviz.files.store import blob_copy
from qtviz.files.store.contents import Bookmark, Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import write_file
from qtviz.qcases.game import tables_run
from qtviz.runs.errors import FileError
from qtviz.runs.table import forget_paged_chunks
from qtviz.session import recovery
from qtviz.session.document import Document, FileDocument, SaveConflict, WindowDocument
from qtviz.session.history import History
from qtviz.session.loop import RunLoop
from tests.records import assert_same_run


@pytest.fixture
def saved(tmp_path, domination_run):
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(domination_run))
    return path


@contextmanager
def as_plain_user():
    """Permissions mean nothing to root."""
    import filelock  # noqa: F401  the plain user may not be allowed to read the installation

    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def crash(draft):
    """Let go of the recovery file as a dying process does, without removing it."""
    draft._recovery.close(compact=False)


def test_an_opened_file_changes_only_when_it_is_saved(saved, domination_run, chess_run):
    before = saved.read_bytes()
    with WindowDocument.open(saved) as draft:
        assert not draft.modified
        draft.add(chess_run)
        draft.commit()
        assert draft.modified
        assert saved.read_bytes() == before
        draft.save(saved)
        assert not draft.modified
        assert_same_run(draft.contents.runs[domination_run.id], domination_run)
    assert list(Reader(saved).read().runs) == [domination_run.id, chess_run.id]
    assert recovery.abandoned() == []


def test_unsaved_work_is_offered_after_a_crash_but_not_while_its_window_lives(saved, chess_run):
    draft = WindowDocument.open(saved)
    draft.add(chess_run)
    draft.commit()
    assert recovery.abandoned() == []
    crash(draft)
    (left,) = recovery.abandoned()
    with WindowDocument.recover(left) as recovered:
        assert recovered.modified
        assert len(recovered.contents.runs) == 2
        assert_same_run(recovered.contents.runs[chess_run.id], chess_run)
    assert recovery.abandoned() == []


def test_saved_work_is_not_offered_after_a_crash(tmp_path, chess_run):
    draft = WindowDocument()
    draft.add(chess_run)
    draft.commit()
    draft.save(tmp_path / "kept.qtviz")
    crash(draft)
    assert recovery.abandoned() == []


def test_save_refuses_to_overwrite_another_programs_work(saved, chess_run):
    with WindowDocument.open(saved) as draft:
        write_file(saved, Contents().with_run(chess_run))
        with pytest.raises(FileError, match="Another program has changed"):
            draft.save(saved)
        draft.save(saved.with_name("mine.qtviz"))
    assert list(Reader(saved).read().runs) == [chess_run.id]


def test_a_draft_follows_a_writer_and_keeps_its_own_notes(tmp_path):
    path, run = tmp_path / "live.qtviz", begin(DominationSettings(games=2))
    with FileDocument(path, new=Contents()) as written, WindowDocument.open(path) as draft:
        loop = RunLoop(written, run)
        written.add(run)
        for _ in range(3):
            loop.advance()
            written.commit()
            assert draft.follow()
            assert draft.contents.runs[run.id].steps == loop.run.steps
        assert not draft.modified
        assert not draft.follow()
        marks = (Bookmark(source=run.id, cursor=1),)
        draft.update(lambda contents: contents.with_notes(bookmarks=marks))
        draft.commit()
        with pytest.raises(FileError, match="another program is writing it"):
            draft.save(path)
        loop.finish()
        written.close()
        assert draft.follow()
        draft.save(path)
    read = Reader(path).read()
    assert read.notes.bookmarks == marks
    assert_same_run(read.runs[run.id], loop.run)


def test_undo_brings_back_a_removed_run_even_after_saving_over_its_file(tmp_path):
    run = RunLoop(Document(), begin(DominationSettings(games=40))).finish()
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(run))
    with WindowDocument.open(path) as draft:
        history = History(draft)
        history.edit("remove", lambda contents: contents.without(run.id))
        draft.save(path)
        assert Reader(path).read().runs == {}
        history.undo()
        draft.save(path)
    assert_same_run(Reader(path).read().runs[run.id], run)


def test_undo_and_redo_keep_what_was_played_meanwhile():
    document, run = Document(), begin(DominationSettings(games=1))
    history, marks = History(document), (Bookmark(source=run.id, cursor=0),)
    history.edit("add", lambda contents: contents.with_run(run))
    history.edit("mark", lambda contents: contents.with_notes(bookmarks=marks))
    played = RunLoop(document, run).finish()
    history.undo()
    assert (document.contents.runs, document.contents.notes.bookmarks) == ({run.id: played}, ())
    history.undo()
    assert document.contents.runs == {}
    history.redo()
    history.redo()
    assert (document.contents.runs, document.contents.notes.bookmarks) == ({run.id: played}, marks)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_read_only_folder_is_named_and_the_work_stays_open(tmp_path, chess_run):
    (folder := tmp_path / "locked").mkdir(mode=0o555)
    with WindowDocument() as draft:
        draft.add(chess_run)
        with as_plain_user(), pytest.raises(FileError, match=r"x\.qtviz: Permission denied"):
            draft.save(folder / "x.qtviz")
        assert draft.modified
        draft.save(tmp_path / "x.qtviz")


def test_save_needs_no_recovery_folder(saved, chess_run, domination_run, monkeypatch):
    monkeypatch.setenv("QTVIZ_DATA", str(saved))
    with WindowDocument.open(saved) as draft:
        draft.add(chess_run)
        with pytest.raises(FileError, match="Cannot keep unsaved work in"):
            draft.commit()
        draft.save(saved)
        assert_same_run(draft.contents.runs[domination_run.id], domination_run)
    assert list(Reader(saved).read().runs) == [domination_run.id, chess_run.id]


def test_unsaved_work_on_a_hidden_file_is_offered_too(saved, chess_run):
    draft = WindowDocument.open(saved.rename(saved.with_name(".run.qtviz")))
    draft.add(chess_run)
    draft.commit()
    crash(draft)
    assert [path.name for path in recovery.abandoned()] == ["run.qtviz"]


def test_following_does_not_license_saving_over_a_file_that_was_made_anew(saved, chess_run):
    with WindowDocument.open(saved) as draft:
        with FileDocument(saved) as first:
            first.add(chess_run)
        write_file(saved, Contents())
        draft.follow()
        with pytest.raises(FileError, match="Another program has changed"):
            draft.save(saved)


@pytest.fixture(scope="module")
def long_run():
    """Long enough to have full chunks, which are read from a file only when they are needed."""
    return RunLoop(Document(), begin(DominationSettings(games=40))).finish()


def copy_keeping_the_time(other, path):
    status = path.stat()
    shutil.copyfile(other, path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("put", [shutil.copyfile, copy_keeping_the_time, os.replace])
@pytest.mark.parametrize("theirs", ["bookmark", "other document", "shorter run", "cut", "text"])
def test_whatever_is_put_in_the_opened_files_place_both_versions_survive(
    tmp_path, long_run, chess_run, put, theirs, monkeypatch
):
    monkeypatch.setattr(blob_copy, "MEMORY_BYTES", 100_000)
    path, other, mine = (tmp_path / f"{name}.qtviz" for name in ("run", "other", "mine"))
    write_file(path, original := Contents().with_run(long_run))
    versions = {
        "bookmark": original.with_notes(bookmarks=(Bookmark(source=long_run.id, cursor=1),)),
        "other document": Contents().with_run(chess_run),
        "shorter run": Contents().with_run(long_run.until(9)),
    }
    if theirs in versions:
        write_file(other, versions[theirs])
    else:
        other.write_bytes(path.read_bytes()[:5000] if theirs == "cut" else b"notes")
    written = other.read_bytes()
    with WindowDocument.open(path) as draft:
        put(other, path)
        forget_paged_chunks()
        assert not draft.follow()
        draft.update(lambda contents: contents.with_notes(lesson="Mine"))
        draft.commit()
        with pytest.raises(SaveConflict):
            draft.save(path)
        draft.save(mine)
    assert path.read_bytes() == written
    kept = Reader(mine).read()
    assert kept.notes.lesson == "Mine"
    assert_same_run(kept.runs[long_run.id], long_run)


@pytest.mark.parametrize(
    "disturb",
    [
        lambda path: path.unlink(),
        lambda path: path.rename(path.with_name("moved.qtviz")),
        lambda path: os.utime(path, (1, 1)),
        lambda path: write_file(path, Reader(path).read()),
    ],
)
def test_a_change_that_adds_nothing_to_the_file_does_not_stop_a_save(tmp_path, long_run, disturb):
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(long_run))
    with WindowDocument.open(path) as draft:
        for title in ("First", "Second"):
            disturb(path)
            assert not draft.follow()
            draft.update(lambda contents, title=title: contents.with_notes(lesson=title))
            draft.save(path)
    assert_same_run(Reader(path).read().runs[long_run.id], long_run)


def test_saving_twice_is_no_conflict_with_any_kind_of_run(tmp_path, domination_run, chess_run):
    tables = tables_run(qtviz.case_base([[[1, math.nan]]], features={"kind": ["a"]}), "tables")
    branch = qtviz.Match(domination_run).fork(9, alpha=1, games=1).run
    with WindowDocument() as draft:
        for run in (tables, chess_run, domination_run, branch):
            draft.add(run)
            draft.save(tmp_path / "all.qtviz")
        draft.save(tmp_path / "all.qtviz")
    assert len(Reader(tmp_path / "all.qtviz").read().runs) == 4


def test_a_change_made_during_a_save_is_not_erased(saved):
    with WindowDocument.open(saved) as draft, pytest.raises(SaveConflict):
        draft.save(saved, lambda _: saved.write_text("theirs"))
    assert saved.read_text() == "theirs"


def test_a_run_that_both_sides_played_on_is_a_conflict(tmp_path, long_run):
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(long_run.until(10)))
    with WindowDocument.open(path) as draft:
        draft.add(long_run.until(20))
        write_file(path, Contents().with_run(long_run))
        assert not draft.follow()
        with pytest.raises(SaveConflict):
            draft.save(path)


def test_a_saved_file_is_followed_when_a_command_resumes_it(tmp_path, long_run):
    with WindowDocument(Contents().with_run(long_run.until(10))) as draft:
        draft.save(path := tmp_path / "run.qtviz")
        with FileDocument(path) as resumed:
            resumed.add(long_run)
        assert draft.follow()
        assert not draft.modified
        draft.save(path)
    assert_same_run(Reader(path).read().runs[long_run.id], long_run)


def test_a_file_opens_even_with_no_room_for_a_private_copy(tmp_path, long_run, monkeypatch):
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(long_run))
    monkeypatch.setattr(blob_copy, "MEMORY_BYTES", 100_000)
    monkeypatch.setenv("QTVIZ_DATA", str(path))
    with WindowDocument.open(path) as draft:
        assert_same_run(draft.contents.runs[long_run.id], long_run)


def test_a_file_that_is_overwritten_while_it_opens_is_read_again(tmp_path, long_run, chess_run):
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(long_run))
    write_file(other := tmp_path / "other.qtviz", Contents().with_run(chess_run))

    def overwrite_once(share):
        if other.exists():
            shutil.copyfile(other, path)
            other.unlink()

    with WindowDocument.open(path, overwrite_once) as draft:
        assert_same_run(draft.contents.runs[chess_run.id], chess_run)
