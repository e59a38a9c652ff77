"""How much better the best case then in the base would have played than the one retrieved.

The highest of many noisy scores is partly luck. So the best case is chosen on one seed, and it and
the retrieved case are then scored on another. A regret can therefore be negative.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.schema import NONE
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.competence import Evaluator, Scores
from qtviz.qcases.log import read_cases
from qtviz.qcases.score_matrix import fresh_seed
from qtviz.qcases.tables import QTables
from qtviz.qcases.wording import score_decimals, score_text
from qtviz.runs.game import Columns
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.record import Record
from qtviz.runs.rows import Array, Floats, Ints

MARGIN = 2.0
"""So many standard errors either way make an interval of about 95%."""
UNPLAYABLE = "Their opponents cannot be played again, so no regret is known."
_MORE_GAMES = 4
"""Few cases are scored on the second seed, so compiled games can be played more often."""
_CASES_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Regrets:
    """An entry for each retrieval; NaN, or `NONE`, where its situation cannot be played again."""

    retrieved: Scores
    best: Scores
    best_ids: Ints
    average: Floats
    """The mean score of the cases then in the base, which retrieval at random would get.

    They all play only the first seed, whose luck differs. So this is the retrieved case's score
    plus their lead over it on that seed.
    """

    @cached_property
    def regret(self) -> Floats:
        return self.best.mean - self.retrieved.mean

    @cached_property
    def error(self) -> Floats:
        """It is 0 where both play alike, and so played the very same games."""
        alike = (self.regret == 0) & (self.best.error == self.retrieved.error)
        return np.where(alike, 0.0, np.hypot(self.best.error, self.retrieved.error))

    @cached_property
    def decimals(self) -> int:
        return score_decimals(np.append(self.best.mean, self.retrieved.mean))

    @property
    def sentence(self) -> str:
        if not (known := self.best_ids != NONE).any():
            return UNPLAYABLE
        regret, chance = self.regret[known], (self.best.mean - self.average)[known]
        unclear = np.abs(regret) < MARGIN * self.error[known]
        own, other = (score_text(each.mean(), self.decimals) for each in (regret, chance))
        return (
            f"The mean regret is {own}, and cases drawn at random would have {other}."
            + " Most regrets are too small to tell from luck." * bool(unclear.mean() > 0.5)
            + f" Poor retrievals: {self.poor.sum():,}."
        )

    @property
    def poor(self) -> NDArray[np.bool_]:
        """Whether the case scored clearly below the best, and also below the average."""
        return (self.regret > MARGIN * self.error) & (self.retrieved.mean < self.average)

    def columns(self) -> Columns:
        unknown, nothing = self.best_ids == NONE, np.array(None)
        return {
            "score": self.retrieved.mean,
            "best_case": np.where(unknown, nothing, self.best_ids),
            "best_score": self.best.mean,
            "average_score": self.average,
            "regret": self.regret,
            "regret_error": self.error,
            "poor": np.where(unknown, nothing, self.poor),
        }


class Worth(NamedTuple):
    """What one case scores in one situation."""

    scores: Scores
    """Of shape (2,) or (3,): that case, the best one, and any table that it replaced."""
    best: int
    """The best case's position in the base."""


def worth(
    evaluator: Evaluator,
    base: CaseBase,
    case: int,
    situation: int,
    replaced: Floats | None = None,
    progress: Progress = silent,
) -> Worth:
    """The figures of `regrets` for the case at a position of any base."""
    first = evaluator.scores(base, 0, None, [situation], stage(progress, 0, 0.9))
    best = int(first.mean.argmax())
    compared = [base.take([case]), base.take([best])]
    if replaced is not None:
        compared.append(CaseBase.of(QTables.from_dense(replaced[None])))
    games, rest = _second_games(evaluator), stage(progress, 1, 1)
    found = np.array([evaluator.scores(one, 1, games, [situation], rest) for one in compared])
    return Worth(Scores(*found[:, :, 0, 0].T), best)


def regrets(
    evaluator: Evaluator, steps: Ints, ids: Ints, seed: int = 0, progress: Progress = silent
) -> Regrets:
    """For the cases that were retrieved at these ascending steps of the evaluator's run."""
    situations = evaluator.testbed.situation_at(steps)
    found, average = np.full((2, 2, len(steps)), np.nan), np.full(len(steps), np.nan)
    best_ids, met = np.full(len(steps), NONE), np.unique(situations[situations != UNKNOWN])
    for done, situation in enumerate(met.tolist()):
        part = stage(progress, done / len(met), (done + 1) / len(met))
        here = np.flatnonzero(situations == situation)
        firsts, stops = lifetimes(evaluator.run.record, steps[here])
        rivals = np.flatnonzero(firsts < stops)
        spans = firsts[rivals], stops[rivals]
        means = _scores(evaluator, rivals, situation, seed, None, stage(part, 0, 0.7))[0]
        order, ranks = np.argsort(-means, kind="stable"), np.empty(len(rivals), np.int64)
        ranks[order] = np.arange(len(rivals))
        best_ids[here] = rivals[order[_lowest_while_present(*spans, ranks, len(here))]]
        total, count = (totals_while_present(*spans, v, len(here)) for v in (means, ranks >= 0))
        pairs = np.stack([ids[here], best_ids[here]])
        distinct, games, other = np.unique(pairs), _second_games(evaluator), fresh_seed(seed)
        again = _scores(evaluator, distinct, situation, other, games, stage(part, 0.7, 1))
        found[:, :, here] = again[:, np.searchsorted(distinct, pairs)]
        lead = total / count - means[np.searchsorted(rivals, ids[here])]
        average[here] = found[0, 0, here] + lead
    return Regrets(Scores(*found[:, 0]), Scores(*found[:, 1]), best_ids, average)


def lifetimes(record: Record, steps: Ints) -> tuple[Ints, Ints]:
    """By id, the slice of these ascending steps at which each case could be retrieved."""
    firsts = np.searchsorted(steps, record["cases"].column("step"), "right")
    stops, removals = np.full(len(firsts), len(steps)), record["removals"].read()
    stops[removals["id"]] = np.searchsorted(steps, removals["step"])
    return firsts, np.maximum(firsts, stops)


def totals_while_present(firsts: Ints, stops: Ints, values: Array, size: int) -> Floats:
    """At each of `size` places, the sum of the values whose slice holds it."""
    changes = np.bincount(firsts, values, size + 1) - np.bincount(stops, values, size + 1)
    return np.asarray(changes.cumsum()[:size], np.float64)


def _lowest_while_present(firsts: Ints, stops: Ints, values: Ints, size: int) -> Ints:
    """The same for the lowest value, with a sparse table that is filled from the top down.

    Two blocks whose length is a power of two cover each slice, and a block splits into its halves.
    """
    lowest, lengths = np.full(size, values.max()), stops - firsts
    for level in reversed(range(size.bit_length())):
        block = 1 << level
        lowest[block:] = np.minimum(lowest[block:], lowest[: size - block])
        fitting = lengths >> level == 1
        for starts in (firsts[fitting], stops[fitting] - block):
            np.minimum.at(lowest, starts, values[fitting])
    return lowest


def _second_games(evaluator: Evaluator) -> int:
    return evaluator.testbed.games * (_MORE_GAMES if evaluator.testbed.compiled else 1)


def _scores(
    evaluator: Evaluator,
    ids: Ints,
    situation: int,
    seed: int,
    games: int | None,
    progress: Progress,
) -> Floats:
    """Shape (2, cases): the means and their errors. Cases are read a few at a time."""
    parts = []
    for first in range(0, len(ids), _CASES_AT_ONCE):
        base = read_cases(evaluator.run, ids[first : first + _CASES_AT_ONCE])
        part = stage(progress, first / len(ids), (first + len(base)) / len(ids))
        parts.append(np.array(evaluator.scores(base, seed, games, [situation], part))[..., 0])
    return np.concatenate(parts, axis=1)
