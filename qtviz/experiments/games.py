"""A study's domination runs, and what is measured in them."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from qtviz.agents.schema import NONE
from qtviz.domination.game import begin
from qtviz.domination.schema import TICKS_PER_POINT, DominationRun
from qtviz.domination.scores import game_results
from qtviz.domination.settings import DominationSettings
from qtviz.domination.warm_start import advised
from qtviz.experiments.baselines import best_fixed, best_reply, mean_share
from qtviz.experiments.outcome import Outcome, block_ends, block_means, fifth
from qtviz.experiments.recipe import MAX_SEED, Recipe
from qtviz.experiments.sharing import shared
from qtviz.qcases.analysis import Analysis, analyze
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.log import case_base
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.progress import Progress, stage
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop

TRAINING_OFFSET = 2 * MAX_SEED
"""Added to a run's seed, it gives the seed of the run that it learns from."""


def play_games(recipe: Recipe, seed: int, progress: Progress) -> DominationRun:
    assert recipe.domination is not None
    settings, waiting = recipe.domination.changed(seed=seed), stage(progress, 0, 0)
    if recipe.control == "best-reply":
        settings = best_reply(settings, waiting)
    elif recipe.control == "best-fixed":
        settings = best_fixed(settings, waiting)
    if not recipe.use:
        return RunLoop(Document(), begin(settings)).finish(progress)
    found = _training(recipe, seed, waiting)
    if "policy" in recipe.use and not _recommends(found):
        return RunLoop(Document(), begin(settings.changed(agent="random"))).finish(progress)
    if recipe.control == "shuffled-weights":
        found = found.with_shuffled_weights(seed)
    return RunLoop(Document(), advised(settings, found, recipe.use)).finish(progress)


def _recommends(found: Analysis) -> bool:
    """Without an action for any state there is no decision tree, and its team can only guess."""
    if not found.invariants:
        return True
    tree = decision_tree(found.base, found.invariants, found.settings.decisions_from)
    return bool(tree.nodes[0].support)


def _training(recipe: Recipe, seed: int, progress: Progress) -> Analysis:
    assert recipe.domination is not None
    assert recipe.analysis is not None
    settings = recipe.domination.changed(
        agent="cbretaliate", games=recipe.training_games, seed=seed + TRAINING_OFFSET
    )
    return _trained((settings, recipe.analysis), progress)


@shared(most=8, map_of=lambda both: both[0].map)
def _trained(both: tuple[DominationSettings, AnalysisSettings], progress: Progress) -> Analysis:
    settings, analysis = both
    run = RunLoop(Document(), begin(settings)).finish(progress)
    return analyze(case_base(run), analysis, progress)


def measure_games(
    recipe: Recipe, run: DominationRun, wanted: Collection[str], progress: Progress
) -> Outcome:
    """Regret takes further games, so it is measured only if it is wanted."""
    results, settings = game_results(run), run.settings
    shares, early = results.shares, fifth(len(results))
    ends = block_ends(len(shares), 1 if settings.switch_every else len(settings.opponents))
    reviews = run.record["reviews"].read()
    judged = reviews[reviews["judged"] != NONE]
    won = judged["points"][:, 0] > judged["points"][:, 1]
    invariants = _training(recipe, settings.seed, progress).invariants if recipe.use else None
    measures = {
        "share": shares.mean(),
        "early_share": shares[:early].mean(),
        "late_share": shares[-early:].mean(),
        "recovery": _mean(recoveries(run)),
        "reuse": _mean(won),
        "early_reuse": _mean(won[judged["step"] < results.ends[early - 1]]),
        "invariants": int(invariants.invariant.sum()) if invariants else None,
    }
    if "regret" in wanted:
        measures["regret"] = mean_share(best_reply(settings, progress), progress) - shares.mean()
    return Outcome.of(
        measures=measures,
        x=ends.tolist(),
        curves={
            "recent_share": block_means(shares, ends),
            "share_so_far": (np.cumsum(shares)[ends - 1] / ends).tolist(),
        },
    )


def recoveries(run: DominationRun) -> NDArray[np.int64]:
    """For each change of opponent, the decisions until a window that lies wholly after it is won.

    A turn with no such window counts all its decisions. One shorter than a window is left out.
    """
    steps, window = run.record["steps"], run.settings.window
    points = steps.column("held") // TICKS_PER_POINT
    lead = points[:, 0] - points[:, 1]
    fresh = np.diff(steps.column("game"), prepend=-1) != 0
    gained = np.concatenate([[0], np.cumsum(np.where(fresh, lead, np.diff(lead, prepend=0)))])
    winning_ends = np.flatnonzero(gained[window:] > gained[:-window]) + window
    starts = np.flatnonzero(np.diff(steps.column("opponent"))) + 1
    stops = np.append(starts[1:], run.steps)[: len(starts)]
    first = np.append(winning_ends, run.steps)[np.searchsorted(winning_ends, starts + window)]
    return np.asarray((np.minimum(first, stops) - starts)[stops - starts >= window], np.int64)


def _mean(values: NDArray[np.generic]) -> float | None:
    return float(values.mean()) if len(values) else None
