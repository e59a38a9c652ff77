"""Watching a match."""

import csv
import io
import re
import time
from collections import Counter

import chess
import chess.pgn
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from qtviz.chess.advantage import advantage
from qtviz.chess.encoding import move_of
from qtviz.chess.schema import Source
from qtviz.gui.model.player import MAX_SPEED
from qtviz.gui.shell.figures import drawing_of
from qtviz.gui.widgets.squares import DARK_SQUARE, LIGHT_SQUARE
from qtviz.gui.widgets.theme import DARK
from qtviz.gui.workspaces.chess.board import SLIDING_SHARE
from qtviz.gui.workspaces.chess.explanations import HEADLINES
from qtviz.gui.workspaces.chess.marks import source_marks
from tests.chess.oracle import VALUES, best_moves, contents, play
from tests.gui.chessboard import (
    cells,
    centre,
    click_row,
    drag,
    follow_link,
    front,
    ground,
    paste,
    replayed,
)
from tests.gui.clipping import clipped
from tests.gui.driving import colour_at, naming, pushing, rgb


@pytest.fixture
def match():
    return play(games=60, depth=2, seed=3)


@pytest.fixture
def chess_(user, match):
    return user.add(match, "chess")


def go_to_source(user, match, source, skip=0):
    """Show the position after a move from this source, and return its step."""
    step = int(np.flatnonzero(match.record["steps"].column("source") == source)[skip])
    user.player.seek(step + 1)
    user.settle()
    return step


def games_of(match):
    """Each game's moves, and the player's score."""
    rows = match.record["games"].read()
    return [(replayed(match, row["step"] + 1).move_stack, row["score"] / 2) for row in rows]


def test_every_source_has_words_and_a_mark_that_is_not_only_a_colour():
    marks = source_marks()
    assert marks.keys() == HEADLINES.keys() == set(Source) - {Source.START, Source.END}
    assert len({mark.key.shape for mark in marks.values()}) == len(marks)


def test_one_click_starts_a_match_that_equals_the_same_seed_without_a_window(user):
    user.add(play(games=12, depth=1), "chess")
    user.click(user.window.header.start, wait=False)
    user.choose(user.window.transport.speed, MAX_SPEED)
    run = user.player.run
    assert contents(run) == contents(play(games=12, depth=1, seed=1, evaluation="positional"))
    assert user.workspace.board.view.scene.board == replayed(run, run.steps)


def test_keys_and_the_wheel_step_and_f_flips(user, chess_, match):
    view = chess_.board.view
    for key in ("Home", "Right", "Right", "Right", "Left"):
        user.press(key)
    assert view.scene.board == replayed(match, 2)
    for _ in range(6):
        notch = (QPoint(), QPoint(0, -40), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
        wheel = QWheelEvent(QPointF(), QPointF(), *notch, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(view, wheel)
    user.settle()
    board = replayed(match, 4)
    assert view.scene.board == board
    red, _, blue = ground(view, chess.square_name(board.peek().from_square))
    assert red > blue + 50
    assert (ground(view, "a1"), ground(view, "h1")) == (rgb(DARK_SQUARE), rgb(LIGHT_SQUARE))
    before = centre(view, "a1")
    user.press("F")
    assert centre(view, "h8") == before
    assert max(colour_at(view, before + QPointF(0, 2))) < 60


def test_a_piece_is_on_its_way_in_the_middle_of_a_step(user, chess_, match):
    view, move = chess_.board.view, replayed(match, 2).peek()
    user.player.pose(2, SLIDING_SHARE / 2)
    user.settle()
    start, end = (view.grid.box(square).center() for square in (move.from_square, move.to_square))
    placed = view.placed(view.grid)
    assert len(placed) == 32
    assert placed[-1].box.center() == (start + end) / 2


def test_a_move_from_a_case_shows_its_rivals_ratings_and_draws(user, chess_, match):
    step = int(np.bincount(match.record["matches"].column("step")).argmax())
    user.player.seek(step + 1)
    user.settle()
    rows, board = match.record["matches"].between(step, step + 1), replayed(match, step)
    moves = [move_of(match.record["cases"].row(case)["move"]) for case in rows["case"].tolist()]
    told = " ".join(chess_.why.text.toPlainText().replace(" near", "").split())
    lines = [
        f"#{case} {board.san(move)} {rating:.3f} {'–' if np.isnan(draw) else f'{draw:.3f}'}"
        for (_, case, rating, draw), move in zip(rows.tolist()[:12], moves, strict=False)
    ]
    places = [told.index(line) for line in lines]
    assert len(places) > 2
    assert places == sorted(places)
    arrows = [arrow for arrow in chess_.board.view.scene.arrows if arrow.weight is not None]
    assert {arrow.move for arrow in arrows} == set(moves)
    assert {(a.move, a.weight) for a in arrows} <= set(zip(moves, rows["rating"], strict=True))
    user.press("A")
    assert not chess_.board.view.scene.arrows


def test_a_move_from_search_shows_the_moves_that_minimax_ties(user, chess_, match):
    board = replayed(match, go_to_source(user, match, Source.SEARCH, skip=8))
    tied, view = best_moves(board, 2), chess_.board.view
    assert {arrow.move for arrow in view.scene.arrows} == set(tied)
    assert view.heading.title.endswith("from search")
    listed = chess_.why.text.toPlainText().rpartition(": ")[2].partition(".")[0].split(", ")
    assert sorted(listed) == sorted(map(board.san, tied))


def test_a_near_match_marks_the_squares_that_differ(user, chess_, match):
    real = replayed(match, go_to_source(user, match, Source.NEAR_CASE))
    pair = chess_.why.pair
    stored, shown = pair.boards.values()
    differing = {
        square for square in chess.SQUARES if stored.piece_at(square) != real.piece_at(square)
    }
    assert shown == real
    assert 0 < len(differing) <= 2
    for grid in pair.grids():
        for square in differing:
            assert colour_at(pair, grid.box(square).topLeft() + QPointF(2, 2))[0] > 200
    assert set(pair.differing) == differing
    go_to_source(user, match, Source.CASE)
    assert not pair.isVisible()


def test_the_list_and_the_strip_colour_each_move_and_go_to_it(user, chess_, match):
    step = go_to_source(user, match, Source.CASE, skip=5)
    ply, strip, moves = chess_.model.moment.ply, chess_.strip.strip, chess_.moves.list
    cell = strip.cell(ply).center()
    point, box = strip.pixel_at(cell.x(), cell.y()), moves.boxes()[ply]
    assert colour_at(moves, QPointF(box.left() + 10, box.center().y())) == rgb(DARK.finding)
    other = ply + 1
    user.click(moves, moves.boxes()[other].center())
    assert user.player.cursor == step + 2
    assert moves.moves.entry(other).text == replayed(match, step + 1).san(
        replayed(match, step + 2).peek()
    )
    assert colour_at(strip, point) == rgb(DARK.finding)
    user.click(strip, point)
    assert user.player.cursor == step + 1


@pytest.mark.parametrize("game", [40, 41])
def test_the_stacked_strips_show_and_reach_each_move_of_either_colour(user, chess_, match, game):
    strips, span = chess_.case_use.strips, match.record.game_span(game)
    chess_.keep_only(["case-use"])
    user.settle()
    rows = match.record["steps"].read(span.start + 1, span.stop)[game % 2 :: 2]
    colours = {Source.CASE: DARK.finding, Source.NEAR_CASE: DARK.retrieval}
    for move, row in enumerate(rows[:6]):
        point = strips.pixel_at(game + 1, (move + 0.5) * (-1 if game % 2 else 1))
        assert colour_at(strips, point) == rgb(colours.get(row["source"], DARK.border))
    user.click(strips, point)
    assert user.player.cursor == row["step"] + 1


def test_the_curves_and_the_game_list_agree_with_the_games_and_lead_to_them(user, chess_, match):
    curves, games = chess_.curves.curves, games_of(match)
    drawn = {series.name: series.y for series in curves.series}
    rows = match.record["steps"].read(match.record.game_span(50).start)
    own = rows["source"][(rows["side"] == 0) & (rows["source"] != Source.START)]
    assert drawn["score"][-1] == pytest.approx(np.mean([score for _, score in games[-10:]]))
    assert drawn["case use"][-1] == pytest.approx(np.isin(own, [1, 2]).mean())
    user.click(curves, curves.pixel_at(17, 0.5))
    assert chess_.board.view.heading.title == "Game 17 · start"
    listing = front(user, chess_.games).list
    words = [row[2].partition(",")[0] for row in cells(listing)]
    assert words == [{0: "lost", 0.5: "drew", 1: "won"}[score] for _, score in games]
    assert listing.selected_rows() == [16]
    click_row(user, listing, 30)
    assert user.player.cursor == match.record.game_span(30).start + 1


def test_winning_lines_lead_to_the_game_that_found_them(user):
    match = play(player="mace3", games=120, depth=1, seed=2)
    games = games_of(match)
    won = Counter(tuple(moves) for moves, score in games if score == 1)
    lines = {[m for m, _ in games].index(list(line)): n for line, n in won.items() if n >= 3}
    assert lines
    listing = front(user, user.add(match, "chess").lines).list
    assert [(row[0], row[3]) for row in cells(listing)] == [
        (str(game + 1), f"{times} of {times}") for game, times in sorted(lines.items())
    ]
    click_row(user, listing, 0)
    assert user.workspace.model.moment.line.number == min(lines)
    assert cells(listing)[0][3].startswith("0 of")


def test_a_long_scan_is_named_in_the_status_bar_and_can_be_cancelled_and_tried_again(
    user, monkeypatch
):
    def slow(*given, **options):
        while not any(job.cancelled for job in user.app.jobs.running):
            time.sleep(0.01)
        return []

    lines = user.add(play(player="mace3", games=120, depth=1, seed=2), "chess").lines
    with monkeypatch.context() as patched:
        patched.setattr("qtviz.gui.workspaces.chess.match.winning_lines", slow)
        lines.bring_forward()
        user.until(lambda: user.window.status.activity.text() == "Finding the winning lines…")
        user.press("Esc")
    assert lines.list.message.endswith("was cancelled. Press R to try again.")
    user.press("R")
    assert cells(lines.list)


def test_a_case_s_history_follows_its_games_and_links_to_them(user, chess_, match):
    user.player.show_game(58, 2)
    user.settle()
    case = int(
        match.record["matches"].between(user.player.cursor - 1, user.player.cursor)["case"][0]
    )
    first, ratings, ends = move_of(match.record["cases"].row(case)["move"]), [0.5], []
    for game, (moves, score) in enumerate(games_of(match)):
        if moves[0] == first:
            ratings.append((ratings[-1] + (1 - score if game % 2 else score)) / 2)
            ends.append(match.record.game_span(game).stop)
    follow_link(user, chess_.why.text, f"case:{case}")
    assert chess_.rating.curves.series[0].y.tolist() == ratings
    click_row(user, chess_.rating.list, 0)
    assert user.player.cursor == ends[0]
    assert chess_.rating.curves.heading.title.count(f"rated {ratings[1]:.3f}: it won")


def opening_counts(match, games, line=()):
    """By SAN: the uses, wins, draws and losses of each move that followed `line`."""
    board, counts = chess.Board(), {}
    for move in line:
        board.push(move)
    for game, (moves, score) in enumerate(games_of(match)[:games]):
        if tuple(moves[: len(line)]) == line:
            own = score if game % 2 == len(line) % 2 else 1 - score
            row = counts.setdefault(board.san(moves[len(line)]), [0, 0, 0, 0])
            row[0] += 1
            row[3 - round(2 * own)] += 1
    return counts


def test_the_explorer_walks_the_base_as_it_was_at_the_cursor(user):
    match = play(player="mace1", games=30, depth=1)
    workspace = user.add(match, "chess")
    listing = front(user, workspace.explorer).list

    def shown():
        return {
            row[0]: list(map(int, re.findall(r"\d+", f"{row[1]} {row[3]}")))
            for row in cells(listing)
        }

    user.player.show_game(10)
    user.settle()
    assert shown() == opening_counts(match, 10)
    first = chess.Board().parse_san(cells(listing)[0][0])
    click_row(user, listing, 0)
    assert workspace.board.view.scene.last == first
    assert shown() == opening_counts(match, 10, (first,))
    user.click(workspace.explorer.keep)
    user.press("End")
    assert shown() == opening_counts(match, 30, (first,))
    user.press("Backspace")
    assert shown() == opening_counts(match, 30)
    user.press("X")
    assert workspace.board.view.scene.board == replayed(match, match.steps)
    assert len(user.app.sources()) == 1


def test_a_pasted_position_can_be_played_on_promoted_in_and_copied(user, chess_):
    view = chess_.board.view
    paste(user, "7k/8/8/8/8/8/1p5K/8 b - - 0 1")
    user.click(view, centre(view, "b2"))
    assert set(view.targets()) == {chess.B1}
    assert colour_at(view, centre(view, "b1")) != ground(view, "b1")
    user.click(view, centre(view, "b1"))
    user.click(view, centre(view, "e5"))
    assert view.scene.board.piece_at(chess.B2)
    drag(user, "b2b1")
    user.click(view, centre(view, "b3"))
    drag(user, "h2h4")
    user.press("Ctrl+Shift+C")
    assert QApplication.clipboard().text() == "7k/8/8/8/8/8/7K/1r6 w - - 0 2"
    drag(user, "h2h3")
    drag(user, "b1h1")
    red, green, _ = colour_at(view, centre(view, "h3") + QPointF(-0.3, -0.3) * view.grid.size)
    assert red > green + 40
    user.press("Left")
    assert view.scene.board.piece_at(chess.B1)
    user.press("X")
    assert chess_.model.exploration.place is None


@pytest.mark.parametrize(
    ("text", "cause"), [("8/8/8/8/8/8/8/K7 w - -", "king is missing"), ("hello", "not PGN")]
)
def test_a_bad_paste_is_named_and_changes_nothing(user, chess_, text, cause):
    paste(user, text)
    assert cause in str(user.window.errors.pop())
    assert chess_.model.exploration.place is None
    assert len(user.app.sources()) == 1


def test_games_and_curves_are_copied_and_exported(user, tmp_path):
    match = play(games=4, depth=1)
    user.add(match, "chess")
    games = games_of(match)
    user.press("Ctrl+Alt+C")
    copied = chess.pgn.read_game(io.StringIO(QApplication.clipboard().text()))
    assert list(copied.mainline_moves()) == games[-1][0]
    for command, name in (("The games as PGN…", "a.pgn"), ("The curves as CSV or JSON…", "a.csv")):
        user.answering(naming(tmp_path / name))
        user.command(command)
    with (tmp_path / "a.pgn").open() as file:
        assert [list(chess.pgn.read_game(file).mainline_moves()) for _ in games] == [
            m for m, _ in games
        ]
    with (tmp_path / "a.csv").open() as file:
        assert [float(row["score"]) for row in csv.DictReader(file)] == [s for _, s in games]


def test_the_board_is_exported_as_curves_and_text(chess_):
    drawing = drawing_of(chess_.board.view, ".svg").decode()
    assert "<image" not in drawing
    assert drawing.count("<path") > len(chess_.board.view.scene.board.piece_map())
    assert ">MACE2</text>" in drawing


def test_a_move_tried_while_exploring_joins_the_list_and_forks_nothing(user, chess_, match):
    user.player.show_game(3, 5)
    user.settle()
    cursor, view = user.player.cursor, chess_.board.view
    board, played = replayed(match, cursor), replayed(match, cursor + 1).peek()
    tried = next(move for move in board.legal_moves if move != played)
    user.press("X")
    drag(user, tried.uci())
    assert chess_.moves.list.current in chess_.moves.list.boxes()
    assert (view.scene.last, user.player.cursor) == (tried, cursor)
    user.press("V")
    assert (view.scene.last, user.player.cursor) == (played, cursor + 1)
    user.press("Backspace")
    drag(user, tried.uci())
    assert len(chess_.model.moment.line.variations[5]) == 1
    assert len(user.app.sources()) == 1
    user.press("Shift+End")
    assert (user.player.cursor, chess_.model.exploration.place) == (
        match.record.game_span(3).stop,
        None,
    )
    user.press("Shift+Home")
    assert view.heading.title == "Game 4 · start"


def test_the_lead_in_material_is_written_by_the_name_and_drawn_for_each_move(user, chess_, match):
    span, curves = match.record.game_span(59), front(user, chess_.advantage).curves
    leads = [
        sum(VALUES.get(piece.piece_type, 0) * (1 if piece.color else -1) for piece in pieces)
        for pieces in (replayed(match, step + 1).piece_map().values() for step in span)
    ]
    settled = advantage(chess.Board(), replayed(match, span.stop).move_stack)
    assert curves.series[0].y.tolist() == settled.clip(-10, 10).tolist()
    ply = int(np.abs(leads[:-1]).argmax())
    user.click(curves, curves.pixel_at(ply, 0))
    players, ahead = chess_.board.view.scene.players, leads[ply] > 0
    assert (players[ahead].lead, players[not ahead].lead) == (f"+{abs(leads[ply])}", "")


def test_the_right_button_draws_an_arrow_that_stays_with_its_position(user, chess_):
    user.press("Shift+Home")
    view, right = chess_.board.view, Qt.MouseButton.RightButton

    def green(name):
        red, green, _ = colour_at(view, centre(view, name))
        return green > red + 50

    for wanted in (True, False, True):
        QTest.mousePress(view, right, pos=centre(view, "a3").toPoint())
        QTest.mouseMove(view, centre(view, "a6").toPoint())
        QTest.mouseRelease(view, right, pos=centre(view, "a6").toPoint())
        user.settle()
        assert green("a4") == wanted
    for key in ("Right", "Left"):
        user.press(key)
        assert green("a4") == (key == "Left")


def test_a_small_window_has_whole_tabs_and_a_legend_clear_of_the_board(user, chess_, match):
    user.window.resize(960, 540)
    step = int(np.intersect1d(*(match.record[t].column("step") for t in ("matches", "ties")))[-1])
    user.player.seek(step + 1)
    user.settle()
    for panel in chess_.panels.values():
        front(user, panel)
        assert len(chess_.tabifiedDockWidgets(panel)) < 4
    assert len(chess_.board.view.heading.keys) == 3
    assert (clipped(user.window), user.window.size().toTuple()) == ([], (960, 540))


def test_a_match_starts_from_the_cases_of_another(user, chess_, match):
    def set_up(dialog):
        dialog.form.editors["games"].write(1)
        dialog.cases.choose(match.id)
        pushing("Start")(dialog)

    user.answering(set_up)
    user.press("Ctrl+Shift+R", wait=False)
    user.until(lambda: user.player.run is not match)
    user.choose(user.window.transport.speed, MAX_SPEED)
    assert user.player.run.record["cases"].count_before(0) == len(match.record["cases"])
    assert len(front(user, chess_.branches).curves.series) == 2
