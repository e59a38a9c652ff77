"""The expected line, the explorer's order, and what-if."""

import chess
import pytest
from PySide6.QtCore import QPointF

from qtviz.chess import why
from qtviz.chess.advantage import played
from qtviz.chess.learning import ExternalGame, learn
from qtviz.chess.what_if import what_if
from qtviz.gui.workspaces.chess.match_dialog import PlayDialog, usual_settings
from tests.chess.oracle import lead, play
from tests.chess.test_positional import searched
from tests.chess.test_what_if import late_case_move
from tests.gui.chessboard import cells, follow_link, front
from tests.gui.driving import colour_at


@pytest.mark.parametrize("evaluation", ["material", "positional"])
def test_why_shows_the_line_that_ends_in_its_value(user, evaluation):
    match = play(player="abr", games=1, evaluation=evaluation, seed=2)
    workspace = user.add(match, "chess")
    reason = next(each for each in searched(match) if 1 < each.pawns < 20)
    user.player.seek(reason.step + 1)
    user.settle()
    told, line = workspace.why.text.toPlainText(), reason.expected_line()
    end = played(reason.board, line)
    assert told.splitlines()[0].endswith(f"expects to be {reason.pawns:g} pawns ahead.")
    assert f"Material is then {lead(end) * (-1) ** len(line):+}" in told
    assert list(workspace.why.pair.boards.values())[1] == end
    assert [arrow.move for arrow in workspace.why.pair.arrows[0]] == line
    follow_link(user, workspace.why.text, "line:2")
    assert workspace.board.view.scene.board == played(reason.board, line[:2])
    user.press("Right")
    assert workspace.board.view.scene.board == played(reason.board, line[:3])
    user.press("X")
    assert user.player.cursor == reason.step + 1
    assert workspace.why.text.toPlainText() == told


def test_a_move_made_in_the_expected_line_never_goes_into_the_notes_of_the_match(user):
    match = play(player="abr", games=1, seed=2)
    workspace = user.add(match, "chess")
    reason = next(each for each in searched(match) if 1 < each.pawns < 20)
    user.player.seek(reason.step + 1)
    user.settle()
    follow_link(user, workspace.why.text, "line:3")
    board = played(reason.board, reason.expected_line()[:3])
    workspace.model.make_move(move := next(iter(board.legal_moves)))
    user.settle()
    assert not user.app.contents.notes.games
    assert workspace.board.view.scene.board == played(board, [move])


def test_the_line_is_searched_on_a_board_that_the_window_does_not_play_on(user, monkeypatch):
    boards = []
    monkeypatch.setattr(why, "expected_line", lambda board, *_: boards.append(board) or [])
    workspace = user.add(play(games=1, depth=1), "chess")
    user.player.seek(3)
    user.settle()
    shown = workspace.model.moment.why.board
    assert boards[-1] == shown
    assert boards[-1] is not shown


def test_new_matches_are_positional_until_the_user_chooses_otherwise(user):
    user.add(play(games=1, depth=1), "chess")
    assert usual_settings(user.app).evaluation == "positional"
    assert PlayDialog(user.window, user.app).form.settings().evaluation == "positional"
    user.app.start(play(games=1, depth=1), "chess").pause()
    assert usual_settings(user.app).evaluation == "material"


def test_a_learned_base_lists_the_most_played_move_first_with_its_results(user):
    results = [("e2e4", "1-0")] * 2 + [("e2e4", "0-1")] * 2 + [("b2b3", "1-0")]
    games = [ExternalGame(chess.Board(), [chess.Move.from_uci(m)], r) for m, r in results]
    base = learn(games)
    base.about.setdefault("learned", {})
    explorer = front(user, user.add(base, "chess").explorer)
    assert [row[:2] for row in cells(explorer.list)] == [["e4", "4"], ["b3", "1"]]
    assert "most played" in explorer.caption.text()
    bar = explorer.list.visualRect(explorer.list.model().index(0, 3))
    won, lost = (
        colour_at(explorer.list.viewport(), QPointF(x, bar.center().y()))
        for x in (bar.left() + 6, bar.right() - 6)
    )
    assert won[2] > won[0]
    assert lost[0] > lost[2]
    user.choose(explorer.order, "rating")
    assert [row[0] for row in cells(explorer.list)] == ["b3", "e4"]
    assert "best rated" in explorer.caption.text()


def test_what_if_ends_with_what_python_gives(user):
    match = play(games=12, depth=1, seed=5)
    panel = user.add(match, "chess").what_if
    user.player.seek(cursor := late_case_move(match) + 1)
    assert front(user, panel).bands.shown.sentence == what_if(match, cursor).sentence
    user.player.seek(2)
    user.settle()
    assert "from a case" in panel.bands.message
