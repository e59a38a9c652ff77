"""Are a learner's moves from cases better than searched ones, or only better against its opponent?

docs/methods-chess.md gives the reasons for the comparison and for its units.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import chess
import numpy as np
from chess.engine import Cp

from qtviz.chess.analysis import AnalysisSettings, EnginePool, Evaluation
from qtviz.chess.encoding import move_of, position_of
from qtviz.chess.game import CHESS, begin
from qtviz.chess.mistakes import judged, played
from qtviz.chess.played import ChessRun, checked_move, learner_side, move_rows
from qtviz.chess.schema import Side, Source
from qtviz.chess.search import tied_moves
from qtviz.chess.settings import PLAYERS
from qtviz.chess.summary import summarise
from qtviz.runs.errors import SettingError
from qtviz.runs.estimates import estimate
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.rows import Floats
from qtviz.runs.runner import Runner

T = TypeVar("T")

DEPTH, SAMPLE = 8, 300
_FIELDS = ["step", "move", "source", "side"]
_MOST_GAMES = 150
_BASELINE_GAMES = 100
"""Fewer for a shorter match, whose search may be slow."""
_FEWEST_GAMES = 5
"""An interval from fewer is not to be trusted."""


class Mean(NamedTuple):
    """With its 95% interval, which is NaN if there are too few games or nothing varies."""

    mean: float
    low: float
    high: float
    values: int
    games: int


class _Move(NamedTuple):
    game: int
    step: int
    move: chess.Move


@dataclass(frozen=True)
class CaseQuality:
    """Losses and gains are of winning chances, in percentage points for each move."""

    engine: str
    learner: str
    opponent: str
    case_loss: Mean
    """What the moves from cases lose. A move that was repeated counts once."""
    search_loss: Mean
    """What the search would have lost in the same positions."""
    gain: Mean
    """The second less the first."""
    searched_loss: Mean
    """What the moves that were really searched lose, in their own positions."""
    gain_as_played: float
    """The gain if every repetition of a move counts. It has no interval."""
    among_tied: float
    """The share of the moves from cases that the search also ties for best."""
    games: int
    different_games: int
    score: float
    search_score: Mean | None
    """That of the search alone against the same opponent, if that is a built-in player."""

    @property
    def rows(self) -> dict[tuple[str, str], Mean]:
        """By group and name."""
        same = "Lost by a move, in the same positions"
        return {
            (same, "cases"): self.case_loss,
            (same, "search"): self.search_loss,
            ("Lost by a move, where it searched", "search"): self.searched_loss,
            ("Gained by cases, in the same positions", "gain"): self.gain,
        }

    @property
    def answer(self) -> str:
        gain, alone = self.gain, self.search_score
        if gain.games < _FEWEST_GAMES:
            return "This match has too few different moves from cases to tell."
        start = "To the engine, moves from cases are"
        if gain.low > 0:
            return f"{start} better than the search's."
        verdict = "worse" if gain.high < 0 else "not measurably better"
        scores_more = alone is not None and self.score > np.fmax(alone.high, alone.mean)
        yet = f", yet {self.learner} scores more against {self.opponent} than its search alone"
        return f"{start} {verdict} than the search's{yet * bool(scores_more)}."

    @property
    def evidence(self) -> str:
        gain, alone = self.gain, self.search_score
        as_played = f"{whole:+}" if (whole := round(self.gain_as_played)) else "0"
        interval = f" (95% interval {gain.low:+.1f} to {gain.high:+.1f})"
        text = (
            f"A move from a case loses {self.case_loss.mean:.1f} points of winning chances, and "
            f"the search's move in the same position {self.search_loss.mean:.1f}. The gain is "
            f"{gain.mean:+.1f}{interval * bool(np.isfinite(gain.low))} over "
            f"{counted(gain.values, 'different move')} from {counted(gain.games, 'game')}, and "
            f"about {as_played} if every repetition counts. "
        ).replace("-", "−")
        text += (
            f"{self.learner} scored {self.score:.0%} against {self.opponent} in "
            f"{counted(self.games, 'game')}, {self.different_games:,} of them different"
        )
        return text + (f"; the search alone scores {alone.mean:.0%}." if alone else ".")

    def __str__(self) -> str:
        return f"{self.answer} {self.evidence}"


def judge_cases(
    run: ChessRun, settings: AnalysisSettings, sample: int = SAMPLE, progress: Progress = silent
) -> CaseQuality:
    """Of the finished games. `sample` is the most moves of each kind that the engine judges."""
    if run.game != CHESS.name:
        raise SettingError(f"{run.name} is not a chess match.")
    if not isinstance(sample, int) or sample < 1:
        raise SettingError(f"sample cannot be {sample!r}: it must be a whole number from 1 up.")
    final, random = run.settings_at(run.steps), np.random.default_rng(0)
    summary = summarise(run, side=(side := learner_side(final)))
    if not summary.case_moves.any():
        raise SettingError(f"No finished game of {run.name} has a move from a case to judge.")
    with EnginePool(settings, DEPTH) as engines:
        engine = engines.description(lambda: progress(0))
        different = _different_moves(run, side, random, stage(progress, 0, 0.05))
        from_cases, searched = (_some(moves, sample, random) for moves in different)
        repeated = list(_case_moves_as_played(run, side, sample // 2 + 1, random))
        drawn = [*from_cases, *repeated, *searched]
        boards = _boards_before(run, drawn, stage(progress, 0.05, 0.08))
        instead, among_tied = list[tuple[chess.Board, chess.Move]](), []
        for each in (*from_cases, *repeated):
            progress(0.08 + 0.02 * len(instead) / len(drawn))
            board, then = boards[each.step], run.settings_at(each.step)
            tied = tied_moves(board, then.depth, then.evaluation_of(side))
            instead.append((board, tied[random.integers(len(tied))]))
            among_tied.append(each.move in tied)
        moves = instead + [(boards[each.step], each.move) for each in drawn]
        losses = _losses(engines, moves, stage(progress, 0.1, 0.9))
    search, own, elsewhere = np.split(losses, [len(instead), 2 * len(instead)])
    count, games = len(from_cases), [each.game for each in from_cases]
    return CaseQuality(
        engine,
        PLAYERS[final.sides[side]].label,
        PLAYERS[final.sides[1 - side]].label,
        case_loss=mean_by_game(own[:count], games),
        search_loss=mean_by_game(search[:count], games),
        gain=mean_by_game((search - own)[:count], games),
        searched_loss=mean_by_game(elsewhere, [each.game for each in searched]),
        gain_as_played=float((search - own)[count:].mean()),
        among_tied=float(np.mean(among_tied[:count])),
        games=len(summary),
        different_games=len(np.unique(run.record["games"].column("line"))),
        score=float(summary.score.mean()),
        search_score=_score_without_cases(run, side, stage(progress, 0.9, 1)),
    )


def mean_by_game(values: Floats, games: Sequence[int]) -> Mean:
    """Every value counts alike, but the game is the interval's unit, as its moves are related.

    This is the ratio estimator of a cluster sample, with its linearised variance.
    """
    if not len(values):
        return Mean(np.nan, np.nan, np.nan, 0, 0)
    _, game, sizes = np.unique(games, return_inverse=True, return_counts=True)
    mean = float(values.mean())
    found = estimate(mean + np.bincount(game, values - mean) / sizes.mean())
    low, high = (found.low, found.high) if len(sizes) >= _FEWEST_GAMES else (np.nan, np.nan)
    return Mean(mean, float(low), float(high), len(values), len(sizes))


def _some(items: Sequence[T], most: int, random: np.random.Generator) -> list[T]:
    return [items[index] for index in np.sort(random.permutation(len(items))[:most])]


def _different_moves(
    run: ChessRun, side: Side, random: np.random.Generator, progress: Progress
) -> tuple[list[_Move], list[_Move]]:
    """The moves from cases, and the searched ones, each under the first game that has it.

    A game that was repeated is read twice: it is first found by search, and later played by cases.
    """
    lines = run.record["games"].column("line")
    first, last = (np.unique(each, return_index=True)[1] for each in (lines, lines[::-1]))
    pairs = list(zip(first.tolist(), (len(lines) - 1 - last).tolist(), strict=True))
    chosen = sorted(_some(pairs, _MOST_GAMES, random))
    found: defaultdict[bool, dict[Hashable, _Move]] = defaultdict(dict)
    for done, (game, repeat) in enumerate(chosen):
        progress(done / len(chosen))
        for each in {game: None, repeat: None}:
            board = chess.Board()
            for step, code, source, mover in move_rows(run, each)[_FIELDS].tolist():
                move, kind = checked_move(run, board, code), Source(source)
                if mover == side and (kind.is_case or kind.is_searched):
                    key = position_of(board), move
                    found[kind.is_case].setdefault(key, _Move(game, step, move))
                board.push(move)
    return list(found[True].values()), list(found[False].values())


def _case_moves_as_played(
    run: ChessRun, side: Side, count: int, random: np.random.Generator
) -> Iterator[_Move]:
    """Drawn from all the moves from cases, so a line is drawn as often as it was played."""
    weights = summarise(run, side=side).case_moves
    for game in random.choice(len(weights), count, p=weights / weights.sum()).tolist():
        rows = move_rows(run, game)[_FIELDS].tolist()
        own = [row for row in rows if row[3] == side and Source(row[2]).is_case]
        step, code, _, _ = own[random.integers(len(own))]
        yield _Move(game, step, move_of(code))


def _boards_before(
    run: ChessRun, moves: Sequence[_Move], progress: Progress
) -> dict[int, chess.Board]:
    """By step, each with as much history as a repetition could need."""
    steps, boards = {each.step for each in moves}, dict[int, chess.Board]()
    for game, last in {run.record.game_at(step): step for step in sorted(steps)}.items():
        progress(len(boards) / len(steps))
        board = chess.Board()
        for step, code in move_rows(run, game, last + 1)[["step", "move"]].tolist():
            if step in steps:
                boards[step] = board.copy(stack=board.halfmove_clock)
            board.push(checked_move(run, board, code))
    return boards


def _losses(
    engines: EnginePool, moves: Sequence[tuple[chess.Board, chess.Move]], progress: Progress
) -> Floats:
    """Each position is searched once, from scratch, so no move gains by its place in the order."""
    pairs = [(board, played(board, move)) for board, move in moves]
    boards = {_key(board): board for pair in pairs for board in pair}
    found: dict[Hashable, Evaluation] = {}
    tasks = ([board] for board in boards.values())
    results = engines.evaluate(tasks, lambda: progress(len(found) / len(boards)), whole_lines=False)
    for (key, board), (evaluation,) in zip(boards.items(), results, strict=True):
        drawn = evaluation.moves and (board.is_repetition() or board.is_fifty_moves())
        found[key] = Evaluation(Cp(0)) if drawn else evaluation  # as a match ends there
    return np.array(
        [
            judged(before.turn, after.peek(), found[_key(before)], found[_key(after)]).loss
            for before, after in pairs
        ]
    )


def _key(board: chess.Board) -> Hashable:
    """A position, with the moves that decide whether one is repeated."""
    return position_of(board), *board.move_stack[::-1][: board.halfmove_clock]


def _score_without_cases(run: ChessRun, side: Side, progress: Progress) -> Mean | None:
    """ABR is the learners' search on its own. It plays in the learner's place."""
    first, final = run.settings_at(0), run.settings_at(run.steps)
    if final.sides[1 - side] in ("human", "engine") or first != final.changed(games=first.games):
        return None
    games = min(_BASELINE_GAMES, 2 * len(run.record["games"]))
    settings = final.changed(games=games, **{side.name.lower(): "abr"})
    runner = Runner(CHESS, begin(settings))
    while runner.advance(64, lambda _: progress(0)):
        progress(len(runner.run.record["games"]) / games)
    scores = summarise(runner.run, side=side).score
    return mean_by_game(scores, range(len(scores)))
