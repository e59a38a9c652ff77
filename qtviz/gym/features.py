"""What the learner can observe of a context."""

import numpy as np

from qtviz.gym.scenario import Scenario
from qtviz.qcases.base import Feature
from qtviz.runs.rows import Floats

CONTEXT, DECOY, CLOCK = "context", "decoy", "clock"
"""The categories of features. Retrieval does not know them."""

_MOST_EPISODES = 10_000_000.0


def features_of(scenario: Scenario) -> tuple[Feature, ...]:
    """The scenario's features and then its decoys.

    With neither there is only the episode's number, so the newest case is the most similar.
    """
    own = [_feature(scenario, name)[0] for name in scenario.feature_names]
    decoys = [Feature(f"decoy {number + 1}", DECOY, 1.0) for number in range(scenario.decoys)]
    return (*own, *decoys) or (Feature("episode", CLOCK, _MOST_EPISODES),)


def context_values(scenario: Scenario) -> Floats:
    """Shape (contexts, the scenario's own features), before noise."""
    columns = [_feature(scenario, name)[1] for name in scenario.feature_names]
    return np.array(columns, np.float64).reshape(-1, len(scenario.contexts)).T.copy()


def true_weights(features: tuple[Feature, ...]) -> Floats:
    """Equal for the scenario's own features, and 0 for decoys, unless there are only those."""
    real = np.array([feature.category != DECOY for feature in features], np.float64)
    return real / real.sum() if real.any() else np.full(len(real), 1 / len(real))


def _feature(scenario: Scenario, name: str) -> tuple[Feature, Floats]:
    """A number's scale is its range over the contexts. Text is a category, and has none."""
    values = [context.features[name] for context in scenario.contexts.values()]
    if isinstance(values[0], str):
        levels = tuple(dict.fromkeys(map(str, values)))
        codes = [levels.index(str(value)) for value in values]
        return Feature(name, CONTEXT, 0.0, levels), np.array(codes, np.float64)
    numbers = np.array(values, np.float64)
    return Feature(name, CONTEXT, float(np.ptp(numbers))), numbers
