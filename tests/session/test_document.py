import os
from contextlib import contextmanager

import pytest

from qtviz.domination.game import begin
from qtviz.domination.settings import DominationSettings
from qtviz.files.store.contents import Bookmark, Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import write_file
from qtviz.runs.errors import FileError
from qtviz.session import recovery
from qtviz.session.document import Document, Draft, FileDocument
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
    draft._recovery.close()


def test_an_opened_file_changes_only_when_it_is_saved(saved, domination_run, chess_run):
    before = saved.read_bytes()
    with Draft.open(saved) as draft:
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
    draft = Draft.open(saved)
    draft.add(chess_run)
    draft.commit()
    assert recovery.abandoned() == []
    crash(draft)
    (left,) = recovery.abandoned()
    with Draft.recover(left) as recovered:
        assert recovered.modified
        assert len(recovered.contents.runs) == 2
        assert_same_run(recovered.contents.runs[chess_run.id], chess_run)
    assert recovery.abandoned() == []


def test_saved_work_is_not_offered_after_a_crash(tmp_path, chess_run):
    draft = Draft()
    draft.add(chess_run)
    draft.commit()
    draft.save(tmp_path / "kept.qtviz")
    crash(draft)
    assert recovery.abandoned() == []


def test_save_refuses_to_overwrite_another_programs_work(saved, chess_run):
    with Draft.open(saved) as draft:
        write_file(saved, Contents().with_run(chess_run))
        with pytest.raises(FileError, match="Another program has changed"):
            draft.save(saved)
        draft.save(saved.with_name("mine.qtviz"))
    assert list(Reader(saved).read().runs) == [chess_run.id]


def test_a_draft_follows_a_writer_and_keeps_its_own_notes(tmp_path):
    path, run = tmp_path / "live.qtviz", begin(DominationSettings(games=2))
    with FileDocument(path, new=Contents()) as written, Draft.open(path) as draft:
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
    with Draft.open(path) as draft:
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
    with Draft() as draft:
        draft.add(chess_run)
        with as_plain_user(), pytest.raises(FileError, match=r"x\.qtviz: Permission denied"):
            draft.save(folder / "x.qtviz")
        assert draft.modified
        draft.save(tmp_path / "x.qtviz")


@pytest.mark.skipif(os.name == "nt", reason="Windows saves by way of the recovery file")
def test_save_needs_no_recovery_folder(saved, chess_run, domination_run, monkeypatch):
    monkeypatch.setenv("QTVIZ_DATA", str(saved))
    with Draft.open(saved) as draft:
        draft.add(chess_run)
        with pytest.raises(FileError, match="Cannot keep unsaved work in"):
            draft.commit()
        draft.save(saved)
        assert_same_run(draft.contents.runs[domination_run.id], domination_run)
    assert list(Reader(saved).read().runs) == [domination_run.id, chess_run.id]


def test_unsaved_work_on_a_hidden_file_is_offered_too(saved, chess_run):
    draft = Draft.open(saved.rename(saved.with_name(".run.qtviz")))
    draft.add(chess_run)
    draft.commit()
    crash(draft)
    assert [path.name for path in recovery.abandoned()] == ["run.qtviz"]


def test_following_does_not_license_saving_over_a_file_that_was_made_anew(saved, chess_run):
    with Draft.open(saved) as draft:
        with FileDocument(saved) as first:
            first.add(chess_run)
        write_file(saved, Contents())
        draft.follow()
        with pytest.raises(FileError, match="Another program has changed"):
            draft.save(saved)
