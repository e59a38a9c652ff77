"""What cases are worth, and keeping the few that matter."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qtviz.agents.maintenance import SETS, Kept
from qtviz.api.findings import frame, require_case_base
from qtviz.api.matches import Match, finished_match
from qtviz.api.stacking import warn_about
from qtviz.files.store.writer import locked, write_file
from qtviz.qcases.base import CaseBase
from qtviz.qcases.competence import Evaluator, NoEnvironment
from qtviz.qcases.duplicates import SIMILARITY, stand_ins
from qtviz.qcases.game import tables_run
from qtviz.qcases.score_matrix import ScoreMatrix
from qtviz.qcases.testbed import named_environment
from qtviz.runs.errors import SettingError
from qtviz.runs.output import refuse_existing
from qtviz.runs.rows import Floats
from qtviz.session.evaluation import CasesToScore, kept_contents, read_cases_to_score

if TYPE_CHECKING:
    from pandas import DataFrame


def evaluate(
    cases: Match | CaseBase | Path | str,
    env: Any = None,
    *,
    options: Any = "",
    seed: int = 0,
    games: int | None = None,
) -> Competence:
    """Freeze each case's table, and let it play greedily in every situation.

    Tables that came without a game need `env`: a Gymnasium id, a scenario or its file, a
    `gymnasium.Env` or a function that makes one, "domination", or a match to play as in.
    """
    if isinstance(cases, Match):
        found = CasesToScore(cases.run, cases.cases())
    elif isinstance(cases, Path | str):
        found = read_cases_to_score([Path(cases)])
    else:
        found = CasesToScore(tables_run(require_case_base(cases), "Q-tables"), cases)
    warn_about(found.reports)
    if isinstance(env, Match):
        if options:
            raise SettingError("options cannot be given with a match, which has its own.")
        evaluator = Evaluator(env.run)
    else:
        from qtviz.gym.arguments import id_of, import_typed_module

        import_typed_module(name := "" if env is None else id_of(env))
        try:
            evaluator = Evaluator(found.run, named_environment(name, options) or found.environment)
        except NoEnvironment as error:
            raise SettingError(f"{error} Name it, as in env='Taxi-v4'.") from None
    return Competence(ScoreMatrix.of(evaluator, found.base, seed, games))


def merge_duplicates(cases: CaseBase, similarity: float = SIMILARITY) -> CaseBase:
    """Without each case whose features and best actions are this similar to a newer one's."""
    return cases.take(np.unique(stand_ins(require_case_base(cases), similarity)))


@dataclass(frozen=True, eq=False)
class Competence:
    """What `evaluate` found."""

    matrix: ScoreMatrix

    def __repr__(self) -> str:
        matrix, left_out = self.matrix, self.matrix.evaluator.testbed.left_out
        sentences = matrix.gain_sentence(), matrix.coverage_sentence(), matrix.luck_sentence()
        return f"<Competence: {' '.join(filter(None, [*sentences, left_out]))}>"

    @property
    def scores(self) -> DataFrame:
        """A row for each case, and a column for each situation."""
        return self._by_case(self.matrix.scores.mean)

    @property
    def errors(self) -> DataFrame:
        """The scores' standard errors."""
        return self._by_case(self.matrix.scores.error)

    @property
    def best(self) -> DataFrame:
        """Each situation's best case, its score on fresh games, and whether that covers it."""
        return frame(self.matrix.best_columns())

    def game(self, case: str, situation: str) -> Match:
        """The games behind one score, recorded."""
        matrix, evaluator = self.matrix, self.matrix.evaluator
        for kind, name, names in (
            ("case", case, matrix.base.names),
            ("situation", situation, evaluator.names),
        ):
            if name not in names:
                raise SettingError(f"No {kind} is called {name!r:.60}; the first is {names[0]!r}.")
        cell = matrix.base.names.index(case), evaluator.names.index(situation)
        return finished_match(evaluator.game_of(matrix.base, *cell, matrix.seed, matrix.games))

    def keep(self, count: int) -> KeptCases:
        """The cases that together do best."""
        return KeptCases(Kept.of(self.matrix, count))

    def _by_case(self, values: Floats) -> DataFrame:
        columns = dict(zip(self.matrix.evaluator.names, values.T, strict=True))
        return frame(columns).set_axis(list(self.matrix.base.names)).rename_axis("case")


@dataclass(frozen=True, eq=False)
class KeptCases:
    kept: Kept

    def __repr__(self) -> str:
        return f"<KeptCases: {self.kept.sentence}>"

    @property
    def cases(self) -> CaseBase:
        return self.kept.base

    @property
    def trials(self) -> DataFrame:
        """For each fresh seed, the mean score of runs from the `kept`, `all` and `random` cases."""
        return frame(dict(zip(SETS, self.kept.trials, strict=True)))

    def save(self, path: Path | str, *, force: bool = False) -> None:
        """Write the file that `qtviz evaluate --keep N --out` writes."""
        refuse_existing(path := Path(path), force=force, remedy="pass force=True")
        with locked(path):
            write_file(path, kept_contents(self.kept))
