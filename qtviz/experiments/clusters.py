"""Do the tables of independent runs cluster by the opponent that they were learned against?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qtviz.agents.qtable import LiveTable, table_at
from qtviz.domination.game import begin
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.experiments.outcome import Outcome
from qtviz.experiments.recipe import MAX_SEED, Recipe
from qtviz.qcases.base import CaseBase
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.gains import opponent_agreement
from qtviz.qcases.tables import QTables
from qtviz.runs.progress import Progress, stage
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop

_POINTS = 10
_SEED_STRIDE = 10 * MAX_SEED


def learned_tables(
    recipe: Recipe, seed: int, moments: Sequence[int], progress: Progress
) -> list[CaseBase]:
    """For each number of decisions, the live table of every run as one case base."""
    assert recipe.domination is not None
    opponents = tuple(dict.fromkeys(recipe.domination.opponents))
    against = np.repeat(np.arange(len(opponents)), recipe.runs)
    learned = []
    for index, opponent in enumerate(against.tolist()):
        settings = recipe.domination.changed(
            opponents=opponents[opponent],
            seed=seed + (index + 1) * _SEED_STRIDE,
            games=max(moments),  # enough, as every game has a decision
        )
        share = stage(progress, index / len(against), (index + 1) / len(against))
        learned.append(_tables(settings, moments, share))
    spaces, bases = spaces_of(recipe.domination), []
    for moment, tables in zip(moments, zip(*learned, strict=True), strict=True):
        base = CaseBase.of(
            QTables.from_dense([t.values for t in tables], [t.visits for t in tables]),
            names=[f"{name} {run + 1}" for name in opponents for run in range(recipe.runs)],
            states=spaces.states,
            actions=spaces.columns,
        )
        origins = base.origins.copy()
        origins["run"], origins["opponent"], origins["decision"] = base.ids, against, moment
        bases.append(replace(base, origins=origins, opponents=opponents))
    return bases


def _tables(
    settings: DominationSettings, moments: Sequence[int], progress: Progress
) -> list[LiveTable]:
    loop, last = RunLoop(Document(), begin(settings)), max(moments)
    while loop.run.steps < last:
        progress(loop.run.steps / last)
        loop.advance(last - loop.run.steps)
    return [table_at(loop.run, moment) for moment in moments]


def measure_clusters(recipe: Recipe, seed: int, progress: Progress) -> Outcome:
    """The tree is cut into as many clusters as there are opponents."""
    assert recipe.analysis is not None
    moments = [recipe.decisions * (point + 1) // _POINTS for point in range(_POINTS)]
    indices = [
        opponent_agreement(
            base, build_tree(base, recipe.analysis).cut_into(len(base.opponents)).labels
        )
        for base in learned_tables(recipe, seed, moments, progress)
    ]
    return Outcome.of(
        measures={"rand_index": indices[-1]}, x=moments, curves={"rand_index": indices}
    )
