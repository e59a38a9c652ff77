"""Keeping the few cases that together do best, given how the learner would retrieve among them."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from qtviz.agents.plugins import plugin_names
from qtviz.agents.qtable import weights_at
from qtviz.qcases.base import CaseBase
from qtviz.qcases.retrieval import local_similarities
from qtviz.qcases.score_matrix import ScoreMatrix, fresh_seed
from qtviz.qcases.testbed import Testbed
from qtviz.qcases.wording import score_decimals, score_text
from qtviz.runs.errors import SettingError
from qtviz.runs.estimates import estimate
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.registry import game_named
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.run import Run
from qtviz.runs.runner import Runner

SETS = ("kept", "all", "random")
"""The bases that are compared: the kept cases, all cases, and equally many drawn at random."""
_SEEDS, _PYTHON_SEEDS = 20, 8
"""The second is for runs in which an environment's or a plug-in's Python code plays."""
_STEPS = 10_000
_QUERIES = 600
_SWAP_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Kept:
    matrix: ScoreMatrix
    positions: Ints
    """Ascending, in the matrix's base."""
    trials: Floats
    """Shape (sets, seeds): the mean score of a run from each of `SETS`. No seeds if none can be."""
    best_score: float
    """The mean, over the situations, of the best kept case's score on fresh games."""

    @classmethod
    def of(cls, matrix: ScoreMatrix, count: int, progress: Progress = silent) -> Self:
        """Choose on the matrix's seed, and try the choice on others."""
        if count < 1:
            raise SettingError(f"keep cannot be {count}: it must be at least 1.")
        start = _restarted(matrix, matrix.base.take([0]))
        positions = _choose(matrix, start, count, stage(progress, 0, 0.2))
        trials = np.empty((len(SETS), 0))
        if start and len(positions) < len(matrix.base):
            trials = _try_out(matrix, positions, stage(progress, 0.2, 0.9))
        kept, last = matrix.base.take(positions), stage(progress, 0.9, 1)
        own = ScoreMatrix.of(matrix.evaluator, kept, matrix.seed, matrix.games, last)
        return cls(matrix, positions, trials, float(own.fresh.mean.mean()))

    @property
    def base(self) -> CaseBase:
        return self.matrix.base.take(self.positions)

    def run(self, **settings: Any) -> Run[Any] | None:
        """A run with no steps yet that starts from the kept cases; None if it cannot."""
        return _restarted(self.matrix, self.base, **settings)

    @property
    def sentence(self) -> str:
        count, every = len(self.positions), len(self.matrix.base)
        kept = f"Kept {count:,} of {counted(every, 'case')}."
        text, testbed = self.matrix.text, self.matrix.evaluator.testbed
        if not self.trials.size:
            run, each = testbed.run, " for each situation" * (len(testbed.situations) > 1)
            untried = " No run from them was tried, because a file holds no plug-in's code."
            return (
                f"{kept} The best of them{each} scores {text(self.best_score)} on "
                f"fresh games, and the best of all {text(self.matrix.fresh.mean.mean())}."
            ) + untried * bool(plugin_names(run) and not run.plugins)
        own, *others = map(text, self.trials.mean(axis=1))
        over_all, over_random = map(self._lead, self.trials[0] - self.trials[1:])
        games = counted(_trial_games(testbed), testbed.game_name)
        return (
            f"{kept} In runs of {games} on {self.trials.shape[1]} fresh seeds, with storing off, "
            f"they score {own}. Against all the cases ({others[0]}), that is {over_all}. Against "
            f"{count:,} drawn at random ({others[1]}), it is {over_random}."
        )

    def _lead(self, differences: Floats) -> str:
        _, mean, low, high = (float(part) for part in estimate(differences))
        decimals = max(self.matrix.decimals, score_decimals(np.array([mean, low, high])) - 1)
        amount = partial(score_text, decimals=decimals)
        lead = f"{amount(abs(mean))} {'less' if mean < 0 else 'more'}"
        if np.isnan(low):
            return f"{lead if mean else 'the same'} on every seed"
        verdict = "no clear difference" if low <= 0 <= high else lead
        return f"{verdict} (95% interval {amount(low)} to {amount(high)})"


def _restarted(matrix: ScoreMatrix, cases: CaseBase, **settings: Any) -> Run[Any] | None:
    """None unless the cases have the game's own features, states and actions."""
    testbed = matrix.evaluator.testbed
    if (cases.states, cases.actions) != (testbed.empty.states, testbed.empty.actions):
        return None
    try:
        return testbed.restarted(cases, **{"storing": False, "retrieving": True, **settings})
    except SettingError:
        return None


def _choose(matrix: ScoreMatrix, start: Run[Any] | None, count: int, progress: Progress) -> Ints:
    """Add the case that raises the expected score most, and then try to replace each in turn."""
    scores = matrix.scores.mean
    if count >= len(scores):
        return np.arange(len(scores))
    similarities, situations = _queries(matrix, start)
    values, queries = scores[:, situations], np.arange(len(situations))
    shares = 1 / np.bincount(situations)[situations]
    by_mean = np.argsort(-scores.mean(axis=1), kind="stable")

    def best_addition(others: list[int]) -> int:
        # Where no case passes the threshold, the learner goes on with a table like any other.
        rivals = np.vstack([np.zeros(len(queries)), similarities[others]])
        worths = np.vstack([scores.mean(axis=0)[situations], values[others]])
        winners = rivals.argmax(axis=0), queries
        gains = ((similarities > rivals[winners]) * (values - worths[winners])) @ shares
        gains[others] = -np.inf
        return int(by_mean[gains[by_mean].argmax()])

    kept, turns = list[int](), count * (1 + _SWAP_ROUNDS)
    for turn in range(turns):
        progress(turn / turns)
        others = kept[len(kept) == count :]
        kept = [*others, best_addition(others)]
    return np.sort(kept)


def _queries(matrix: ScoreMatrix, start: Run[Any] | None) -> tuple[Floats, Ints]:
    """Each case's similarity to some queries, 0 if it is too low, and each query's situation.

    The queries are the features of cases that were stored in each situation. Where there are none,
    or no run can use these features, one query stands for retrieving the best of the kept cases.
    """
    base, scores = matrix.base, matrix.scores.mean
    stored, most = matrix.evaluator.stored_in(base), max(_QUERIES // scores.shape[1], 1)
    columns, situations = list[Floats](), list[int]()
    for situation in range(scores.shape[1]):
        cases = np.flatnonzero(stored == situation)
        if start is None or not len(cases):
            columns.append(scores[:, situation].argsort().argsort().astype(np.float64) + 1)
        else:
            names = [feature[0] for feature in start.about["cases"]["features"]]
            weights = weights_at(start, 0)[[names.index(each.name) for each in base.features]]
            for query in base.feature_values[cases[:: -(-len(cases) // most)]]:
                found = local_similarities(base.features, query, base.feature_values) @ weights
                columns.append(found * (found > start.settings.threshold))
        situations += [situation] * (len(columns) - len(situations))
    return np.column_stack(columns), np.array(situations)


def _trial_games(testbed: Testbed) -> int:
    """As many as the run finished in `_STEPS`, but a whole round if the run is to have one."""
    run = testbed.run
    planned = int(run.settings_at(run.steps).games)
    finished = run.record["games"].count_before(_STEPS) or planned
    return max(finished, min(testbed.round_games(), planned))


def _try_out(matrix: ScoreMatrix, kept: Ints, progress: Progress) -> Floats:
    """Real runs, in which the learner retrieves and learns as usual."""
    testbed, base = matrix.evaluator.testbed, matrix.base
    seeds = _SEEDS if testbed.compiled and not testbed.run.plugins else _PYTHON_SEEDS
    trials, games = np.empty((len(SETS), seeds)), _trial_games(testbed)
    for place in range(seeds):
        seed = fresh_seed(matrix.seed, 2 + place)
        drawn = np.sort(np.random.default_rng(seed).choice(len(base), len(kept), replace=False))
        for which, cases in enumerate((base.take(kept), base, base.take(drawn))):
            if (run := _restarted(matrix, cases, seed=seed, games=games)) is None:
                return trials[:, :0]
            runner, share = Runner(game_named(run.game), run), place / seeds
            while runner.advance(_STEPS, stage(progress, share, share)):
                progress(share)
            if not runner.finished:  # a person or a function plays a side
                return trials[:, :0]
            trials[which, place] = testbed.scores_of(runner.run).mean()
    return trials
