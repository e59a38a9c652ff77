"""A run before its first step: what its environments are like, and its learner."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
from gymnasium.spaces import Box, Discrete

from qtviz.agents.advice import Advice, check_advice
from qtviz.agents.plugins import Plugins
from qtviz.agents.start import learner_about, opening_rows, starting_cases
from qtviz.gym import environments
from qtviz.gym.environments import Env
from qtviz.gym.features import CLOCK, features_of, true_weights
from qtviz.gym.grids import Plan
from qtviz.gym.known import known_naming, known_ranges, plan_of
from qtviz.gym.observations import Edges, bin_edges, check_spaces, discrete_parts, labelled_table
from qtviz.gym.scenario import Scenario, is_given, title_of
from qtviz.gym.schema import record_dtypes
from qtviz.gym.settings import GymSettings
from qtviz.gym.transitions import exact_transitions
from qtviz.gym.watchdog import EnvironmentFailure, Pulse, Watchdog
from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import case_labels
from qtviz.qcases.naming import Naming, named
from qtviz.runs.errors import SettingError, describe
from qtviz.runs.progress import silent
from qtviz.runs.record import Record
from qtviz.runs.rows import Floats

_SAMPLED_STEPS = 2000


@dataclass(frozen=True, eq=False)
class Description:
    """What a run must know of a scenario's environments before it starts."""

    scenario: Scenario
    empty: CaseBase
    """The states, actions, features and contexts, with no cases."""
    edges: Edges
    plans: list[Plan]
    exact: bool
    """Whether transition tables can stand in for the environments."""


def for_plugins(described: Description, plugins: Plugins, cases: CaseBase | None) -> Description:
    """With a user's features. They look at the real environment, so no table can stand in."""
    if not plugins.features:
        return described
    real = tuple(one for one in described.empty.features if one.category != CLOCK)
    empty = plugins.added_to(replace(described.empty, features=real), cases)
    return replace(described, empty=empty, exact=False)


def describe_scenario(scenario: Scenario, timeout: float) -> Description:
    """Make the environments and look at them, or raise a `QtvizError` that says why not."""
    envs: list[Env] = []
    watchdog = Watchdog(title_of(scenario.env), partial(environments.close, scenario, envs))
    return watchdog.run(partial(_describe, scenario, envs, watchdog.pulse), timeout, silent)


def make_all(scenario: Scenario, envs: list[Env], pulse: Pulse) -> None:
    """Fill `envs` with each context's environment, and check that one Q-table fits them all."""
    for name in scenario.contexts:
        envs.append(env := pulse.call(environments.make, scenario, name))
        spaces = [getattr(env, f"{each}_space", None) for each in ("observation", "action")]
        check_spaces(*spaces)  # type: ignore[arg-type]
        if _layout(env) != _layout(envs[0]):
            raise SettingError(
                f"The contexts {next(iter(scenario.contexts))} and {name} have other states or "
                "actions, or grids of other shapes, so one Q-table cannot serve both."
            )


def opening(
    settings: GymSettings, described: Description, cases: CaseBase | None, advice: Advice
) -> tuple[Record, dict[str, Any]]:
    """A new run's record and `about`, or `SettingError` if the cases or the advice do not fit."""
    empty = described.empty
    base = replace(starting_cases(settings, empty, cases, "environment and bins"), axes=empty.axes)
    if len(base) and settings.agent != "cbretaliate":
        raise SettingError(f"Only cbretaliate can start from cases; the agent is {settings.agent}.")
    parts = check_advice(advice, case_labels(base), len(base))
    if "policy" in parts:
        raise SettingError("use cannot be 'policy': only domination has a policy team.")
    first = {"weights": true_weights(base.features)} if settings.feature_weights == "true" else {}
    record = Record.empty(**record_dtypes(len(base.features)))
    return record.extended(opening_rows(record, base, first | parts)), {
        "scenario": described.scenario.model_dump(mode="json"),
        "contexts": list(described.scenario.contexts),
        "edges": described.edges,
        "plans": [plan.as_json() for plan in described.plans],
        "exact": described.exact,
        **learner_about(base, parts),
    }


def _layout(env: Env) -> tuple[object, ...]:
    space, plan = env.observation_space, plan_of(env)
    states = space.shape if isinstance(space, Box) else discrete_parts(space)
    return type(space), states, env.action_space, plan and plan.shape


def _describe(scenario: Scenario, envs: list[Env], pulse: Pulse) -> Description:
    make_all(scenario, envs, pulse)
    env, edges = envs[0], []
    if isinstance(space := env.observation_space, Box):
        boxes = [cast(Box, each.observation_space) for each in envs]
        low, high = np.min([b.low for b in boxes], 0), np.max([b.high for b in boxes], 0)
        space = Box(low, high, space.shape, space.dtype.type)
        ranges = scenario.ranges or known_ranges(env)
        edges = bin_edges(space, scenario.bins, ranges, partial(_sample, scenario, envs, pulse))
    base = labelled_table(space, cast("Discrete[Any]", env.action_space), edges)
    for naming in (
        known_naming(env),
        Naming.of(**scenario.model_dump(include={*Naming.model_fields})),
    ):
        base = named(base, naming)
    features = features_of(scenario)
    empty = replace(
        base,
        features=features,
        feature_values=np.empty((0, len(features))),
        opponents=tuple(scenario.contexts),
        opponent_name="context",
    )
    plans = [plan for each in envs if (plan := plan_of(each))]
    exact = not is_given(scenario.env) and all(map(exact_transitions, envs))
    return Description(scenario, empty, edges, plans, exact)


def _sample(scenario: Scenario, envs: list[Env], pulse: Pulse) -> Floats:
    """Observations under random play. The seeds are fixed, so all runs get the same bins."""
    random, seen, steps = np.random.default_rng(0), [], max(_SAMPLED_STEPS // len(envs), 100)
    try:
        for env in envs:
            over = True
            for step, action in enumerate(
                random.choice(discrete_parts(env.action_space)[0], steps)
            ):
                if over:
                    seen.append(np.array(pulse.call(env.reset, seed=step)[0], np.float64))
                observation, _, terminated, truncated, _ = pulse.call(env.step, int(action))
                seen.append(np.array(observation, np.float64))
                over = terminated or truncated
        values = np.reshape(seen, (len(seen), *(envs[0].observation_space.shape or ())))
        return np.asarray_chkfinite(values).reshape(len(seen), -1)
    except Exception as error:
        raise EnvironmentFailure(
            f"{title_of(scenario.env)} failed while random play was finding the ranges of its "
            f"observations: {describe(error)}."
        ) from error
