"""The user's own variations, comments, glyphs and arrows are kept."""

import io
from pathlib import Path

import chess
import chess.pgn
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import qtviz
from qtviz.files.store.contents import PgnText
from qtviz.gui.model.player import MAX_SPEED
from qtviz.runs.folders import data_folder
from qtviz.session.document import WindowDocument
from tests.chess.oracle import play
from tests.gui.chessboard import cells, centre, drag, paste, type_move
from tests.gui.driving import naming, pushing

SECOND = '\n\n[Black "B"]  [White "A"]\n1.d4   d5 ; as it was\n*\n'
GAMES = '[White "First"]\n[Result "1-0"]\n\n1. e4 {[%clk 0:05:00] Best.} e5 2. Nf3 1-0' + SECOND
RIGHT = Qt.MouseButton.RightButton


@pytest.fixture
def chess_(user):
    return user.add(PgnText("games.pgn", GAMES), "chess")


def exported(user, tmp_path):
    (path := tmp_path / "out.pgn").unlink(missing_ok=True)
    user.answering(naming(path))
    user.command("The games as PGN…")
    return path


def movetext(user):
    return " ".join(user.workspace.model.moment.line.movetext.split())


def test_a_variation_outlasts_its_game_and_is_saved_recovered_and_exported(user, chess_, tmp_path):
    user.app.document.save(tmp_path / "mine.qtviz")
    for move in ("e2e4", "c7c5", "g1f3"):
        drag(user, move)
    user.press("5")
    assert user.app.document.modified
    assert (chess_.board.view.scene.glyph[0], cells(chess_.games.list)[0][0]) == ("!?", "✎ 1")
    user.press("Ctrl+Right")
    user.press("Ctrl+Left")
    wanted = "1. e4 {[%clk 0:05:00] Best.} 1... e5 (1... c5 2. Nf3 $5) 2. Nf3 1-0"
    assert movetext(user) == wanted
    assert exported(user, tmp_path).read_text() == GAMES.split("1. e4")[0] + wanted + SECOND
    user.app.document.commit()
    copy = tmp_path / "recovered.qtviz"
    newest = max(data_folder().glob("recovery/*/*.qtviz"), key=lambda path: path.stat().st_mtime)
    copy.write_bytes(newest.read_bytes())
    assert WindowDocument.open(copy).contents.notes == user.app.contents.notes
    user.press("Ctrl+S")
    user.press("Ctrl+N")
    user.open(tmp_path / "mine.qtviz")
    assert movetext(user) == wanted


def test_edits_by_key_and_menu_are_undone_and_redone_and_the_board_follows(user, chess_):
    view, moves = chess_.board.view, chess_.moves.list
    for move in ("e4", "c5", "c3"):
        type_move(user, move)
    user.press("P")
    assert movetext(user).endswith("1... c5 (1... e5 2. Nf3) 2. c3 1-0")
    assert (view.heading.title, user.player.cursor) == ("Game 1 · 2. c3", 4)
    user.click(moves, moves.boxes()[2].center(), button=RIGHT)
    menu = QApplication.activePopupWidget()
    next(action for action in menu.actions() if action.text().startswith("Delete")).trigger()
    menu.close()
    user.settle()
    assert movetext(user).endswith("1... e5 2. Nf3 1-0")
    assert view.heading.title == "Game 1 · 1. e4"
    for _ in range(4):
        user.press("Ctrl+Z")
    assert (user.app.contents.notes.games, view.heading.title) == ({}, "Game 1 · 1. e4")
    user.press("Ctrl+Y")
    assert "(1... c5)" in movetext(user)


def test_the_dialog_sets_a_comment_glyphs_and_arrows_and_stays_open_on_a_fault(user, chess_):
    def annotate(dialog):
        assert dialog.comment.toPlainText() == "Best."
        QTest.keyClicks(dialog.comment, " By test.")
        dialog.arrows.setText("g1f3, pink d4")
        QTest.keyClick(dialog.comment, Qt.Key.Key_Return)
        assert "pink d4" in dialog.problem.text()
        dialog.arrows.setText("g1f3, Red d4")
        list(dialog.glyphs)[1].choose(14)
        QTest.keyClick(dialog.comment, Qt.Key.Key_Return)

    user.press("Right")
    user.answering(annotate)
    user.press("C")
    comment = "{ [%clk 0:05:00] Best. By test. [%csl Rd4] [%cal Gg1f3] }"
    assert movetext(user).startswith(f"1. e4 $14 {comment} 1... e5")
    view = chess_.board.view
    user.click(view, centre(view, "d4"), button=RIGHT)
    assert view.scene.drawn[0] == (chess.D4, chess.D4, "green")
    user.click(view, centre(view, "d4"), button=RIGHT)
    assert view.scene.drawn == [(chess.G1, chess.F3, "green")]
    user.press("Shift+A")
    assert "%c" not in movetext(user).replace("%clk", "")


def tagging(result, **tags):
    def fill_in(dialog):
        for name, value in tags.items():
            dialog.boxes[name].setText(value)
        dialog.outcome.choose(result)
        pushing("Save")(dialog)

    return fill_in


def test_a_file_that_loads_under_a_dialog_is_not_given_its_edit(user, chess_, tmp_path):
    def fill_in_slowly(dialog):
        QTest.qWait(300)
        tagging("1-0", White="Renamed")(dialog)

    first = chess_.source_id
    (tmp_path / "other.pgn").write_text(SECOND)
    user.window.files.open([tmp_path / "other.pgn"])
    user.answering(fill_in_slowly)
    user.command("The game's players, date and result…")
    assert chess_.model.moment.line.tags["White"] == "A"
    user.app.show(first)
    user.settle()
    assert chess_.model.moment.line.tags["White"] == "Renamed"


def test_ones_own_game_is_given_its_players_and_result(user, tmp_path):
    def fill_in(dialog):
        tagging("0-1", White='Jo "Rook" Müller', BlackElo="1850", Date="31/5/24")(dialog)
        assert dialog.isVisible()
        tagging("0-1", Date="2024.05.31")(dialog)

    user.press("Ctrl+3")
    user.press("N")
    for move in ("f2f3", "e7e5", "g2g4", "d8h4"):
        drag(user, move)
    user.answering(fill_in)
    user.press("G")
    assert user.workspace.model.moment.ply == 4
    user.app.document.save(tmp_path / "mine.qtviz")
    user.press("Ctrl+N")
    games = user.open(tmp_path / "mine.qtviz").games
    games.search.setText("muller")
    user.settle()
    assert cells(games.list) == [["✎ 1", 'Jo "Rook" Müller', "", "0–1", "2024"]]
    text = exported(user, tmp_path).read_text("utf-8")
    tags = chess.pgn.read_headers(io.StringIO(text))
    assert (tags["Result"], tags["BlackElo"], tags["Event"]) == ("0-1", "1850", "Analysis")
    assert r'[White "Jo \"Rook\" Müller"]' in text
    assert text.endswith("]\n\n1. f3 e5 2. g4 Qh4# 0-1\n")


def test_a_changed_main_line_points_to_the_result_which_is_edited_and_undone(
    user, chess_, tmp_path
):
    said = []
    user.app.status_message.connect(said.append)
    drag(user, "d2d4")
    assert not said
    user.press("Shift+P")
    assert "the result is still 1–0" in said[-1]
    before = exported(user, tmp_path).read_text()
    user.answering(tagging("*", White=""))
    user.press("G")
    after = exported(user, tmp_path).read_text()
    assert ("First" in after, "1-0" in after, after.endswith(") *" + SECOND)) == (
        False,
        False,
        True,
    )
    user.press("Ctrl+Z")
    assert exported(user, tmp_path).read_text() == before


def test_a_search_does_not_drop_edited_games_from_the_export_unasked(user, chess_, tmp_path):
    drag(user, "d2d4")
    chess_.games.search.setText("B")
    user.settle()
    assert chess_.games.listed == [1]
    user.answering(pushing("Export all games"), naming(tmp_path / "all.pgn"))
    user.command("The games as PGN…")
    assert "(1. d4)" in (tmp_path / "all.pgn").read_text()


def test_the_export_does_not_offer_to_write_over_the_opened_file(user, chess_):
    def cancel(dialog):
        offered.extend(Path(name).name for name in dialog.selectedFiles())
        dialog.reject()

    offered = []
    user.answering(cancel)
    user.command("The games as PGN…")
    assert offered == ["games exported.pgn"]


def test_python_saves_a_match_with_its_annotations(user, tmp_path):
    user.add(play(games=1, depth=1), "chess")
    user.press("3")
    user.app.document.save(tmp_path / "noted.qtviz")
    qtviz.read_matches(tmp_path / "noted.qtviz")[0].save(tmp_path / "copy.qtviz")
    qtviz.read_matches(tmp_path / "copy.qtviz")[0].save(tmp_path / "copy.pgn")
    assert "$3" in (text := (tmp_path / "copy.pgn").read_text())
    assert text == exported(user, tmp_path).read_text()


def test_a_moves_source_does_not_run_into_ones_own_comment(user, tmp_path):
    model = user.add(play(games=1, depth=1), "chess").model
    place = model.moment.line.find(model.moment.line.moves[:1])
    model.notes.edit("comment", place, lambda editor: editor.set_comment(place, "Found by"))
    with exported(user, tmp_path).open() as file:
        first = chess.pgn.read_game(file).next()
    assert (first.comments, first.next().comments) == (["Found by (search)"], ["search"])


def test_notes_on_a_match_stay_with_it_and_leave_its_record_alone(user, tmp_path):
    workspace = user.add(run := play(games=2, depth=1), "chess")
    workspace.show_game(1)
    line = workspace.model.moment.line
    other = next(move for move in line.start.legal_moves if move != line.moves[0])
    user.press("X")
    drag(user, other.uci())
    user.press("1")
    user.press("Shift+V")
    user.press("2")
    assert list(user.app.contents.runs.values()) == [run]
    with exported(user, tmp_path).open() as file:
        first, second = chess.pgn.read_game(file), chess.pgn.read_game(file)
    assert [len(game.variations) for game in (first, second)] == [1, 2]
    assert [(node.move, node.nags) for node in second.variations] == [
        (line.moves[0], {2}),
        (other, {1}),
    ]
    assert list(second.mainline_moves()) == line.moves
    assert all(node.comments for node in second.mainline())
    assert str(second).endswith(line.result)


def test_a_move_from_a_pasted_position_or_on_a_new_board_makes_a_game(user, chess_, tmp_path):
    paste(user, fen := "4k3/8/8/8/8/8/4P3/4K3 b - - 0 40")
    assert len(user.app.contents.pgns) == 1
    for move in ("e8d7", "e2e4"):
        drag(user, move)
    with exported(user, tmp_path).open() as file:
        game = chess.pgn.read_game(file)
    assert (game.headers["FEN"], str(game.mainline_moves())) == (fen, "40... Kd7 41. e4")
    user.press("N")
    type_move(user, "d4")
    assert (len(user.app.contents.pgns), movetext(user)) == (3, "1. d4 *")


def test_moves_on_a_learned_case_base_are_kept_too(user, chess_, tmp_path):
    user.press("L")
    for move in ("c2c4", "e7e5"):
        drag(user, move)
    user.press("X")
    user.press("Right")
    drag(user, "c7c5")
    assert exported(user, tmp_path).read_text().strip().endswith("1. c4 e5 (1... c5) *")


def test_moves_tried_on_a_learned_case_base_outlast_the_start_of_its_match(user, chess_, tmp_path):
    user.press("L")
    for move in ("h2h4", "a7a5"):
        drag(user, move)
    stale = chess_.model.exploration.place
    user.player.set_speed(MAX_SPEED)
    user.player.play()
    user.until(lambda: user.player.finished)
    user.player.seek(3)
    user.settle()
    with pytest.raises(qtviz.QtvizError, match="no longer has this position"):
        chess_.model.notes.edit("comment", stale, lambda editor: editor.add_comment(stale, "Mine"))
    with exported(user, tmp_path).open() as file:
        tried = chess.pgn.read_game(file).variations[1]
    assert [tried.san(), tried.next().san()] == ["h4", "a5"]


def test_deleting_a_move_of_a_match_is_refused_with_the_reason(user, chess_run):
    user.add(chess_run, "chess")
    user.player.seek(5)
    user.command("Delete from this move")
    assert "its record" in str(user.window.errors.pop())
    assert not user.app.contents.notes.games
