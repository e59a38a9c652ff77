"""The best that any policy could do in each context, by value iteration."""

from functools import lru_cache

import numpy as np

from qtviz.agents.plugins import own_feature_count
from qtviz.gym import environments
from qtviz.gym.scenario import Scenario, is_given
from qtviz.gym.schema import GymRun, scenario_of
from qtviz.gym.transitions import Transitions, exact_transitions
from qtviz.runs.rows import Floats


def best_returns(run: GymRun) -> Floats | None:
    """By context, before any tile was moved. None unless the transition tables are exact."""
    scenario = scenario_of(run)
    # A user's features step the real environment, even if its table is exact.
    if not (run.about["exact"] or (own_feature_count(run) and not is_given(scenario.env))):
        return None
    returns = _best_returns(scenario.model_dump_json())
    return None if np.isnan(returns).any() else returns


@lru_cache(16)
def _best_returns(scenario_json: str) -> Floats:
    scenario, returns = Scenario.model_validate_json(scenario_json), []
    for context in scenario.contexts:
        with environments.make(scenario, context) as env:
            table = exact_transitions(env)
            returns.append(_best_return(table, environments.step_limit(env)) if table else np.nan)
    return np.array(returns)


def _best_return(table: Transitions, steps: int) -> float:
    """The highest expected sum of rewards, undiscounted, in an episode of at most `steps`."""
    results, values = table.results, np.zeros(len(table.starts))
    chances = np.diff(results["limit"], prepend=0)
    rewards, going_on = (chances * results["reward"]).sum(axis=2), chances * ~results["terminated"]
    for _ in range(steps):
        before = values
        values = (rewards + (going_on * values[results["next_state"]]).sum(axis=2)).max(axis=1)
        if (values == before).all():
            break
    return float(np.diff(table.starts, prepend=0) @ values)
