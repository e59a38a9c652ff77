"""Gymnasium runs in a study, and what is measured in them."""

import hashlib
import math
import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, InstanceOf, model_validator

from qtviz.agents import schema as learner
from qtviz.agents.qtable import weights_at
from qtviz.agents.study import PluggedSpec, StudyPlugins
from qtviz.agents.warm_start import FOR_ANY_LEARNER, USES, Uses
from qtviz.gym import environments
from qtviz.gym.episodes import episodes_of, returns_by_round
from qtviz.gym.features import DECOY
from qtviz.gym.game import GYM, advised, begin
from qtviz.gym.optimum import best_returns
from qtviz.gym.scenario import load_scenario
from qtviz.gym.schema import GymRun, context_names
from qtviz.gym.settings import SCENARIOS, GymSettings, names_scenario
from qtviz.qcases.analysis import Analysis, analyze
from qtviz.qcases.log import case_base
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.outcome import Measure, Outcome, block_ends, fifth
from qtviz.runs.settings import parse_options
from qtviz.runs.sharing import shared
from qtviz.runs.study import MAX_GAMES, MAX_SEED, RunContext

ANALYSIS = "analysis."
"""The prefix of the analysis's settings in a study file."""

_ANY_NUMBER = -math.inf, math.inf


def _amount(label: str, meaning: str) -> Measure:
    return Measure(label, meaning, percent=False, decimals=2, limits=_ANY_NUMBER)


_MEASURES = {
    "return": _amount("Return", "The mean sum of an episode's rewards."),
    "late_return": _amount("Late return", "The return over the last fifth of the episodes."),
    "lost": _amount(
        "Return lost",
        "How far an episode falls short of the best policy's. Where a step costs 1, in steps.",
    ),
    "late_lost": _amount("Late return lost", "The same, over the last fifth of the episodes."),
    "steps": Measure.count_of("Steps", "The mean length of an episode."),
    "recognised": Measure(
        "Right context", "The retrievals whose case was stored in the context of the moment."
    ),
    "true_weight": Measure("Weight on true features", "The share that the decoys do not have."),
}
_CURVES = {
    "recent_return": _amount("Recent return", "The mean return over the last whole rounds."),
    "return_so_far": _amount("Return so far", "The mean return over all whole rounds so far."),
}


@dataclass(frozen=True)
class _Registration:
    """How the planning process makes the environment. Workers get it, and no file does."""

    env: str = field(default="", compare=False)
    spec: Any = field(default=None, compare=False)
    process: int = field(default_factory=os.getpid, compare=False)


class GymSpec(PluggedSpec):
    GAME, MEASURES, CURVES = GYM, _MEASURES, _CURVES
    X_LABEL = "Episode"
    OPTIONS = ("use", "training_games")

    settings: GymSettings
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings)
    use: Uses = ()
    """What the run takes from the analysis of a training run's cases."""
    training_games: Annotated[int, Field(ge=1, le=MAX_GAMES)] = 15_000
    registration: Annotated[InstanceOf[_Registration] | None, Field(exclude=True)] = None

    @classmethod
    def parse_settings(cls, values: dict[str, Any], folder: Path) -> dict[str, Any]:
        """A scenario's file is found beside the study file."""
        if (env := str(values.get("env"))) not in SCENARIOS and names_scenario(env):
            values["env"] = str(folder.resolve() / env)
        if "episodes" in values:
            values.setdefault("games", values.pop("episodes"))  # `games` may be from --games
        if options := _take_table(values, "options."):
            values["options"] = options
        analysis = AnalysisSettings.of(**_take_table(values, ANALYSIS))
        settings = GymSettings.of(**values)
        env = load_scenario(settings).env
        registration = _Registration(env, environments.registered_spec(env))
        return {"settings": settings, "analysis": analysis, "registration": registration}

    @classmethod
    def refinements(cls) -> dict[str, Any]:
        return {"retrieve_once": False}

    def play(self, seed: int, context: RunContext) -> GymRun:
        settings, plugins = self.settings.changed(seed=seed), self.plugins.at_hand()
        if (planned := self.registration) and planned.process != os.getpid():
            environments.adopt(planned.env, planned.spec)
        if not self.use:
            return context.play(begin(settings, plugins=plugins))
        training = GymSettings.of(
            **dict(settings)
            | {"agent": "cbretaliate", "games": self.training_games, "seed": seed + 2 * MAX_SEED}
        )
        # One analysis has the weights of both kinds, so conditions that differ in that share it.
        needed = self.analysis.changed(weighting="effect", invariants=self._needs_invariants)
        key = training, needed, self.plugins, self.plugins.token
        found = replace(_train_and_analyse(key, context.stage(0, 0)), settings=self.analysis)
        return context.play(advised(settings, found, self.use, plugins=plugins))

    def check_plugins(self) -> None:
        begin(self.settings, plugins=self.plugins.at_hand())

    def measure(self, run: GymRun, wanted: Collection[str], context: RunContext) -> Outcome:
        episodes, best = episodes_of(run), best_returns(run)
        returns, late = episodes.returns, fifth(len(episodes))
        lost = None if best is None else best[episodes.contexts] - returns
        real = [category != DECOY for _, category, *_ in run.about["cases"]["features"]]
        weights = weights_at(run, run.steps) if run.settings.agent == "cbretaliate" else None
        measures = {
            "return": returns.mean(),
            "late_return": returns[-late:].mean(),
            "lost": None if lost is None else lost.mean(),
            "late_lost": None if lost is None else lost[-late:].mean(),
            "steps": episodes.steps.mean(),
            "recognised": _share_recognised(run),
            "true_weight": None if weights is None else min(weights[real].sum(), 1.0),
        }
        ends = block_ends(len(returns), 1)
        curves = {
            "recent_return": returns_by_round(run, ends, ends[0]).tolist(),
            "return_so_far": returns_by_round(run, ends, len(returns)).tolist(),
        }
        return Outcome.of(measures=measures, x=ends.tolist(), curves=curves)

    def value_of(self, name: str) -> Any:
        if name.startswith(ANALYSIS):
            return getattr(self.analysis, name.removeprefix(ANALYSIS))
        if name.startswith("options."):
            return parse_options(self.settings.options).get(name.removeprefix("options."))
        if name == "env" and names_scenario(self.settings.env):
            return Path(self.settings.env).name
        return super().value_of("games" if name == "episodes" else name)

    def reported_settings(self) -> dict[str, Any]:
        analysis = self.analysis.model_dump(mode="json") if self.use else {}
        return super().reported_settings() | {ANALYSIS + k: v for k, v in analysis.items()}

    def file_digests(self) -> dict[str, str]:
        return {self.settings.env: _scenario_digest(self.settings.env)}

    @property
    def effort(self) -> float:
        return self.settings.games + 10 * self.training_games * bool(self.use)

    @property
    def kernels(self) -> Collection[str]:
        return ["gym", *["qcases"] * bool(self.use or self.settings.relearn_every)]

    def shares_work(self, wanted: Collection[str]) -> bool:
        return bool(self.use)

    @property
    def _needs_invariants(self) -> bool:
        return self.analysis.invariants and not set(self.use) <= {"cases", "weights"}

    @model_validator(mode="after")
    def _check_uses(self) -> Self:
        known = [use for use in USES if use != "policy"]
        if unknown := sorted(set(self.use) - set(known)):
            raise ValueError(f"use cannot be {unknown[0]!r:.40}: the uses are {', '.join(known)}")
        if set(self.use) - FOR_ANY_LEARNER and (agent := self.settings.agent) != "cbretaliate":
            raise ValueError(f"Only cbretaliate can use cases or weights, not {agent}")
        return self


def _take_table(values: dict[str, Any], prefix: str) -> dict[str, Any]:
    names = [name for name in values if name.startswith(prefix)]
    return {name.removeprefix(prefix): values.pop(name) for name in names}


def _scenario_digest(env: str) -> str:
    """Changes when the scenario is edited."""
    scenario = load_scenario(GymSettings.of(env=env))
    return hashlib.sha256(scenario.model_dump_json().encode()).hexdigest()[:16]


@shared(4, lambda key: _scenario_digest(key[0].env))
def _train_and_analyse(
    key: tuple[GymSettings, AnalysisSettings, StudyPlugins, str], context: RunContext
) -> Analysis:
    settings, analysis, plugins, _ = key
    run = context.play(begin(settings, plugins=plugins.at_hand()))
    return analyze(case_base(run), analysis, context.progress)


def _share_recognised(run: GymRun) -> float | None:
    reviews = run.record["reviews"].read()
    if not len(retrievals := reviews[reviews["outcome"] == learner.Outcome.RETRIEVED]):
        return None
    episodes, labels = episodes_of(run), np.array(run.about["cases"]["opponents"])
    now = np.array(context_names(run))[episodes.contexts[episodes.containing(retrievals["step"])]]
    return float(np.mean(labels[run.record["cases"].column("opponent")[retrievals["case"]]] == now))
