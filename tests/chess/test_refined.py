import itertools
import math
import random
from collections import Counter, defaultdict

import chess
import numpy as np
import pytest

from qtviz.chess.cases import find_cases, read_cases
from qtviz.chess.game import CHESS
from qtviz.chess.patterns import describe, patterns_at
from qtviz.chess.schema import PATTERNS, Side, Source
from qtviz.chess.settings import ChessSettings
from qtviz.chess.summary import first_win_streak, summarise
from qtviz.chess.why import why
from qtviz.runs.errors import FileError
from qtviz.runs.runner import Runner
from tests.chess.games import played_game
from tests.chess.oracle import SlowMemory, contents, play, runner, with_rows

REFINED = {"preset": "refined", "player": "mace3", "opponent": "abr"}
WAYS = {
    (0, 1): "just ahead",
    (1, 1): "diagonally ahead",
    (1, 0): "beside it",
    (1, -1): "diagonally behind",
    (0, -1): "just behind",
}


def white_patterns(board, neighbours):
    pieces = board.piece_map()
    for square, piece in pieces.items():
        if piece.color == chess.WHITE:
            (rank, file), name = divmod(square, 8), f"white {chess.piece_name(piece.piece_type)}"
            yield f"{name} on rank {rank + 1}"
            yield f"{name} on file {['a or h', 'b or g', 'c or f', 'd or e'][min(file, 7 - file)]}"
            for near in chess.SquareSet(chess.BB_KING_ATTACKS[square]) if neighbours else ():
                if other := pieces.get(near):
                    kind = f"{chess.COLOR_NAMES[other.color]} {chess.piece_name(other.piece_type)}"
                    yield f"{name} with a {kind} {WAYS[abs(near % 8 - file), near // 8 - rank]}"


class SlowPatterns:
    """One learner's pattern cases, each named by the words for it when it is White's."""

    def __init__(self, settings):
        self.settings, self.line = settings, []
        self.ratings, self.games, self.errors = Counter(), Counter(), defaultdict(float)

    def on(self, board):
        views = {chess.WHITE: board, chess.BLACK: board.mirror()}
        return Counter(
            (color, words)
            for color, view in views.items()
            for words in white_patterns(view, self.settings.pattern_neighbours)
        )

    def after(self, board, move, value):
        board.push(move)
        found, repeated = self.on(board), board.is_repetition(2)
        board.pop()
        if repeated and self.settings.pattern_repeats:
            lead = "ahead" if value > 0 else "behind" if value < 0 else "level"
            found[board.turn, f"a repeated position, with White {lead}"] = 1
        return found

    def total(self, found, mover):
        return sum(
            self.ratings[words] * count * (1 if color == mover else -1)
            for (color, words), count in found.items()
        )

    def rate(self, score):
        forecasts = [
            math.tanh((value + self.total(found, mover) / 10_000) / 8)
            for found, mover, value in self.line
        ]
        errors = defaultdict(float)
        for index, (found, mover, _) in enumerate(self.line):
            later = forecasts[index + 1 :]
            followed = sum(each / 2**ahead for ahead, each in enumerate(later, 1))
            error = followed + (2 * score - 1) / 2 ** len(later) - forecasts[index]
            for (color, words), count in found.items():
                errors[words] += error * count * (1 if color == mover else -1)
        for words, error in errors.items():
            self.games[words] += 1
            self.errors[words] = float(np.float32(self.errors[words] + error**2))
            self.ratings[words] += round(500 * error / math.sqrt(1 + self.errors[words]))
        self.line = []


def check_scores(reason, board, slow, tell):
    """The tied moves that the patterns leave. With `tell`, every case behind them is checked."""
    before, scores, shown = slow.on(board), {}, {each.move: each for each in reason.scored}
    for move in reason.tied:
        change = slow.after(board, move, reason.value)
        change.subtract(before)
        scores[move] = slow.total(change, board.turn)
        if tell:
            uses = shown[move].uses
            assert shown[move].score == scores[move] / 10_000
            assert sum(use.worth for use in uses) == pytest.approx(shown[move].score, abs=1e-9)
            assert {
                (use.color, describe(use.pattern, chess.WHITE)): (use.change, use.rating, use.games)
                for use in uses
            } == {
                (color, words): (count, slow.ratings[words] / 10_000, slow.games[words])
                for (color, words), count in change.items()
                if count and slow.ratings[words]
            }
    return [move for move in reason.tied if scores[move] == max(scores.values())]


@pytest.mark.parametrize(
    ("settings", "side"),
    [
        ({"games": 4}, Side.PLAYER),
        ({"games": 3, "pattern_neighbours": False, "opponent": "mace1"}, Side.OPPONENT),
        ({"games": 2, "pattern_repeats": False}, Side.PLAYER),
    ],
)
def test_patterns_choose_and_are_rated_as_the_method_says(settings, side):
    run = play(**{**REFINED, **settings})
    slow, sources = SlowPatterns(run.settings), Counter()
    for number in range(run.settings.games):
        game, board = played_game(run, number), chess.Board()
        for move in game.moves:
            if move.side == side and move.source.is_searched:
                reason = why(run, move.step + 1)
                tell = number > 0 and not reason.candidates
                assert bool(reason.scored) == tell
                left = check_scores(reason, board, slow, tell) if tell else reason.tied
                assert move.move in left
                assert (move.source == Source.PATTERN) == (len(left) < len(reason.tied))
                found = slow.after(board, move.move, reason.value)
                slow.line.append((found, board.turn, reason.value))
                sources[move.source] += 1
            board.push(move.move)
        slow.rate(1 - game.score if side else game.score)
        (row,) = patterns_at(run.record, move.step + 1, side)
        names = [describe(pattern, chess.WHITE) for pattern in range(PATTERNS)]
        assert row["ratings"].tolist() == [slow.ratings[name] for name in names]
        assert row["games"].tolist() == [slow.games[name] for name in names]
    assert min(sources[Source.PATTERN], sources[Source.SEARCH]) > 5
    assert any("repeated" in words for words in slow.games) == run.settings.pattern_repeats


def test_black_patterns_are_told_as_they_stand_on_the_board():
    told = {describe(at, chess.WHITE): describe(at, chess.BLACK) for at in range(PATTERNS)}
    assert len(told) == PATTERNS
    assert told["white pawn on rank 7"] == "black pawn on rank 2"
    assert told["white rook on file b or g"] == "black rook on file b or g"
    assert told["white king with a black pawn just ahead"] == (
        "black king with a white pawn just ahead"
    )


def test_results_are_backed_up_the_line():
    run = play(player="mace3", opponent="ab", rating_rule="backup", games=10)
    slow = SlowMemory(itertools.count())
    for number in range(10):
        game, board, line = played_game(run, number), chess.Board(), []
        for move in game.moves:
            if move.side == Side.PLAYER:
                slow.store(board, move.move)
                line.append(slow.cases[board.epd(), move.move])
            board.push(move.move)
        rating, rated = game.score, set()
        for case in reversed(line):
            if case.id not in rated:
                case.rating = rating
            rated.add(case.id)
            rating = max(c.rating for c in slow.cases.values() if c.epd == case.epd) * (1 - 2**-30)
        cases = read_cases(run, move.step + 1, find_cases(run, move.step + 1))
        assert [case.rating for case in cases] == [case.rating for case in slow.cases.values()]
    assert len(set(summarise(run).score)) > 1


@pytest.mark.parametrize(("sides", "side"), [(("replay", "ab"), 0), (("abr", "replay"), 1)])
def test_replay_repeats_its_first_win_while_it_can(sides, side):
    run, wins, sources = play(player=sides[0], opponent=sides[1], games=60, depth=2), {}, Counter()
    for number in range(60):
        game = played_game(run, number)
        line, (won, win) = [move.move for move in game.moves], wins.get(number % 2, (None, []))
        for ply, move in enumerate(game.moves):
            follows = move.side == side and ply < len(win) and line[:ply] == win[:ply]
            assert move.source == (Source.REPLAY if follows else Source.SEARCH)
            if follows:
                assert move.move == win[ply]
                assert ply > 1 or why(run, move.step + 1).replayed == won
            sources[move.source] += 1
        if game.score == 1 - side:
            wins.setdefault(number % 2, (number, line))
    assert sources[Source.REPLAY] > 10
    assert not len(run.record["cases"])
    if "ab" in sides:
        assert summarise(run).score[max(won for won, _ in wins.values()) :].min() == 1


@pytest.mark.parametrize(
    "sides", [("mace3", "abr"), ("mace2", "mace1"), ("replay", "ab"), ("replay", "mace3")]
)
def test_batches_resumes_and_forks_change_nothing(sides):
    settings = {"preset": "refined", "player": sides[0], "opponent": sides[1], "games": 12}
    whole, batched, rng = play(**settings), runner(**settings), random.Random(0)
    while batched.advance(rng.choice([1, 2, 7, 90])):
        pass
    assert contents(batched.run) == contents(whole)
    end = int(whole.record["games"].row(7)["step"])
    for cursor in [0, end, end + 1, end + 2, *rng.sample(range(whole.steps), 5)]:
        assert contents(Runner(CHESS, whole.forked(cursor, "same")).finish()) == contents(whole)


def test_changes_in_mid_game_resume():
    playing, rng = runner(**REFINED, games=12), random.Random(2)
    changes = [
        {"patterns": False},
        {"opponent": "mace3", "patterns": True},
        {"pattern_neighbours": False},
        {"player": "replay"},
        {"player": "mace2", "pattern_neighbours": True},
    ]
    for change in changes:
        playing.advance(rng.randint(100, 180))
        playing.change(**change)
    whole = playing.finish()
    for cursor in [change.step + later for change in whole.changes for later in (-3, 3)]:
        assert contents(Runner(CHESS, whole.forked(cursor, "same")).finish()) == contents(whole)


def test_more_games_than_a_batch_has_rows_of_patterns():
    settings = {"preset": "refined", "player": "mace3", "opponent": "mace3", "depth": 1}
    whole = play(**settings, games=150)
    assert whole.record["patterns"].column("side").tolist() == [0, 1] * 150
    assert contents(Runner(CHESS, whole.until(whole.steps // 2)).finish()) == contents(whole)


def test_a_run_starts_from_earlier_patterns():
    earlier = play(**REFINED, games=6)
    run = play(earlier, preset="refined", player="abr", opponent="mace1", games=1)
    (kept,) = patterns_at(earlier.record, earlier.steps, Side.PLAYER)
    (carried,) = patterns_at(run.record, 0, Side.OPPONENT)
    for field in ("ratings", "games", "errors"):
        assert carried[field].tolist() == kept[field].tolist()
    assert not len(patterns_at(run.record, run.steps, Side.PLAYER))
    chosen = [move for move in played_game(run, 0).moves if move.source == Source.PATTERN]
    assert chosen
    for move in chosen:
        scores = {each.move: each.score for each in why(run, move.step + 1).scored}
        assert scores[move.move] == max(scores.values()) > min(scores.values())


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("side", 2),
        ("ratings", -(2**31)),
        ("games", -1),
        ("games", 2**31 - 1),
        ("errors", -2),
        ("errors", np.nan),
        ("errors", np.inf),
    ],
)
def test_damaged_patterns_do_not_reach_a_kernel(field, value):
    run = play(**REFINED, games=2)
    rows = run.record["patterns"].read()
    rows[field][-1] = value
    with pytest.raises(FileError, match=r"cannot be continued: .*pattern"):
        Runner(CHESS, with_rows(run, "patterns", rows))


def test_a_damaged_win_is_not_replayed():
    run = play(player="replay", games=12)
    won = int(np.argmax(summarise(run).score == 1))
    rows = run.record["steps"].read()
    rows["move"][run.record.game_span(won).start + 3] = 65535
    with pytest.raises(FileError, match=f"game {won + 1} has an illegal move"):
        Runner(CHESS, with_rows(run, "steps", rows))


def test_a_damaged_tie_is_named():
    run = play(**REFINED, games=2)
    step = int(np.argmax(run.record["steps"].column("source") == Source.PATTERN))
    rows = run.record["ties"].read()
    rows["move"][rows["step"] == step] = 1
    with pytest.raises(FileError, match="is damaged"):
        why(with_rows(run, "ties", rows), step + 1)


def test_without_its_changes_the_preset_is_the_papers_method():
    plain = {name: ChessSettings.model_fields[name].default for name in ChessSettings.REFINED}
    paper = play(player="mace3", opponent="abr", games=5)
    assert contents(play(**REFINED, **plain, games=5)) == contents(paper)
    assert not len(paper.record["patterns"])


def test_pattern_moves_are_not_case_use():
    run = play(**REFINED, games=6)
    sources = Counter(run.record["steps"].column("source").tolist())
    assert summarise(run).case_moves.sum() == sources[Source.CASE] < sources[Source.PATTERN]


def test_the_preset_beats_abr_and_soon_holds_against_ab():
    late = [summarise(play(**REFINED, games=300, seed=seed)).score[100:] for seed in range(3)]
    assert np.mean(late) > 0.6
    against_ab = [play(preset="refined", player="mace3", games=40, seed=seed) for seed in range(9)]
    assert sum(first_win_streak(summarise(run)) is not None for run in against_ab) > 4
