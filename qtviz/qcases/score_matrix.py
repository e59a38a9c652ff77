"""Every case's score in every situation, and what that says about the base."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.competence import MAX_GAMES, MAX_SEED, Evaluator, Scores
from qtviz.qcases.wording import listed, score_decimals, score_text
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.rows import Floats, Ints

_MORE_FRESH_GAMES = 8
_FEWEST_TO_COMPARE = 10
_SHUFFLES = 200
_MOST_NAMED = 4
_TOLERATED_LUCK = 0.05
_MOSTLY_LUCK = 0.5


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    evaluator: Evaluator
    base: CaseBase
    seed: int
    games: int
    scores: Scores
    best: Ints
    """For each situation, the position of the case that scored most; the first, if several did."""
    fresh: Scores
    """Shape (situations,): those cases' scores on another seed, where luck did not choose them."""
    par: Scores
    """Shape (situations,): the game's par or, if it has none, the score of random play."""

    @classmethod
    def of(
        cls,
        evaluator: Evaluator,
        base: CaseBase,
        seed: int = 0,
        games: int | None = None,
        progress: Progress = silent,
    ) -> Self:
        if not len(base):
            raise SettingError(f"{evaluator.run.name} has no cases to score.")
        games = evaluator.testbed.games if games is None else games
        share = len(base) / (len(base) + 2 * _MORE_FRESH_GAMES)
        scores = evaluator.scores(base, seed, games, None, stage(progress, 0, share))
        best, other = scores.mean.argmax(axis=0), fresh_seed(seed)
        marks, fresh = np.linspace(share, 1, 2 * len(best) + 1).tolist(), []
        for place, case in enumerate(best.tolist()):
            part = stage(progress, *marks[place : place + 2])
            fresh.append(evaluator.scores(base.take([case]), other, _more(games), [place], part))
        if (par := evaluator.testbed.par) is None:
            blank = evaluator.random_play(other, _more(games), stage(progress, marks[len(best)], 1))
            pars = Scores(blank.mean[0], blank.error[0])
        else:
            pars = Scores(np.full(len(best), par), np.zeros(len(best)))
        again = Scores(*np.reshape(fresh, (-1, 2)).T)
        return cls(evaluator, base, seed, games, scores, best, again, pars)

    @property
    def fresh_games(self) -> int:
        return _more(self.games)

    @property
    def margins(self) -> Floats:
        """Half the width of each score's 95% interval."""
        return _margin(self.scores.error, self.games)

    @property
    def fresh_margins(self) -> Floats:
        return _margin(self.fresh.error, self.fresh_games)

    @property
    def covered(self) -> NDArray[np.bool_]:
        """Whether the best case's fresh games show that it reaches par, or beats random play."""
        margin = _margin(np.hypot(self.fresh.error, self.par.error), self.fresh_games)
        least = self.fresh.mean - margin - self.par.mean
        return least > 0 if self.evaluator.testbed.par is None else least >= 0

    def best_columns(self) -> dict[str, list[Any]]:
        """A row for each situation."""
        return {
            "situation": self.evaluator.names,
            "case": [self.base.names[case] for case in self.best],
            "fresh_score": self.fresh.mean.tolist(),
            "fresh_error": self.fresh.error.tolist(),
            "par": self.par.mean.tolist(),
            "covered": self.covered.tolist(),
        }

    @cached_property
    def decimals(self) -> int:
        return score_decimals(self.scores.mean)

    def amount(self, value: float) -> str:
        """A difference between scores."""
        return score_text(value, self.decimals)

    def text(self, score: float, margin: float = 0) -> str:
        return score_text(score, self.decimals, self.evaluator.testbed.unit, margin)

    @property
    def luck(self) -> float:
        """The share of the variance between cases, within situations, that the errors explain.

        One minus it estimates the correlation with the scores on another seed. It errs on the high
        side, because all the cases play the same seed and so share some of their luck.
        """
        if self._all_equal:
            return 0
        variance = self.scores.mean.var(axis=0, ddof=1).mean()
        return min(float(np.square(self.scores.error).mean() / variance), 1)

    @property
    def _all_equal(self) -> bool:
        return not np.ptp(self.scores.mean, axis=0).any()

    def luck_sentence(self) -> str:
        """Nothing if another seed would give nearly the same scores."""
        if self.luck <= _TOLERATED_LUCK:
            return ""
        game = self.evaluator.testbed.game_name
        share = f"Luck may explain up to {self.luck:.0%} of the variance between these scores"
        if self.luck > _MOSTLY_LUCK:
            return f"{share}: {counted(self.games, game)} are too few to rank the cases."
        return f"{share}; more {game}s would lower that."

    def gain_sentence(self) -> str:
        """How much a perfect choice of case would gain."""
        best, best_margin = self.fresh.mean.mean(), self.fresh_margins.mean()
        usual, usual_margin = self.scores.mean.mean(), self.margins.mean()
        if len(self.base) == 1:
            return f"The only case scores {self.text(best, best_margin)} on fresh games."
        # The two come from different seeds, whose luck can reverse their order.
        unclear = best - usual <= np.hypot(best_margin, usual_margin)
        noisy, several = unclear or self.luck > _TOLERATED_LUCK, len(self.best) > 1
        sentence = (
            f"The best case{' for each situation' * several} scores "
            f"{self.text(best, best_margin * noisy)} on fresh games, and the average case "
            f"{self.text(usual, usual_margin * noisy)}"
        )
        sentence += ", so the best is not clearly better." if unclear else "."
        stored = self.evaluator.stored_in(self.base)
        if several and len(known := np.flatnonzero(stored != UNKNOWN)):
            lead = (self.scores.mean - self.scores.mean.mean(axis=0))[known, stored[known]].mean()
            way = f"{self.amount(abs(lead))} {'less' if lead < 0 else 'more'} than"
            way = way if round(lead, self.decimals) else "the same as"
            sentence += f" Where it was stored, a case scores {way} the average case."
        return sentence

    def coverage_sentence(self) -> str:
        testbed, names = self.evaluator.testbed, np.array(self.evaluator.names)
        goal = "beats random play" if testbed.par is None else f"reaches {self.text(testbed.par)}"
        if not (lacking := names[~self.covered].tolist()):
            return f"{'In every situation, the' if len(names) > 1 else 'The'} best case {goal}."
        if len(lacking) > _MOST_NAMED:
            lacking[_MOST_NAMED - 1 :] = [f"{len(lacking) - _MOST_NAMED + 1} more"]
        where = "; ".join(lacking) if "," in "".join(lacking) else listed(lacking)
        return f"Not covered: {where}. Fresh games do not show that the best case there {goal}."

    def likeness_sentence(self, order: Ints) -> str:
        """Whether neighbours in this order of the cases score alike; nothing for too few cases."""
        if len(order) < _FEWEST_TO_COMPARE:
            return ""
        scores = self.scores.mean
        if self._all_equal:
            return "All the cases score the same."
        random = np.random.default_rng(0)
        orders = [order, *(random.permutation(order) for _ in range(_SHUFFLES))]
        near, *shuffled = (float(np.abs(np.diff(scores[each], axis=0)).mean()) for each in orders)
        anywhere = float(np.mean(shuffled))
        if near >= np.quantile(shuffled, 0.05):
            verdict = "do not clearly play alike"
        else:
            verdict = "play alike" if near <= anywhere / 2 else "play somewhat alike"
        return (
            f"Similar tables {verdict}: neighbours in the tree differ in score by "
            f"{self.amount(near)} on average, and any two cases by {self.amount(anywhere)}."
        )


def fresh_seed(seed: int, nth: int = 1) -> int:
    return (seed + nth) % MAX_SEED


def _more(games: int) -> int:
    return min(_MORE_FRESH_GAMES * games, MAX_GAMES)


def _margin(errors: Floats, games: int) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(games - 1, 0.975) * errors)
