"""An engine in the window: best lines, a game's mistakes, case quality, and playing against it."""

from pathlib import Path

import chess
import pytest

import qtviz
from qtviz.chess import external
from qtviz.chess.schema import Source
from qtviz.files.store.contents import PgnText
from qtviz.gui.widgets.theme import theme
from qtviz.session.document import WindowDocument
from tests.chess.engines import assert_all_ended, greedy_engine, is_running, started
from tests.gui.chessboard import follow_link, front, type_move
from tests.gui.driving import count_colour, naming, pushing
from tests.gui.test_print import problems

GAME = '[White "A <b>"]\n[Black "B"]\n\n1. e4 e5 2. Qh5 (2. d4 exd4) Nf6 3. Qxf7+ Kxf7 0-1\n'


@pytest.fixture
def board(user):
    return user.add(PgnText("game.pgn", GAME), "chess")


def text(workspace):
    return " ".join(workspace.analysis.text.toPlainText().split())


def test_best_lines_follow_the_board_into_variations_and_can_be_played(
    user, board, installed_engine
):
    assert not started(installed_engine)
    board.model.show_ply(4)
    user.press("Shift+E")
    assert "Greedy, depth 1 +1.00 3. Qxe5+ +1.00 3. Qxf7+ +1.00 3. Qxh7" in text(board)
    advice = board.model.advice
    assert [arrow.move.uci() for arrow in advice.arrows] == ["h5e5", "h5f7", "h5h7"]
    assert (advice.label, advice.white_share) == ("+1.00", pytest.approx(0.591, abs=0.001))
    follow_link(user, board.analysis.text, "2/1")
    assert board.model.exploration.shown.move.uci() == "h5h7"
    assert "−8.00 3… Nxh7" in text(board)
    assert board.model.advice.board == board.model.exploration.shown.board
    assert len(started(installed_engine)) == 1
    board.analysis.close()
    assert_all_ended(installed_engine)
    assert board.model.advice is None


@pytest.mark.parametrize("ending", ["box", "document", "window", "cancel"])
def test_a_hanging_engine_neither_stalls_the_window_nor_outlives_its_use(
    user, board, tmp_path, ending
):
    engine = greedy_engine(tmp_path, "open(__file__ + '.hung', 'w'); time.sleep(600)")
    external.remember_engine(engine)
    user.press("B" if ending == "cancel" else "Shift+E", wait=False)
    user.until(Path(f"{engine}.hung").exists)
    user.press("Right", wait=False)
    user.until(lambda: board.board.view.scene.last == chess.Move.from_uci("e2e4"))
    if ending == "window":
        user.window.shut_down()
    elif ending == "document":
        user.window.files.install(WindowDocument(), "Untitled")
    elif ending == "cancel":
        user.app.jobs.cancel_all()
        user.settle()
    else:
        user.click(board.analysis.running)
    assert_all_ended(engine)


def test_a_missing_limited_or_crashing_engine_is_explained(user, board, tmp_path, monkeypatch):
    monkeypatch.setattr(external, "_KNOWN_ENGINES", [])
    user.press("Shift+E")
    assert "No chess engine was found" in text(board)
    engine = greedy_engine(tmp_path, "assert not board.move_stack", multipv=False)
    user.answering(naming(engine))
    user.press("E")
    assert external.find_engine("") == engine, "which the commands use too"
    user.press("Shift+E")
    assert "It gives only 1 line (MultiPV)" in text(board)
    user.press("Right")
    assert f"{engine} died" in text(board)
    assert not board.analysis.running.isChecked()
    assert not any(map(is_running, started(engine)))


def test_a_games_mistakes_are_one_edit_and_can_be_visited(user, board, installed_engine):
    before = board.model.moment.line.movetext
    user.press("B")
    assert "Mistakes ?! ? ?? A <b> 0 0 1 B 1 0 0" in text(board)
    assert "3. Qxf7+?? +1.00 → −8.00" in text(board)
    assert "Blunder. Qxe5+ was best." in board.model.moment.line.movetext
    assert count_colour(board.moves.list, theme().error, 40)
    assert count_colour(front(user, board.advantage).curves, theme().error)
    visited = [user.press(key) or board.model.moment.ply for key in ("J", "J", "J", "Shift+J")]
    assert visited == [4, 5, 4, 5]
    user.press("Ctrl+Z")
    assert board.model.moment.line.movetext == before
    assert_all_ended(installed_engine)


@pytest.fixture
def release(tmp_path):
    """The engine waits until this is called."""
    go = tmp_path / "go"
    waiting = f"while not os.path.exists({str(go)!r}): time.sleep(0.01)"
    external.remember_engine(greedy_engine(tmp_path, waiting))
    return go.touch


def test_an_analysis_that_ends_under_a_dialog_is_not_erased_by_it(user, board, release, tmp_path):
    engine = tmp_path / "greedy"

    def fill_in(dialog):
        dialog.boxes["Event"].setText("Club night")
        release()
        user.until(lambda: started(engine) and not any(map(is_running, started(engine))))
        user.qtbot.wait(300)
        pushing("Save")(dialog)

    user.press("B", wait=False)
    user.answering(fill_in)
    user.press("G")
    line = board.model.moment.line
    assert (line.tags["Event"], "Blunder." in line.movetext) == ("Club night", True)


def test_asking_for_another_games_mistakes_does_not_drop_the_first(user, release):
    board = user.add(PgnText("games.pgn", f"{GAME}\n{GAME}"), "chess")
    user.press("B", wait=False)
    user.press("Ctrl+Right", wait=False)
    user.until(lambda: board.model.moment.line.number == 1)
    user.press("B", wait=False)
    release()
    user.settle()
    assert list(board.model.edits) == [0]
    assert "still being analysed" in str(user.window.errors.pop())


def test_a_match_shows_verdicts_beside_sources_and_answers_the_question(user, installed_engine):
    match = qtviz.play_chess(player="mace1", games=3, depth=1)
    board = user.add(match.run, "chess")
    user.press("B")
    assert "Source" in text(board)
    assert "search" in text(board)
    user.press("Q")
    expected = qtviz.judge_cases(match, engine=installed_engine, sample=10, processes=1)
    assert expected.evidence in board.case_quality.text.toPlainText()
    assert board.case_quality.chart.spreads[-1].mean == expected.gain.mean
    assert not problems(board.case_quality)
    assert_all_ended(installed_engine)


def test_a_person_plays_the_engine(user, tmp_path):
    def set_up(dialog):
        assert not dialog.strength.isEnabled()
        user.choose(dialog.form.editors["opponent"].widget, "engine")
        assert dialog.strength.isEnabled()
        dialog.strength.choose("Depth 3")
        dialog.colour.choose("Black")
        pushing("Start")(dialog)

    user.press("Ctrl+3")
    user.answering(set_up)
    user.press("H")
    user.until(lambda: user.player and user.player.waiting is not None)
    type_move(user, "e5")
    user.until(lambda: user.player.run.steps == 4 and user.player.waiting is not None)
    run = user.player.run
    assert run.settings.engine_depth == 3
    assert run.record["steps"].column("source")[1:].tolist() == [
        Source.ENGINE,
        Source.HUMAN,
        Source.ENGINE,
    ]
    user.command("Take back my move")
    type_move(user, "d5")
    user.until(lambda: user.player.run.steps == 4)
    user.answering(naming(path := tmp_path / "unfinished.pgn"))
    user.command("The games as PGN…", wait=False)
    user.until(path.exists)
    assert "1... d5 { human }" in path.read_text()
    user.app.undo()
    type_move(user, "Nc6")
    user.until(lambda: user.player.run.steps == 6)  # The engine answers without being chosen again.
