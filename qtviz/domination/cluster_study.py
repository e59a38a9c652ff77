"""Do the tables of independent runs cluster by the opponent that they were learned against?"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from qtviz.agents.qtable import LiveTable, table_at
from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.study_base import ANALYSIS, ArenaSpec
from qtviz.domination.teams import LEARNERS
from qtviz.qcases.base import CaseBase
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.gains import opponent_agreement
from qtviz.qcases.game import tables_run
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.tables import QTables
from qtviz.runs.outcome import Measure, Outcome
from qtviz.runs.progress import Progress
from qtviz.runs.runner import Runner
from qtviz.runs.settings import group_of
from qtviz.runs.study import MAX_SEED, Replay, RunContext, paper_values

_POINTS = 10
_SEED_STRIDE = 10 * MAX_SEED
_BATCH = 1000
_MEASURES = {
    "rand_index": Measure(
        "Adjusted Rand index",
        "How well the clusters follow the opponents: 1 fully, 0 by chance.",
        percent=False,
        decimals=2,
        limits=(-1, 1),
    ),
}
_UNUSED = {
    ANALYSIS + name
    for name, field in AnalysisSettings.model_fields.items()
    if group_of(field) in ("Weights", "Invariants")
}


class ClusterSpec(ArenaSpec):
    """For each seed, several runs against each opponent, whose tables are clustered."""

    MEASURES = CURVES = _MEASURES
    X_LABEL, X_COUNTS_GAMES = "Decision", False
    OPTIONS = ("runs", "decisions")

    runs: Annotated[int, Field(ge=1, le=100)] = 12
    decisions: Annotated[int, Field(ge=10, le=1_000_000)] = 4000

    @classmethod
    def refinements(cls) -> dict[str, Any]:
        return super().refinements() | paper_values(AnalysisSettings, ANALYSIS)

    @property
    def effort(self) -> float:
        return self.runs * len(set(self.settings.opponents)) * self.decisions

    def identity(self) -> Mapping[str, Any]:
        return {name: value for name, value in super().identity().items() if name not in _UNUSED}

    def outcome(self, seed: int, wanted: Collection[str], context: RunContext) -> Outcome:
        """The tree is cut into as many clusters as there are opponents."""
        steps = [self.decisions * (point + 1) // _POINTS for point in range(_POINTS)]
        indices = [
            opponent_agreement(
                base, build_tree(base, self.analysis).cut_into(len(base.opponents)).labels
            )
            for base in self.learned_tables(seed, steps, context)
        ]
        return Outcome.of(
            measures={"rand_index": indices[-1]}, x=steps, curves={"rand_index": indices}
        )

    def replay(self, seed: int, x: int, name: str, context: RunContext) -> Replay:
        """The tables after `x` decisions, with the study's settings for their analysis."""
        outcome = self.outcome(seed, (), context.stage(0, 0.5))
        (base,) = self.learned_tables(seed, [x], context.stage(0.5, 1))
        run = tables_run(base, f"{name}, after {x:,} decisions")
        analysis = self.analysis.changed(clusters=len(base.opponents), threshold=None)
        about = {**run.about, "analysis": analysis.model_dump(mode="json")}
        return Replay(replace(run, about=about), run.steps, outcome)

    def learned_tables(
        self, seed: int, steps: Sequence[int], context: RunContext
    ) -> list[CaseBase]:
        """For each number of decisions, the live table of every run as one case base."""
        opponents = tuple(dict.fromkeys(self.settings.opponents))
        against = np.repeat(np.arange(len(opponents)), self.runs)
        learned = []
        for index, opponent in enumerate(against.tolist()):
            settings = self.settings.changed(
                opponents=opponents[opponent],
                seed=seed + (index + 1) * _SEED_STRIDE,
                games=max(steps),  # enough, as every game has a decision
            )
            share = context.stage(index / len(against), (index + 1) / len(against))
            learned.append(_tables_at(settings, steps, share.progress))
        spaces, bases = spaces_of(self.settings), []
        for step, tables in zip(steps, zip(*learned, strict=True), strict=True):
            base = CaseBase.of(
                QTables.from_dense([t.values for t in tables], [t.visits for t in tables]),
                names=[f"{name} {run + 1}" for name in opponents for run in range(self.runs)],
                states=spaces.states,
                actions=spaces.columns,
            )
            origins = base.origins.copy()
            origins["run"], origins["opponent"], origins["decision"] = base.ids, against, step
            bases.append(replace(base, origins=origins, opponents=opponents))
        return bases

    @model_validator(mode="after")
    def _check_tables(self) -> Self:
        if self.settings.agent not in LEARNERS:
            raise ValueError(f"{self.settings.agent} has no Q-table")
        if len(set(self.settings.opponents)) < 2:
            raise ValueError("Clusters need at least two opponents to tell apart")
        return self


def _tables_at(
    settings: DominationSettings, steps: Sequence[int], progress: Progress
) -> list[LiveTable]:
    runner, last = Runner(DOMINATION, begin(settings)), max(steps)
    while runner.run.steps < last:
        progress(runner.run.steps / last)
        runner.advance(min(_BATCH, last - runner.run.steps))
    return [table_at(runner.run, step) for step in steps]
