"""`qtviz evaluate`"""

from pathlib import Path
from typing import Any

import numpy as np

from qtviz.agents.maintenance import SETS, Kept
from qtviz.agents.retrieval_log import RetrievalLog, retrieval_log
from qtviz.cli.options import AsJson, Force, Imports, flags_from
from qtviz.cli.printing import print_json, print_read_reports, print_table, progress_bar, say
from qtviz.files.exports.sheets import KINDS, write_sheet
from qtviz.files.store.writer import locked, write_file
from qtviz.files.tables.options import ReadOptions
from qtviz.gym.arguments import import_typed_module
from qtviz.qcases.competence import Evaluator, NoEnvironment
from qtviz.qcases.duplicates import stand_ins
from qtviz.qcases.score_matrix import ScoreMatrix
from qtviz.qcases.testbed import named_environment
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.modules import import_modules
from qtviz.runs.output import checked_suffix, refuse_existing
from qtviz.session.evaluation import kept_contents, read_cases_to_score


@flags_from("read_options", ReadOptions, "Reading")
def evaluate(
    *paths: Path,
    env: str = "",
    options: str = "",
    features: Path | None = None,
    seed: int = 0,
    games: int | None = None,
    merge: float | None = None,
    keep: int | None = None,
    out: Path | None = None,
    log: Path | None = None,
    imports: Imports = (),
    read_options: ReadOptions,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Freeze each case's table, and let it play greedily in every situation.

    Args:
        paths: A .qtviz file, or files and folders of Q-tables.
        env: Where imported tables play: a Gymnasium id, a scenario, or domination.
        options: For env, as in: is_slippery = false. For domination, any of its settings.
        features: A table with a `case` column of file names and a column per feature.
        seed: All cases play on this seed. The best are then scored on others.
        games: Games for each score. By default 6 in domination, and 500 episodes in Gymnasium, or
            100 where it is stepped in Python.
        merge: First merge cases whose features and best actions are at least this similar: 0.9.
        keep: Choose this many cases that together do best.
        out: Write the kept or merged cases to this .qtviz file.
        log: Write a run's stores and retrievals, with each regret, to this .csv or .json file.
    """
    if not paths:
        raise SettingError("evaluate needs a .qtviz file, or a file or a folder of Q-tables.")
    if out:
        if keep is None and merge is None:
            raise SettingError("--out needs --keep or --merge, which choose the cases to write.")
        checked_suffix(out, [".qtviz"])
    if log:
        checked_suffix(log, KINDS)
    refuse_existing(out, force=force)
    refuse_existing(log, force=force)
    named = named_environment(env, options)
    import_modules(imports)
    import_typed_module(env)
    with progress_bar("Reading") as progress:
        run, base, remembered, reports = read_cases_to_score(
            paths, read_options, features, progress
        )
    print_read_reports(reports)
    if log:
        _write_log(retrieval_log(run), log, seed)
    try:
        evaluator = Evaluator(run, named or remembered)
    except NoEnvironment as error:
        raise SettingError(f"{error} Name it with --env, as in --env Taxi-v4.") from None
    if merge is not None:
        with progress_bar("Merging") as progress:
            base, before = base.take(np.unique(stand_ins(base, merge, progress))), len(base)
        say(f"Merging near duplicates left {len(base):,} of {counted(before, 'case')}.", aside=True)
    with progress_bar("Playing") as progress:
        matrix = ScoreMatrix.of(evaluator, base, seed, games, progress)
    with progress_bar("Choosing") as progress:
        kept = Kept.of(matrix, len(base) if keep is None else keep, progress)
    if out:
        with locked(out):
            write_file(out, kept_contents(kept))
    if evaluator.testbed.left_out:
        say(evaluator.testbed.left_out, aside=True)
    if as_json:
        print_json(_as_json(matrix) | ({} if keep is None else _kept_json(kept)))
        return
    _print_matrix(matrix)
    if keep is not None:
        say(kept.sentence)
        say(", ".join(kept.base.names))


def _write_log(log: RetrievalLog, path: Path, seed: int) -> None:
    with progress_bar("Finding regrets") as progress:
        write_sheet(log.columns(log.regrets(seed, progress)), path)
    if len(log.retrievals):
        say(log.confusion().sentence, aside=True)


def _as_json(matrix: ScoreMatrix) -> dict[str, Any]:
    evaluator, columns = matrix.evaluator, matrix.best_columns()
    situations = [*evaluator.names, None]
    return {
        "cases": matrix.base.names,
        "situations": evaluator.names,
        "scores": matrix.scores.mean.tolist(),
        "errors": matrix.scores.error.tolist(),
        "measure": evaluator.testbed.measure,
        "games": matrix.games,
        "stored_in": [situations[each] for each in evaluator.stored_in(matrix.base)],
        "best": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
    }


def _kept_json(kept: Kept) -> dict[str, Any]:
    return {"kept": kept.base.names, "trials": dict(zip(SETS, kept.trials.tolist(), strict=True))}


def _print_matrix(matrix: ScoreMatrix) -> None:
    cases, testbed = counted(len(matrix.base), "case"), matrix.evaluator.testbed
    games = counted(matrix.games, testbed.game_name)
    say(f"The {testbed.measure} of {cases}, over {games} in each situation:")
    print_table(
        ["Situation", "Average case", "Best case", "Its score on fresh games", "Covered"],
        zip(
            matrix.evaluator.names,
            map(matrix.text, matrix.scores.mean.mean(axis=0)),
            [matrix.base.names[case] for case in matrix.best],
            map(matrix.text, matrix.fresh.mean, matrix.fresh_margins),
            matrix.covered.tolist(),
            strict=True,
        ),
    )
    say(matrix.gain_sentence())
    say(f"{matrix.coverage_sentence()} {matrix.luck_sentence()}".strip())
