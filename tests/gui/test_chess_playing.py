"""Taking part in a match: people, forced moves, removed cases and engines."""

import sys

import chess
import numpy as np
import pytest
from PySide6.QtTest import QTest

from qtviz.chess.encoding import move_code
from qtviz.chess.game import begin
from qtviz.chess.schema import Source
from qtviz.chess.settings import ChessSettings
from qtviz.chess.uci import EngineError
from qtviz.files.store.contents import PgnText
from qtviz.gui.model.player import MAX_SPEED
from qtviz.runs.record import InputKind
from tests.chess.oracle import play, runner
from tests.gui.chessboard import centre, drag, replayed, type_move
from tests.gui.driving import LEFT, PLAIN, naming, pushing

ENGINE = """#!{python}
import pathlib, sys, chess
pathlib.Path(__file__ + ".ran").touch()
games = 0
for line in sys.stdin:
    word, *rest = line.split()
    if word == "position":
        board = chess.Board()
        for move in rest[2:]:
            board.push_uci(move)
        games += board.ply() < 2
        if games > {games}:
            sys.exit(1)
    elif word == "go":
        print("bestmove", min(map(str, board.legal_moves)), flush=True)
    elif word in ("uci", "isready"):
        print("uciok" if word == "uci" else "readyok", flush=True)
"""


@pytest.fixture
def engine(tmp_path):
    """A program that plays its first legal move, and dies in its second game."""
    path = tmp_path / "engine"
    path.write_text(ENGINE.format(python=sys.executable, games=1))
    path.chmod(0o755)
    return path


def sources(run):
    return run.record["steps"].column("source").tolist()


def note(user):
    view = user.workspace.board.view
    return view.scene.players[view.scene.bottom].note


def test_a_person_plays_black_from_their_own_side_by_mouse_and_keyboard(user):
    def set_up(dialog):
        dialog.colour.choose("Black")
        pushing("Start")(dialog)

    user.press("Ctrl+3")
    user.answering(set_up)
    user.press("H")
    user.choose(user.window.transport.speed, MAX_SPEED)
    view = user.workspace.board.view
    assert view.scene.bottom == chess.BLACK
    assert (view.scene.players[chess.BLACK].name, note(user)) == ("Human", "Your move")
    drag(user, "g8f6")
    type_move(user, "Ke3")
    assert user.player.run.steps == 4
    type_move(user, "nc6")
    user.click(view, centre(view, "a8"))
    user.click(view, centre(view, "b8"))
    run = user.player.run
    moves = replayed(run, run.steps).move_stack
    assert [move.uci() for move in moves[1::2]] == ["g8f6", "b8c6", "a8b8"]
    assert sources(run)[2::2] == [Source.HUMAN] * 3
    assert len(user.app.sources()) == 1


def test_a_game_s_end_stays_in_view_and_the_learner_then_plays_what_beat_it(user):
    opening = runner(player="mace1", opponent="human", games=3)
    opening.advance(1)
    for move in ("f2f3", "e7e5", "g2g4"):
        opening.give(InputKind.PLAY, move_code(chess.Move.from_uci(move)))
        opening.advance(1)
    user.add(opening.run, "chess")
    user.choose(user.window.transport.speed, MAX_SPEED)
    type_move(user, "Qh4")
    workspace = user.workspace
    assert workspace.board.view.scene.board.is_checkmate()
    assert note(user) == "0–1, checkmate · Space plays on"
    user.press("Space")
    assert workspace.board.view.scene.board == chess.Board()
    assert (workspace.model.bottom, note(user)) == (chess.WHITE, "Your move")
    drag(user, "f2f3")
    assert [(c.move.uci(), c.rating) for c in workspace.model.moment.why.candidates] == [
        ("e7e5", 0.75)
    ]


def test_a_move_in_the_past_forks_and_the_recorded_move_only_steps(user):
    match = play(games=2, depth=1)
    user.add(match, "chess")
    user.player.seek(3)
    user.settle()
    drag(user, replayed(match, 4).peek().uci())
    assert (user.player.run, user.player.cursor) == (match, 4)
    board, recorded = replayed(match, 4), replayed(match, 5).peek()
    for forced in range(2):
        move = next(move for move in board.legal_moves if move != recorded)
        drag(user, move.uci())
        board.push(move)
        branch = user.player.run
        assert branch.fork == (match.id, 4)
        assert replayed(branch, branch.steps) == board == user.workspace.board.view.scene.board
        assert sources(branch)[4:] == [Source.FORCED] * (forced + 1)
    assert user.app.contents.runs[match.id] is match


def test_a_fork_without_a_case_never_consults_it(user):
    match = play(games=6, depth=1)
    user.add(match, "chess")
    row = match.record["steps"].row(int(np.argmax(np.array(sources(match)) == Source.CASE)))
    user.player.set_speed(MAX_SPEED)
    user.player.seek(int(row["step"]) + 1)
    user.press("Delete")
    branch = user.player.run
    assert branch.fork == (match.id, row["step"])
    assert len(branch.record["games"]) == 6
    assert row["case"] not in branch.record["matches"].between(row["step"], branch.steps)["case"]


def test_an_engine_that_dies_is_named_and_its_games_are_kept(user, engine):
    def set_up(dialog):
        dialog.form.editors["opponent"].write("engine")
        dialog.engine.setText(str(engine) + "?")
        pushing("Start")(dialog)
        assert "not a program" in dialog.problem.text()
        dialog.engine.setText(str(engine))
        pushing("Start")(dialog)

    user.press("Ctrl+3")
    user.answering(set_up)
    user.press("Ctrl+Shift+R", wait=False)
    user.until(lambda: user.player)
    user.choose(user.window.transport.speed, MAX_SPEED)
    error = user.window.errors.pop()
    assert isinstance(error, EngineError)
    assert f"{engine} died" in str(error)
    assert len(user.player.run.record["games"]) == 1
    assert Source.ENGINE in sources(user.player.run)


def test_an_engine_named_by_a_run_starts_only_when_the_user_chooses_it(user, engine):
    def inspect(dialog):
        assert not dialog.engine.text()
        assert not dialog.form.settings().engine_path
        dialog.reject()

    run = begin(ChessSettings(player="engine", engine_path=str(engine), games=1))
    user.add(run, "chess")
    user.press("Space")
    assert note(user) == "Press E to choose the engine"
    user.answering(inspect)
    user.press("Ctrl+Shift+R")
    user.press("Ctrl+R", wait=False)
    user.until(lambda: user.player.run.steps > 1)
    assert user.player.run.settings.sides == ("mace2", "ab")
    user.player.pause()
    user.choose(user.window.header.sources, run.id)
    assert not engine.with_suffix(".ran").exists()
    user.player.set_speed(MAX_SPEED)
    user.answering(pushing("Choose another…"), naming(engine))
    user.press("E")
    assert engine.with_suffix(".ran").exists()
    assert len(user.player.run.record["games"]) == 1


@pytest.fixture
def own_game(user):
    user.app.start(begin(ChessSettings(player="human", opponent="mace2", depth=1)), "chess")
    user.player.set_speed(MAX_SPEED)
    user.settle()
    return user.workspace


def test_a_move_is_taken_back_without_a_branch_and_undo_brings_it_back(user, own_game):
    drag(user, "e2e3")
    user.press("1")
    drag(user, "a2a3")
    user.press("2")
    before = user.player.run
    user.press("T")
    (run,) = user.app.contents.runs.values()
    assert (run.name, run.steps, note(user)) == (before.name, 3, "Your move")
    assert [each.glyphs for each in own_game.model.moment.line.notes.values()] == ["!"]
    drag(user, "h2h3")
    assert (len(user.app.contents.runs), user.player.run.steps) == (1, 5)
    user.press("Ctrl+Z")
    assert list(user.app.contents.runs.values()) == [before]
    assert [each.glyphs for each in own_game.model.moment.line.notes.values()] == ["!", "?"]


def test_after_trying_a_move_in_ones_own_game_it_is_still_ones_turn(user, own_game):
    drag(user, "e2e3")
    user.press("X")
    drag(user, "g1f3")
    user.press("X")
    assert (note(user), own_game.model.moment.ply) == ("Your move", 2)
    drag(user, "b1c3")
    assert (len(user.app.contents.runs), user.player.run.steps) == (1, 5)


def test_a_declined_draw_says_why_and_a_resignation_ends_the_game(user, own_game):
    drag(user, "e2e3")
    user.press("Shift+D")
    assert "declines the draw" in user.window.status.currentMessage()
    user.press("Shift+R")
    assert note(user) == "0–1, resignation · Space plays on"
    for panel in own_game.panels.values():
        panel.bring_forward()
        user.settle()
    user.press("T")
    assert (note(user), len(user.player.run.record["games"])) == ("Your move", 0)


def test_escape_leaves_the_move_box_and_m_is_never_typed_into_it(user, own_game):
    entry = own_game.board.entry
    type_move(user, "d3")
    user.press("Esc")
    assert not entry.hasFocus()
    type_move(user, "Nc3")
    QTest.keyClicks(entry, "mNf")
    assert entry.text() == "Nf"
    user.press("Esc")
    assert (entry.text(), entry.hasFocus()) == ("", False)
    assert sources(user.player.run).count(Source.HUMAN) == 2


@pytest.mark.parametrize(("rook", "san"), [("h1", "O-O"), ("a1", "O-O-O")])
def test_the_king_castles_by_going_to_its_rook(user, rook, san):
    game = '[FEN "4k3/8/8/8/8/8/8/R3K2R w KQ - 0 1"]\n\n*'
    view = user.add(PgnText("castling.pgn", game), "chess").board.view
    if rook == "a1":
        drag(user, "e1a1")
    else:
        for square in ("e1", rook):
            user.click(view, centre(view, square))
    assert view.heading.title.endswith(f"1. {san}")
    user.press("Ctrl+F")
    user.press("Esc")
    assert not user.workspace.games.search.hasFocus()


def test_a_move_on_a_board_that_is_out_of_date_is_not_played(user, chess_run):
    view = user.add(chess_run, "chess").board.view
    user.player.seek(1)
    user.settle()
    user.click(view, centre(view, "e2"))
    assert view.picked == chess.E2
    user.player.seek(2)
    QTest.mouseClick(view, LEFT, PLAIN, centre(view, "e4").toPoint())
    user.settle()
    assert (list(user.app.contents.runs), user.player.cursor) == ([chess_run.id], 2)
    assert view.picked is None
