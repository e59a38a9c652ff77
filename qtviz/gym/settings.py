"""The settings of a Gymnasium run."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import model_validator

from qtviz.agents.settings import LearnerSettings, case_setting, learning_setting, weight_setting
from qtviz.runs.settings import OptionsText, setting

SCENARIOS = ("corners", "ring", "thin-ice", "bridge", "taxi-weather")
"""The shipped scenarios."""

MAX_DECOYS = 100
MAX_BINS = 1000

FOR_ONE_CONTEXT = {
    "agent": "q-learning",
    "games": 3000,
    "alpha": 0.2,
    "gamma": 0.99,
    "epsilon": 0.1,
}
"""The defaults for a plain environment. The fields' own suit a scenario, whose context changes."""

_scenario_setting = partial(setting, group="Scenario")
_environment_setting = partial(setting, group="Environment")


class GymSettings(LearnerSettings):
    """The environment, and how the agent learns. What is left unset comes from the scenario."""

    REFINED: ClassVar[Mapping[str, Any]] = {"retrieve_once": True}

    preset: Annotated[
        Literal["paper", "refined"],
        setting("Preset", "Retrieve after every lost window, as published, or once in a stretch."),
    ] = "refined"
    games: Annotated[
        int, setting("Episodes", "How many episodes to play.", live=True, ge=1, le=10_000_000)
    ] = 9000
    env: Annotated[
        str,
        setting(
            "Environment",
            "A shipped scenario, a Gymnasium id or the path of a scenario file.",
            min_length=1,
            examples=[*SCENARIOS, "FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "CartPole-v1"],
        ),
    ] = SCENARIOS[0]
    agent: Annotated[
        Literal["q-learning", "sarsa", "cbretaliate"],
        setting("Agent", "Q-learning, SARSA, or Q-learning that stores and retrieves cases."),
    ] = "cbretaliate"

    alpha: Annotated[
        float, learning_setting("Learning rate α", "How far an update moves a Q-value.", ge=0, le=1)
    ] = 0.5
    gamma: Annotated[
        float, learning_setting("Discount γ", "The weight of later rewards.", ge=0, le=1)
    ] = 0.9
    epsilon: Annotated[
        float, learning_setting("Exploration ε", "The chance of a random action.", ge=0, le=1)
    ] = 0.02

    window: Annotated[
        int,
        case_setting(
            "Window",
            "How many episodes are judged together; 0 leaves that to the scenario.",
            unit="episodes",
            captions={0: "the scenario's"},
            ge=0,
            le=200,
        ),
    ] = 0
    retrieve_once: Annotated[
        bool,
        case_setting("Retrieve once", "After a retrieval, wait for a won window before another."),
    ] = True
    feature_weights: Annotated[
        Literal["equal", "true"],
        weight_setting("First weights", "Equal for all features or, as a control, 0 for decoys."),
    ] = "equal"

    par: Annotated[
        float | None,
        _scenario_setting("Par", "The mean return that wins a window.", ge=-1e100, le=1e100),
    ] = None
    switch_every: Annotated[
        int | None,
        _scenario_setting(
            "Change context every", "Episodes in a context's turn.", unit="episodes", ge=1, le=10**9
        ),
    ] = None
    feature_noise: Annotated[
        float | None,
        _scenario_setting(
            "Feature noise", "Its standard deviation, as a share of a feature's range.", ge=0, le=10
        ),
    ] = None
    decoys: Annotated[
        int | None,
        _scenario_setting("Decoys", "Further features that mean nothing.", ge=0, le=MAX_DECOYS),
    ] = None

    options: Annotated[
        OptionsText,
        _environment_setting(
            "Options", "For gymnasium.make, as in: is_slippery = false, map_name = '8x8'."
        ),
    ] = ""
    bins: Annotated[
        int | None,
        _environment_setting("Bins", "Bins for each number of a Box.", ge=2, le=MAX_BINS),
    ] = None
    timeout: Annotated[
        float,
        _environment_setting(
            "Timeout",
            "Stop if one call to the environment takes longer than this; 0 waits for ever.",
            live=True,
            unit="s",
            captions={0: "never"},
            ge=0,
            le=10**6,
        ),
    ] = 20.0

    @property
    def on_policy(self) -> bool:
        return self.agent == "sarsa"

    @property
    def window_in_episodes(self) -> bool:
        return True

    @property
    def tie_wins(self) -> bool:
        return True

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        defaults = {} if names_scenario(str(values.get("env", SCENARIOS[0]))) else FOR_ONE_CONTEXT
        return {**defaults, "retrieve_once": values.get("preset") != "paper", **values}


def names_scenario(env: str) -> bool:
    """Whether this is a shipped scenario or the path of one, and not an environment's id."""
    return env in SCENARIOS or env.lower().endswith(".toml")
