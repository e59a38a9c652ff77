import io
import itertools
import random
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace

import chess
import chess.pgn
import numpy as np
import pytest

from qtviz.chess.cases import find_cases, rating_history, read_case, read_cases
from qtviz.chess.encoding import differences, position_of
from qtviz.chess.explorer import explore, review
from qtviz.chess.game import begin
from qtviz.chess.learning import ExternalGame, learn
from qtviz.chess.pgn_export import pgn_text
from qtviz.chess.played import board_at
from qtviz.chess.schema import NO_GAME, Side, Source
from qtviz.chess.settings import ChessSettings
from qtviz.chess.summary import first_win_streak, move_sources, summarise, winning_lines
from qtviz.chess.why import why
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.table import ChunkedTable
from tests.chess.games import played_game
from tests.chess.oracle import SlowMemory, move_values, play, runner


@pytest.fixture(scope="module")
def run():
    return play(games=300)


@pytest.fixture(scope="module")
def games(run):
    return [played_game(run, number) for number in range(300)]


def foreign(sans, result, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    return ExternalGame(chess.Board(fen), [board.push_san(san) for san in sans.split()], result)


def differing(board, case):
    return chess.SquareSet(differences(position_of(board), case.position))


def test_summary_counts_the_games(run, games):
    for side in Side:
        summary, strip = summarise(run, side=side), move_sources(run, range(300), side)
        for game in games:
            sources, at = [move.source for move in game.moves if move.side == side], game.number
            assert summary.score[at] == (1 - game.score if side else game.score)
            assert summary.white[at] == (game.moves[0].side == side)
            assert (summary.plies[at], summary.moves[at]) == (len(game.moves), len(sources))
            assert summary.case_moves[at] == sum(source.is_case for source in sources)
            assert np.trim_zeros(strip[at], "b").tolist() == sources
    last = games[6].moves[-1].step
    assert [len(summarise(run, cursor)) for cursor in (0, last, last + 1)] == [0, 6, 7]


def test_winning_lines_and_holding(run, games):
    won = defaultdict(list)
    for game in games:
        if game.score == 1:
            won[tuple(move.san for move in game.moves)].append(game.number)
    expected = [((len(sans) + 1) // 2, tuple(at)) for sans, at in won.items() if len(at) >= 3]
    assert [(line.moves, tuple(line.games)) for line in winning_lines(run)] == expected != []
    wins = "".join("w" if game.score == 1 else "-" for game in games)
    assert first_win_streak(summarise(run)) == wins.index("w" * 10)
    ninth = games[wins.index("w" * 10) + 8].moves[-1].step + 1
    assert first_win_streak(summarise(run, ninth)) is first_win_streak(summarise(run, 0)) is None


def test_seeking_shows_what_playing_forward_showed(run):
    playing, rng = runner(games=300), random.Random(0)
    for _ in range(25):
        playing.advance(rng.randint(1, 300))
        live, cursor = playing.run, playing.run.steps
        board = board_at(live, cursor)
        assert board_at(run, cursor).move_stack == board.move_stack
        assert why(run, cursor) == why(live, cursor)
        assert len(find_cases(run, cursor)) == len(live.record["cases"])
        for position in (board, chess.Board()):
            assert explore(run, cursor, position) == explore(live, cursor, position)


def test_the_explorer_lists_what_mace2_considered(run, games):
    near = 0
    for move in (move for game in games[20:40] for move in game.moves[:16]):
        if move.side == Side.PLAYER:
            reason = why(run, move.step + 1)
            known = explore(run, move.step, reason.board)
            assert [(case.id, case.rating) for case in known.exact] == [
                (c.case, c.rating) for c in reason.candidates if c.exact
            ]
            assert [(case.id, differing(reason.board, case)) for case in known.near] == [
                (c.case, c.differing) for c in reason.candidates if not c.exact
            ]
            near += len(known.near)
    assert near


def test_why_gives_the_value_of_the_search():
    run = play(player="abr", opponent="ace", games=1)
    game = played_game(run, 0)
    assert why(run, 0) is why(run, 1) is None
    assert game.result == "1-0"
    assert why(run, run.steps).mate_in == 1
    reason = why(run, game.moves[4].step + 1)
    assert (reason.value, reason.mate_in) == (max(move_values(reason.board, 3).values()), None)
    assert why(run, 3).value is None


def test_a_game_reads_back_from_pgn(run, games):
    for game in (games[0], games[299]):
        read = chess.pgn.read_game(io.StringIO(pgn_text(run, game.number)))
        assert list(read.mainline_moves()) == [move.move for move in game.moves]
        tags = ("White", "Black") if game.player_color else ("Black", "White")
        assert [read.headers[tag] for tag in (*tags, "Result")] == ["MACE2", "AB", game.result]
        summary = summarise(run)
        use = f"{summary.case_moves[game.number]}/{summary.moves[game.number]}"
        assert read.headers[f"{tags[0]}CaseMoves"] == use
        for node, move in zip(read.mainline(), game.moves, strict=True):
            chosen = why(run, move.step + 1).chosen
            told = f" {chosen.case}, rated {chosen.rating:.3f}" if chosen else ""
            assert node.comments == [move.source.label + told]
        head, movetext = pgn_text(run, game.number).split("\n\n")
        assert f"{head}\n\n{' '.join(movetext.split())}" == str(read)
        assert max(map(len, movetext.splitlines())) in range(70, 80)
        names = [line[1:].split()[0] for line in head.splitlines()]
        assert names == [*chess.pgn.TAG_ROSTER, *sorted(names[7:])]


@pytest.mark.parametrize("cursor", [1, 5])
def test_a_game_in_play_is_written_under_any_name(run, cursor):
    text = pgn_text(replace(run.until(cursor), name='A "b"\n\\ c'), 0)
    read = chess.pgn.read_game(io.StringIO(text))
    assert (read.headers["Event"], read.headers["Result"]) == ('A "b" \\ c', "*")
    assert (read.end().ply(), str(read).split()) == (cursor - 1, text.split())


def test_an_illegal_move_is_not_written(run):
    rows = run.record["steps"].read(0, 9)
    rows["move"][5] = rows["move"][3]
    steps = ChunkedTable.empty(rows.dtype).extended(rows)
    with pytest.raises(FileError, match="game 1 has an illegal move"):
        pgn_text(replace(run, record=run.until(9).record.replaced(steps=steps)), 0)


@pytest.mark.parametrize("rule", ["halfway", "mean"])
def test_learning_from_games_follows_the_method(games, rule):
    given = [ExternalGame(chess.Board(), [m.move for m in g.moves], g.result) for g in games[:15]]
    given.append(foreign("exd6 Kd7", "0-1", "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1"))
    slow = SlowMemory(itertools.count(), rule)
    for number, (start, moves, result) in enumerate(given):
        board = start.copy()
        for move in moves:
            slow.store(board, move)
            board.push(move)
        slow.rate(number, {"1-0": 1, "0-1": 0}.get(result, 0.5))
    learned = learn(given, settings=ChessSettings(rating_rule=rule))
    cases = read_cases(learned, 0, find_cases(learned, 0))
    for case, expected in zip(cases, slow.cases.values(), strict=True):
        assert (case.board.epd(), case.move) == (expected.epd, expected.move)
        assert case.rating == pytest.approx(expected.rating)
        assert case.uses == len(expected.games)
    assert rating_history(learned, 0, 0)["game"].tolist() == next(iter(slow.cases.values())).games


def test_a_learned_base_is_explored_reviewed_and_played_from():
    learned = learn(
        [
            foreign("d4 d5 Nf3 Nf6", "1-0"),
            foreign("Nf3 d5 d4 Nf6", "1/2-1/2"),
            foreign("Nf3 d5 d4 c5 -- e6", "0-1"),
            foreign("e4", "*"),
            ExternalGame(chess.Board.from_chess960_pos(5), [], "1-0"),
            foreign("", "1-0"),
        ]
    )
    assert learned.about["learned"] == {"games": 4, "skipped": ["Game 5: it is Chess960."]}
    start, moves, _ = foreign("d4 Nf6 Nf3 d5", "*")
    seen = review(learned, 0, start, moves)
    assert [(m.knew_position, m.case is not None) for m in seen.moves] == [
        (True, True),
        (True, False),
        (False, False),
        (False, False),
    ]
    assert (seen.left_at, seen.moves[1].best.move.uci()) == (1, "d7d5")
    transposed = review(learned, 0, *foreign("d4 d5 Nf3 c5", "*")[:2])
    assert transposed.left_at is review(learned, 0, start, []).left_at is None
    assert [
        (case.move.uci(), case.rating, case.wins, case.draws, case.losses)
        for case in transposed.moves[3].cases
    ] == [("c7c5", 0.75, 1, 0, 0), ("g8f6", 0.375, 0, 1, 1)]
    opening = [(case.move.uci(), case.rating) for case in explore(learned, 0, start).exact]
    assert opening == [("d2d4", 0.75), ("e2e4", 0.5), ("g1f3", 0.25)]
    run = play(learned, games=1)
    assert [(c.move.uci(), c.rating) for c in why(run, 2).candidates] == opening
    assert rating_history(run, 0, 0)[0]["game"] == NO_GAME


def test_a_near_match_needs_the_same_turn_and_a_legal_move():
    learned = learn([foreign("Ra7", "1-0", "4k3/8/8/8/8/8/8/R3K3 w Q - 0 1")])

    def near(fen):
        board = chess.Board(fen)
        return [set(differing(board, case)) for case in explore(learned, 0, board).near]

    assert near("3k4/8/8/8/8/8/8/R3K3 w Q - 0 1") == [{chess.D8, chess.E8}]
    assert near("4k3/8/8/8/8/8/8/R3K3 w - - 0 1") == [set()]
    assert near("3k4/8/8/8/8/8/7P/R3K3 w Q - 0 1") == []
    assert near("4k3/8/8/8/8/8/P7/R3K3 w Q - 0 1") == []
    assert near("4k3/8/8/8/8/8/8/r3K3 b - - 0 1") == []


def test_learning_refuses_illegal_moves():
    with pytest.raises(SettingError, match="Game 2 has an illegal move, e2e5, at ply 1"):
        learn([foreign("e4", "*"), ExternalGame(chess.Board(), [chess.Move.from_uci("e2e5")], "*")])


def test_a_case_is_unknown_before_it_is_stored(run):
    assert (read_case(run, 2, 0).rating, read_case(run, 2, 0).uses) == (0.5, 0)
    assert why(run, 2).source == Source.SEARCH
    with pytest.raises(SettingError, match="no case 0"):
        read_case(run, 1, 0)


@pytest.mark.parametrize(
    "scan",
    [
        lambda run, progress: explore(run, run.steps, chess.Board(), progress=progress),
        lambda run, progress: review(run, run.steps, *foreign("a3", "*")[:2], progress=progress),
        lambda run, progress: rating_history(run, run.steps, 0, progress),
        lambda run, progress: read_case(run, run.steps, 0, progress),
        lambda run, progress: begin(ChessSettings(), run, progress),
    ],
)
def test_a_scan_reports_at_each_chunk(run, scan):
    shares = []
    scan(run, shares.append)
    assert len(shares) >= len(run.record["ratings"].chunks) > 1
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] < 1


def test_viewing_loads_no_numba():
    modules = ["engine", "explorer", "game", "learning", "pgn_export", "search", "summary", "why"]
    script = "".join(f"import qtviz.chess.{module}\n" for module in modules)
    script += "import sys; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
