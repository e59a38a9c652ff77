import shutil
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QAbstractButton

import qtviz
from qtviz.domination.game import begin
from qtviz.domination.settings import DominationSettings
from qtviz.files.store.contents import Contents, PgnText
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import write_file
from qtviz.gui.app import opened_window
from qtviz.gui.model.player import MAX_SPEED
from qtviz.gui.widgets.theme import DARK
from qtviz.qcases.log import case_base
from qtviz.runs.errors import FileError
from qtviz.session import recovery
from qtviz.session.document import WindowDocument
from tests.gui.driving import LEFT, PLAIN, Driver, naming, pushing
from tests.records import assert_same_run


def banner_button(user, text):
    (button,) = [
        b for b in user.window.findChildren(QAbstractButton) if b.text() == text and b.isVisible()
    ]
    return button


def test_a_run_saved_in_mid_game_reopens_and_plays_on_to_the_same_result(
    user, tmp_path, domination_run
):
    user.add(begin(domination_run.settings), "domination")
    for _ in range(5):
        user.press("Right")
    assert "•" in user.window.windowTitle()
    user.answering(naming(tmp_path / "half"))
    user.press("Ctrl+S")
    assert user.window.windowTitle() == "half — qtviz"
    user.press("Ctrl+N")
    assert user.app.sources() == {}
    user.answering(naming(tmp_path / "half.qtviz"))
    user.press("Ctrl+O")
    assert user.player.cursor == 5
    user.choose(user.window.transport.speed, MAX_SPEED)
    user.press("Space")
    user.press("Ctrl+S")
    (saved,) = Reader(tmp_path / "half.qtviz").read().runs.values()
    assert_same_run(saved, domination_run)


@pytest.mark.parametrize("name", ["bad.qtviz", "bad.pgn", "bad.npy", "bad.csv", "absent.json"])
def test_a_bad_file_is_named_and_nothing_open_is_lost(user, tmp_path, domination_run, name):
    user.add(domination_run, "domination")
    if name.startswith("bad"):
        (tmp_path / name).write_text("<b>not</b> what its name says")
    user.open(tmp_path / name)
    assert user.window.banner.isVisible()
    assert name in user.window.banner.message.text()
    assert list(user.app.sources()) == [domination_run.id]
    assert all(isinstance(error, FileError) for error in user.window.errors)
    user.window.errors.clear()


def test_closing_asks_about_unsaved_work(user, tmp_path, domination_run):
    user.add(domination_run, "domination")
    user.answering(pushing("Cancel"))
    user.press("Ctrl+Q")
    assert user.window.isVisible()
    user.answering(pushing("Save"), naming(tmp_path / "kept.qtviz"))
    user.press("Ctrl+Q", wait=False)
    user.until(lambda: not user.window.isVisible())
    assert list(Reader(tmp_path / "kept.qtviz").read().runs) == [domination_run.id]
    assert recovery.abandoned() == []


def test_a_failed_save_keeps_the_window_open(user, tmp_path, domination_run):
    write_file(path := tmp_path / "run.qtviz", Contents())
    user.open(path)
    user.add(domination_run, "domination")
    write_file(path, Contents().with_run(domination_run.until(3)))
    user.answering(pushing("Save"))
    user.press("Ctrl+Q")
    assert "Another program" in str(user.window.errors.pop())
    assert user.window.isVisible()


@pytest.mark.parametrize("answer", ["Save as…", "Overwrite their changes"])
def test_a_conflict_offers_ways_to_save_and_goes_with_a_save(user, tmp_path, chess_run, answer):
    path, mine = tmp_path / "run.qtviz", tmp_path / "mine.qtviz"
    write_file(path, Contents().with_run(chess_run))
    user.open(path)
    write_file(tmp_path / "theirs.qtviz", user.app.contents.with_notes(lesson="Theirs"))
    shutil.copyfile(tmp_path / "theirs.qtviz", path)
    user.add(PgnText("new.pgn", "1. e4 *"), "chess")
    user.press("Ctrl+S")
    assert "Another program" in str(user.window.errors.pop())
    if keeping := answer == "Save as…":
        user.answering(naming(mine))
    user.click(banner_button(user, answer))
    assert not user.window.banner.isVisible()
    assert Reader(path).read().notes.lesson == ("Theirs" if keeping else "")
    assert len(Reader(mine if keeping else path).read().pgns) == 1


def test_a_successful_save_takes_back_the_complaint_about_a_full_disk(user, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    user.add(PgnText("new.pgn", "1. e4 *"), "chess")
    user.answering(naming(tmp_path / "kept.qtviz"))
    user.press("Ctrl+S")
    with monkeypatch.context() as patch:
        patch.setattr("qtviz.files.store.database.write_database", full)
        user.press("Ctrl+S")
    assert "No space left" in str(user.window.errors.pop())
    assert user.window.banner.isVisible()
    user.press("Ctrl+S")
    assert not user.window.banner.isVisible()


def test_starting_a_run_keeps_the_last_and_removing_one_can_be_undone(user, domination_run):
    user.add(domination_run, "domination")
    user.press("Ctrl+R", wait=False)
    user.until(lambda: user.player.cursor > 0)
    assert user.player.run.settings.seed == domination_run.settings.seed + 1
    user.command("Remove this run or file")
    assert user.player.run is domination_run
    user.press("Ctrl+Z")
    assert len(user.app.sources()) == 2
    assert user.player.run.steps > 0


def test_live_work_reaches_the_recovery_file_unasked(user, data_folder):
    user.add(begin(DominationSettings()), "domination")
    user.press("Right")

    def kept_steps():
        files = data_folder.glob("recovery/*/Untitled.qtviz")
        return [run.steps for file in files for run in Reader(file).read().runs.values()]

    user.until(lambda: kept_steps() == [1])


def test_work_that_a_crash_left_is_offered_and_recovered(user, domination_run):
    crashed = WindowDocument()
    crashed.add(domination_run)
    crashed.commit()
    crashed._recovery.close(compact=False)
    user.window.files.offer_recovery()
    user.settle()
    user.window.banner.tell("Another message", {})
    user.click(banner_button(user, "Recover it"))
    assert_same_run(user.player.run, domination_run)
    assert user.app.document.modified


def test_an_error_in_a_worker_shows_with_details_and_the_app_goes_on(user):
    user.add(begin(DominationSettings()), "domination")
    user.player.intervene(lambda runner: 1 / 0)
    user.settle()
    assert isinstance(user.window.errors.pop(), ZeroDivisionError)
    user.click(banner_button(user, "Copy details"))
    assert "ZeroDivisionError" in QGuiApplication.clipboard().text()
    user.press("Right")
    assert user.player.cursor == 1


def test_a_dropped_array_opens_and_its_reading_can_be_corrected(user, tmp_path):
    np.save(path := tmp_path / "series.npy", values := np.arange(60.0).reshape(5, 4, 3) ** 2)
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(path)])
    user.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, mime, LEFT, PLAIN))
    user.settle()
    assert "1 table of 20 states × 3 actions" in user.window.banner.message.text()

    def as_checkpoints(dialog):
        dialog.form.editors["series"].widget.click()
        user.until(lambda: "5 tables of 4 states" in dialog.notes.toPlainText())
        assert dialog.table.model().index(1, 2).data() == "16"
        pushing("Use this reading")(dialog)

    user.answering(as_checkpoints)
    user.click(banner_button(user, "Preview and correct…"))
    (run,) = user.app.sources().values()
    assert np.array_equal(case_base(run).tables.dense(), values)
    assert user.window.pages.key == "cases"


def test_a_flat_table_is_refused_until_the_dialog_has_its_actions(user, tmp_path):
    np.savetxt(path := tmp_path / "flat.txt", values := np.arange(12) / 8 - 0.3)
    user.open(path)
    assert "actions option" in user.window.banner.message.text()

    def with_three_actions(dialog):
        dialog.form.editors["actions"].write(3)
        dialog.form.edited.emit()
        user.until(lambda: "1 table of 4 states × 3 actions" in dialog.notes.toPlainText())
        pushing("Use this reading")(dialog)

    user.answering(with_three_actions)
    user.click(banner_button(user, "Preview and correct…"))
    (run,) = user.app.sources().values()
    assert np.array_equal(case_base(run).tables.dense(), values.reshape(1, 4, 3))


def test_the_window_follows_a_recorder_from_its_first_table(user, tmp_path):
    with qtviz.Recorder(tmp_path / "agent.qtviz") as recorder:
        user.open(recorder.path)
        for count in (1, 2):
            recorder.add(np.eye(3) * count)
            user.until(lambda count=count: user.player and user.player.cursor == count)
    assert user.window.pages.key == "cases"
    assert not user.app.document.modified


def test_a_run_that_a_program_adds_waits_for_an_open_dialog(user, tmp_path):
    def record_meanwhile(dialog):
        recorder.add(np.eye(3))
        user.qtbot.wait(1200)
        shown.append(user.player)
        dialog.reject()

    shown = []
    with qtviz.Recorder(tmp_path / "agent.qtviz") as recorder:
        user.open(recorder.path)
        user.answering(record_meanwhile)
        user.press("Ctrl+O")
        user.until(lambda: user.player)
    assert shown == [None]


def test_merely_looking_at_files_is_not_unsaved_work(user, tmp_path):
    (tmp_path / "g.pgn").write_text("1. e4 e5 *")
    np.save(tmp_path / "q.npy", np.eye(3))
    user.open(tmp_path / "g.pgn", tmp_path / "q.npy")
    assert len(user.app.sources()) == 2
    assert not user.app.document.modified
    user.app.edit("name", lambda contents: contents.with_notes(lesson="Mine"))
    user.open(tmp_path / "g.pgn")
    assert user.app.document.modified


def test_a_dialog_about_the_old_document_closes_when_another_has_loaded(user, domination_run):
    user.add(domination_run, "domination")
    still_open = []

    def finish_loading(dialog):
        user.window.files.install(WindowDocument(), "Untitled")
        still_open.append(dialog.isVisible())
        dialog.reject()

    user.answering(finish_loading)
    user.press("Ctrl+E")
    assert still_open == [False]


def test_files_that_were_opened_or_saved_are_offered_again_in_the_next_window(user, tmp_path):
    (tmp_path / "a & b.pgn").write_text("1. e4 e5 *")
    user.open(tmp_path / "a & b.pgn")
    user.answering(naming(tmp_path / "kept.qtviz"))
    user.command("Save")
    user.window.shut_down()
    with opened_window(DARK, remembering=True) as window:
        window.show()
        later = Driver(user.qtbot, window)
        offered = [action.text() for action in window.actions() if "Reopen" in action.text()]
        folder = Path(tmp_path.name)
        assert offered == [f"Reopen {folder / name}" for name in ("kept.qtviz", "a && b.pgn")]
        later.command(offered[0])
        assert window.app.document.path == tmp_path / "kept.qtviz"


def test_reopening_the_open_file_shows_the_work_that_is_saved_on_the_way(user, tmp_path):
    user.answering(naming(tmp_path / "kept.qtviz"))
    user.command("Save")
    user.add(PgnText("new.pgn", "1. e4 *"), "chess")
    user.answering(pushing("Save"))
    user.command(f"Reopen {Path(tmp_path.name, 'kept.qtviz')}")
    assert [pgn.name for pgn in user.app.contents.pgns.values()] == ["new.pgn"]


def test_a_file_that_has_gone_is_offered_only_once_more(user, tmp_path):
    (tmp_path / "a.pgn").write_text("1. e4 *")
    user.open(tmp_path / "a.pgn")
    (tmp_path / "a.pgn").unlink()
    user.command(f"Reopen {Path(tmp_path.name, 'a.pgn')}")
    assert "a.pgn" in str(user.window.errors.pop())
    assert not [action for action in user.window.actions() if "Reopen" in action.text()]
