"""Domination runs in a study, and what is measured in them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from qtviz.agents.schema import NONE
from qtviz.agents.study import PluggedSpec, StudyPlugins
from qtviz.agents.warm_start import FOR_ANY_LEARNER, USES, Uses
from qtviz.domination.baselines import action_shares, best_fixed, best_reply, mean_share, trials_of
from qtviz.domination.game import begin
from qtviz.domination.schema import TICKS_PER_POINT, DominationRun
from qtviz.domination.scores import game_results, shares_by_round
from qtviz.domination.settings import DominationSettings
from qtviz.domination.study_base import ArenaSpec, map_stamp
from qtviz.domination.teams import LEARNERS
from qtviz.domination.warm_start import advised
from qtviz.qcases.analysis import Analysis, analyze
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.log import case_base
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.outcome import Measure, Outcome, block_ends, fifth
from qtviz.runs.rows import Ints
from qtviz.runs.sharing import shared
from qtviz.runs.study import MAX_GAMES, MAX_SEED, Prerequisite, RunContext

TRAINING_OFFSET = 2 * MAX_SEED
"""Added to a run's seed, it gives the seed of the run that it learns from."""

_BASELINES = {"best-reply": best_reply, "best-fixed": best_fixed}
_MEASURES = {
    "share": Measure("Score share", "The agent's share of each game's points."),
    "early_share": Measure("Early share", "The score share over the first fifth of the games."),
    "late_share": Measure("Late share", "The score share over the last fifth of the games."),
    "regret": Measure(
        "Regret",
        "The score share lost against the best fixed reply to each opponent.",
        limits=(-1, 1),
    ),
    "recovery": Measure.count_of(
        "Decisions to recover",
        "From a change of opponent to the end of the first winning window, or of the turn.",
    ),
    "reuse": Measure("Retrievals that won", "Whether the window after a retrieval was won."),
    "early_reuse": Measure(
        "Early retrievals that won", "The same, over the first fifth of the games."
    ),
    "invariants": Measure.count_of("Invariant states", "Those found in the training run's cases."),
}
_CURVES = {
    "recent_share": Measure("Recent score share", "The share over the last whole rounds."),
    "share_so_far": Measure("Score share so far", "The share over all whole rounds so far."),
}


class DominationSpec(ArenaSpec, PluggedSpec):
    MEASURES, CURVES = _MEASURES, _CURVES
    ALIASES: ClassVar[Mapping[str, str]] = {"opponent": "opponents"}
    OPTIONS = ("control", "use", "training_games")

    control: Literal["none", "best-reply", "best-fixed", "shuffled-weights"] = "none"
    use: Uses = ()
    """What the run takes from the analysis of a training run's cases."""
    training_games: Annotated[int, Field(ge=1, le=MAX_GAMES)] = 60

    @property
    def analysed(self) -> bool:
        return bool(self.use)

    @property
    def version_matters(self) -> bool:
        """The first release's curves did not follow rounds, which matters if those are uneven."""
        settings = self.settings
        even = settings.order == "cycle" and not settings.switch_every
        uneven = len(settings.opponents) > 1 and not (
            even and settings.games % len(settings.opponents) == 0
        )
        return self.analysed or uneven or super().version_matters

    def play(self, seed: int, context: RunContext) -> DominationRun:
        settings, preparing = self.settings.changed(seed=seed), context.stage(0, 0)
        plugins = self.plugins.at_hand()
        if self.control in _BASELINES:
            settings = _BASELINES[self.control](settings, preparing)
        if not self.use:
            return context.play(begin(settings, plugins=plugins))
        analysis = self._training_analysis(seed, preparing)
        if "policy" in self.use and not _has_policy(analysis):
            return context.play(begin(settings.changed(agent="random")))
        if self.control == "shuffled-weights":
            analysis = analysis.with_shuffled_weights(seed)
        return context.play(advised(settings, analysis, self.use, plugins))

    def measure(self, run: DominationRun, wanted: Collection[str], context: RunContext) -> Outcome:
        """Regret takes further games, so it is measured only if it is wanted."""
        results, settings = game_results(run), run.settings
        shares, early = results.shares, fifth(len(results))
        ends = block_ends(len(shares), 1 if settings.switch_every else len(settings.opponents))
        reviews = run.record["reviews"].read()
        judged = reviews[reviews["judged"] != NONE]
        won = judged["points"][:, 0] > judged["points"][:, 1]
        invariants = self.use and self._training_analysis(settings.seed, context).invariants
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
            measures["regret"] = mean_share(best_reply(settings, context), context) - shares.mean()
        curves = {
            "recent_share": shares_by_round(run, ends, ends[0]).tolist(),
            "share_so_far": shares_by_round(run, ends, len(shares)).tolist(),
        }
        return Outcome.of(measures=measures, x=ends.tolist(), curves=curves)

    def check_plugins(self) -> None:
        if self.control in _BASELINES:
            raise SettingError(f"{self.control} does not learn, so it can have no plug-ins.")
        begin(self.settings, plugins=self.plugins.at_hand())

    def prerequisites(self, wanted: Collection[str]) -> Sequence[Prerequisite]:
        if "regret" not in wanted and self.control not in _BASELINES:
            return ()
        return [(action_shares, trial) for trial in trials_of(self.settings).values()]

    def shares_work(self, wanted: Collection[str]) -> bool:
        return self.analysed or "regret" in wanted

    def _training_analysis(self, seed: int, context: RunContext) -> Analysis:
        settings = self.settings.changed(
            agent="cbretaliate", games=self.training_games, seed=seed + TRAINING_OFFSET
        )
        return _train_and_analyse(
            (settings, self.analysis, self.plugins, self.plugins.token), context
        )

    @model_validator(mode="after")
    def _check_uses(self) -> Self:
        agent, uses = self.settings.agent, set(self.use)
        if unknown := sorted(uses - set(USES)):
            raise ValueError(f"use cannot be {unknown[0]!r:.40}: the uses are {', '.join(USES)}")
        if (agent == "policy") != ("policy" in uses):
            raise ValueError('Only the agent can be "policy", and that goes with use = ["policy"]')
        if self.control == "shuffled-weights" and "weights" not in uses:
            raise ValueError('Shuffled weights need use = ["weights"]')
        if self.control in _BASELINES and uses:
            raise ValueError(f"{self.control} does not learn, so it can use nothing")
        if uses - {"policy", *FOR_ANY_LEARNER} and agent != "cbretaliate":
            raise ValueError(f"Only cbretaliate can use cases or weights, not {agent}")
        if uses & FOR_ANY_LEARNER and agent not in LEARNERS:
            raise ValueError(f"{agent} has no Q-table")
        return self


def _has_policy(analysis: Analysis) -> bool:
    """False if no state has an action to build a decision tree from."""
    if not analysis.invariants:
        return True  # `advised` explains that invariants are needed
    tree = decision_tree(analysis.base, analysis.invariants, analysis.settings.decisions_from)
    return bool(tree.nodes[0].support)


@shared(8, lambda key: map_stamp(key[0]))
def _train_and_analyse(
    key: tuple[DominationSettings, AnalysisSettings, StudyPlugins, str], context: RunContext
) -> Analysis:
    settings, analysis, plugins, _ = key
    run = context.play(begin(settings, plugins=plugins.at_hand()))
    return analyze(case_base(run), analysis, context.progress)


def recoveries(run: DominationRun) -> Ints:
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
