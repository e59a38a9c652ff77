"""Stepping through imported games, and holding them against a case base."""

import gzip

import chess
import chess.pgn
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from qtviz.files.store.contents import Bookmark, PgnText
from qtviz.gui.workspaces.chess import pgn_browser
from qtviz.runs.errors import SettingError
from tests.chess.oracle import play
from tests.gui.chessboard import cells, centre, click_row, drag, follow_link, front, paste
from tests.gui.driving import LEFT, PLAIN, colour_at, naming

FIRST = """[White "<b>Łódź</b> club"]
[Black "Visitors"]
[Result "1-0"]

1. e4 {[%clk 1:30:05] <i>best</i> by test} e5?! $14 (1... c5 2. Nf3 (2. c3)) 2. Nf3 -- 3. Bc4 1-0"""

GAMES = f"""{FIRST}

[White "Endgame"]
[FEN "4k3/8/8/8/8/8/4P3/4K3 b - - 0 40"]

40... Kd7 41. e4 *

[White "Broken"]

1. d4 d5 2. Ke3 *

[White "Other"]
[Variant "Atomic"]

1. e4 *

[White "Shuffled"]
[Variant "Chess960"]
[FEN "4k3/8/8/8/8/8/8/RK6 w A - 0 1"]

1. O-O-O *
"""


def many(count):
    return "".join(f'[White "Player {n}"]\n\n1. e4 e5 2. Nf3 *\n\n' for n in range(1, count + 1))


@pytest.fixture
def chess_(user):
    return user.add(PgnText("games.pgn", GAMES), "chess")


def test_a_dropped_compressed_file_opens(user, tmp_path):
    (path := tmp_path / "games.pgn.gz").write_bytes(gzip.compress(GAMES.encode()))
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(path)])
    user.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, mime, LEFT, PLAIN))
    user.settle()
    assert [pgn.text for pgn in user.app.contents.pgns.values()] == [GAMES]
    assert user.window.pages.key == "chess"


def test_the_transport_steps_through_a_game_with_its_notes_as_text(user, chess_):
    view = chess_.board.view
    assert [plate.name for plate in view.scene.players] == ["Visitors", "<b>Łódź</b> club"]
    assert "<b>Łódź</b> club" in chess_.why.text.toPlainText()
    user.press("Home")
    user.press("Right")
    assert user.window.transport.position.text() == "Ply 1 of 5"
    assert "<i>best</i> by test" in chess_.why.text.toPlainText()
    assert view.scene.players[chess.WHITE].note == "1:30:05 · ends 1–0"
    user.press("Shift+Right")
    assert view.heading.title == "Game 1 · 1… e5?! +="
    assert "1… c5 Nf3" in chess_.why.text.toPlainText()
    user.press("End")
    assert view.scene.board.board_fen() == "rnbqkbnr/pppp1ppp/8/4p3/2B1P3/5N2/PPPP1PPP/RNBQK2R"
    assert chess_.moves.list.moves.entry(4).text == "--"
    assert not user.app.contents.runs


def test_variations_are_entered_by_key_click_and_link_and_stepped_along(user, chess_):
    view, moves = chess_.board.view, chess_.moves.list

    def shows(*sans):
        board = chess.Board()
        for san in sans:
            board.push_san(san)
        return view.scene.board == board

    user.click(moves, moves.boxes()[2].center())
    assert [arrow.move.uci() for arrow in view.scene.arrows] == ["c7c5"]
    for key in ("V", "Right", "Right"):
        user.press(key)
    assert shows("e4", "c5", "Nf3")
    follow_link(user, chess_.why.text, "instead:0")
    assert view.heading.title.startswith("Variation · 2. c3")
    box = moves.boxes()[moves.current]
    for key in ("Left", "Left"):
        user.press(key)
    assert (shows("e4"), chess_.model.exploration.place) == (True, None)
    user.press("End")
    user.click(moves, box.center())
    assert (shows("e4", "c5", "c3"), user.player.cursor) == (True, 2)
    drag(user, "d7d5")
    user.press("X")
    drag(user, "c7c5")
    drag(user, "c2c3")
    user.press("Right")
    assert shows("e4", "c5", "c3", "d5")
    user.press("Ctrl+Right")
    assert view.heading.title == "Game 2 · start"


def test_evaluations_and_arrows_in_comments_are_drawn_and_not_spelled_out(user):
    text = "1. e4 {[%eval 0.3] [%cal Ra3a6]} e5 {[%eval #-2] Oops} 2. Nf3 *"
    workspace = user.add(PgnText("evaluated.pgn", text), "chess")
    user.press("Right")
    red, green, _ = colour_at(workspace.board.view, centre(workspace.board.view, "a4"))
    assert red > green + 80
    user.press("Home")
    user.press("Shift+Right")
    assert workspace.why.text.toPlainText().split() == ["1…", "e5", "#−2", "Oops"]
    assert workspace.moves.list.moves.entry(1).aside == "+0.30"
    evaluations = front(user, workspace.advantage).curves.series[1]
    assert (evaluations.x.tolist(), evaluations.y.tolist()) == ([1, 2], [0.3, -10])
    assert workspace.advantage.curves.heading.title == "Material is level; the evaluation is #−2"


def test_the_next_game_is_the_next_in_the_list_as_it_is_sorted_and_searched(user):
    workspace = user.add(PgnText("many.pgn", many(25)), "chess")
    header = workspace.games.list.horizontalHeader()
    user.click(header, QPoint(header.sectionPosition(1) + 20, 5))
    names = sorted(f"Player {n}" for n in range(1, 26))
    assert [row[1] for row in cells(workspace.games.list)] == names
    user.press("Ctrl+Right")
    assert workspace.model.moment.line.names[chess.WHITE] == names[1]
    workspace.games.search.setText("2")
    user.settle()
    for wanted in ("Player 12", "Player 2", "Player 20"):
        user.press("Ctrl+Right")
        assert workspace.model.moment.line.names[chess.WHITE] == wanted


def test_a_click_on_the_headings_of_a_match_does_not_mark_a_file_as_sorted(user, chess_run):
    header = user.add(chess_run, "chess").games.list.horizontalHeader()
    user.workspace.games.bring_forward()
    user.settle()
    user.click(header, QPoint(header.sectionPosition(1) + 20, 5))
    assert header.sortIndicatorSection() == -1


def test_a_file_and_a_match_each_keep_their_own_layout(user, chess_):
    def shown():
        return {key for key, panel in chess_.panels.items() if panel.in_front}

    file = chess_.source_id
    chess_.why.close()
    user.add(play(games=1, depth=1), "chess")
    assert shown() == {"board", "moves", "why-move", "strip", "case-use", "match-curves"}
    user.choose(user.window.header.sources, file)
    assert shown() == {"board", "analysis", "moves", "games", "advantage"}


def test_a_listing_that_was_cancelled_goes_on_when_asked_to(user):
    user.app.add(PgnText("many.pgn", many(20_000)), "chess")
    user.app.jobs.cancel_all()
    user.settle()
    assert user.workspace.games.count.text().endswith("so far")
    user.press("R")
    assert user.workspace.games.count.text() == "20,000 games"


def test_other_starts_and_chess960_are_shown_and_problems_are_reported(user, chess_):
    view, games = chess_.board.view, chess_.games
    user.press("Ctrl+Right")
    boxes = chess_.moves.list.boxes()
    assert boxes[1].left() > boxes[2].left()
    user.click(chess_.moves.list, boxes[1].center())
    assert view.heading.title == "Game 2 · 40… Kd7"
    click_row(user, games.list, 4)
    user.player.pose(2, 0.5)
    user.settle()
    assert view.scene.board.board_fen() == "4k3/8/8/8/8/8/8/2KR4"
    assert len(view.placed(view.grid)) == 3
    user.press("Ctrl+Right")
    assert chess_.bookmark().game == 4
    user.click(games.only_problems)
    assert [row[0] for row in cells(games.list)] == ["! 3", "! 4"]
    click_row(user, games.list, 0)
    assert "stops at 2.Ke3" in chess_.why.text.toPlainText()
    click_row(user, games.list, 1)
    assert "Atomic" in chess_.moves.list.message


def test_a_search_leads_to_a_game_that_is_copied_and_exported(user, chess_, tmp_path):
    user.press("Ctrl+Right")
    user.press("Ctrl+F")
    QTest.keyClicks(user.window.focusWidget(), "CLUB visit")
    user.settle()
    user.press("Return")
    assert chess_.games.count.text() == "1 of 5 games"
    user.press("Ctrl+Alt+C")
    exported = QApplication.clipboard().text()
    assert exported.startswith('[Event "?"]\n')
    assert exported.split()[-len(FIRST.split()) :] == FIRST.split()
    user.answering(naming(tmp_path / "some.pgn"))
    user.command("The games as PGN…")
    assert (tmp_path / "some.pgn").read_text(encoding="utf-8") == f"{FIRST}\n\n"


def test_a_game_can_be_asked_for_before_it_is_listed(user):
    pgn = PgnText("many.pgn", many(3000))
    user.app.add(pgn, "chess")
    workspace, mark = user.workspace, Bookmark(source=pgn.id, game=2900, cursor=3)
    assert workspace.player is None
    workspace.visit(mark)
    assert workspace.bookmark() == mark
    workspace.step_game(1)
    assert workspace.bookmark().game == 2901
    workspace.visit(mark)
    user.settle()
    assert workspace.bookmark() == mark
    assert workspace.board.view.heading.title == "Game 2,901 · 1… e5"
    assert workspace.games.count.text() == "3,000 games"
    assert workspace.games.list.selected_rows() == [2900]
    with pytest.raises(SettingError, match="the last one is 3,000"):
        workspace.show_game(3000)


def test_a_game_past_the_end_is_reported_once_the_end_is_known(user):
    user.app.add(PgnText("many.pgn", many(3000)), "chess")
    try:
        user.workspace.show_game(5000)
    except SettingError as error:  # the worker has already found the end
        user.window.errors.append(error)
    user.settle()
    assert "the last one is 3,000" in str(user.window.errors.pop())


def test_a_row_left_over_from_the_file_before_leads_nowhere(user, chess_):
    user.app.add(PgnText("two.pgn", many(2)), "chess")
    chess_.games.list.selectRow(4)
    user.settle()
    assert chess_.bookmark().game == 0


def test_a_large_file_is_checked_on_request(user, monkeypatch):
    monkeypatch.setattr(pgn_browser, "MAX_GAMES_CHECKED_ON_OPEN", 4)
    games = user.add(PgnText("games.pgn", GAMES), "chess").games
    assert not games.only_problems.isVisible()
    user.click(games.check)
    assert games.only_problems.text() == "2 problems"
    assert not games.check.isVisible()


def test_a_game_is_held_against_a_base_learned_from_other_games(user):
    user.press("Ctrl+3")
    paste(user, "1. e4 e5 2. Nf3 Nc6 1-0\n\n1. e4 e5 2. Bc4 0-1\n\n1. d4 1/2-1/2")
    user.press("L")
    workspace = user.workspace
    assert user.player.run.steps == 0
    assert cells(workspace.explorer.list) == [
        ["e4", "2", "0.375", "1 won, 0 drawn, 1 lost"],
        ["d4", "1", "0.500", "0 won, 1 drawn, 0 lost"],
    ]
    drag(user, "e2e4")
    assert [row[0] for row in cells(workspace.explorer.list)] == ["e5"]
    paste(user, "1. e4 e5 2. f4 exf4 *")
    marks = workspace.model.bases.marks(workspace.model.moment)
    assert [mark.text for mark in marks.values()] == ["known move", "known move", "new move"]
    for _ in range(3):
        user.press("Right")
    assert "The base would try Nf3 first" in workspace.why.text.toPlainText()
    assert "The game left the case base at 2. f4" in workspace.why.text.toPlainText()
    arrows = workspace.board.view.scene.arrows
    assert [(arrow.move.uci(), arrow.weight) for arrow in arrows] == [
        ("g1f3", 0.75),
        ("f1c4", 0.25),
    ]


def test_a_file_is_marked_by_the_cases_of_a_match_only_once_they_are_chosen(user):
    run = play(games=2, depth=1)
    user.add(run, "chess")
    workspace = user.add(PgnText("mine.pgn", "1. e4 e5 *"), "chess")
    user.press("Right")
    assert workspace.board.view.heading.title == "Game 1 · 1. e4"
    user.choose(front(user, workspace.explorer).choice, workspace.explorer.choice.value)
    assert workspace.board.view.heading.title == f"Game 1 · 1. e4 · marked by {run.name}"


def test_a_file_survives_removal_and_undo_with_every_panel_open(user, chess_):
    user.command("Remove this run or file")
    assert chess_.player is None
    user.press("Ctrl+Z")
    for panel in chess_.panels.values():
        front(user, panel)
    drag(user, "e2e4")
    assert (user.player.cursor, chess_.model.exploration.place) == (2, None)


@pytest.mark.parametrize(
    "name", ["kasparov-deep-blue-1997", "nested-variations", "cutechess-fischerrandom"]
)
def test_real_games_end_where_python_chess_ends_them(user, real_data, name):
    path = real_data / "pgn" / f"{name}.pgn"
    workspace = user.open(path)
    with path.open(encoding="utf-8-sig") as file:
        for _ in range(min(3, len(workspace.games.listed))):
            user.press("End")
            assert workspace.board.view.scene.board == chess.pgn.read_game(file).end().board()
            user.press("Ctrl+Right")
