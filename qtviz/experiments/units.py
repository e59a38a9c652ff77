"""Plays one run of a study: to measure it, or again to step through it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from qtviz.experiments.clusters import learned_tables, measure_clusters
from qtviz.experiments.games import measure_games, play_games
from qtviz.experiments.matches import measure_match, play_match
from qtviz.experiments.outcome import Outcome
from qtviz.experiments.plan import Plan, Unit
from qtviz.experiments.recipe import Recipe
from qtviz.qcases.game import tables_run
from qtviz.runs.errors import QtvizError
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.run import Run
from qtviz.session.compiling import COMPILER


class Rebuilt(NamedTuple):
    run: Run[Any]
    cursor: int


def wait_for_kernels(recipes: Collection[Recipe], progress: Progress = silent) -> None:
    """Have each room that these need compiled once, rather than once by every worker."""
    rooms = {"chess" if recipe.chess else "domination" for recipe in recipes}
    relearning = any(each.domination and each.domination.relearn_every for each in recipes)
    if relearning or any(recipe.analysed for recipe in recipes):
        rooms.add("qcases")
    COMPILER.start(*rooms)
    for room in rooms:
        COMPILER.wait_for(room, progress)


def measure(
    recipe: Recipe, seed: int, wanted: Collection[str], progress: Progress = silent
) -> Outcome:
    """The same arguments give the same outcome in any thread or process."""
    if recipe.kind == "clusters":
        return measure_clusters(recipe, seed, progress)
    if recipe.kind == "chess":
        return measure_match(play_match(recipe, seed, progress))
    return measure_games(recipe, play_games(recipe, seed, progress), wanted, stage(progress, 1, 1))


def rebuild(plan: Plan, unit: Unit, kept: Outcome, x: int, progress: Progress = silent) -> Rebuilt:
    """The run that gave `kept`, at the start of game `x`; for clusters, the tables at decision `x`.

    Raises `QtvizError` if it no longer comes out the same.
    """
    cell = plan.cell(unit)
    recipe, name = cell.recipe, f"{cell.name}, seed {unit.seed}"
    wait_for_kernels([recipe], progress)
    run: Run[Any]
    if recipe.kind == "clusters":
        again = measure_clusters(recipe, unit.seed, stage(progress, 0, 0.5))
        (base,) = learned_tables(recipe, unit.seed, [x], stage(progress, 0.5, 1))
        run = tables_run(base, f"{name}, after {x:,} decisions")
        assert recipe.analysis is not None
        cut = recipe.analysis.changed(clusters=len(base.opponents), threshold=None)
        run = replace(run, about={**run.about, "analysis": cut.model_dump(mode="json")})
        cursor = run.steps
    else:
        if recipe.kind == "chess":
            run = play_match(recipe, unit.seed, progress)
            again = measure_match(run)
        else:
            run = play_games(recipe, unit.seed, progress)
            again = measure_games(recipe, run, (), progress)
        run = replace(run, name=name)
        cursor = run.record.game_span(min(x, recipe.settings.games) - 1).start + 1
    if again.curves != kept.curves:
        raise QtvizError(
            f"{name} no longer plays as it did in this study, which was run by {plan.version}. "
            "The program or the map has changed since: run the study again."
        )
    return Rebuilt(run, cursor)
