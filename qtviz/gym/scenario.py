"""A scenario: an environment whose context changes over time, and the features of each context."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StrictInt, field_validator, model_validator

from qtviz.gym.settings import (
    MAX_BINS,
    MAX_DECOYS,
    SCENARIOS,
    GymSettings,
    names_scenario,
)
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.resources import resource
from qtviz.runs.settings import Settings, parse_options
from qtviz.runs.text_files import file_errors, read_text

MAX_CONTEXTS = 64
MAX_FEATURES = 100
MAX_BYTES = 1 << 20
ONLY_CONTEXT = "default"
"""The name of the context of a scenario that lists none."""
GIVEN_MARK = "@"
"""Joins the name and a random suffix in the id of an environment that was given from Python."""

_OVERRIDES = ("window", "par", "switch_every", "feature_noise", "decoys", "bins")
_Number = Annotated[float, Field(strict=True, ge=-1e90, le=1e90)]


class Context(Settings):
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """For `gymnasium.make`. They replace the scenario's options of the same names."""
    features: dict[str, JsonValue] = Field(default_factory=dict)


class Scenario(Settings):
    """The keys of a scenario file; docs/gym.md explains them."""

    env: str = ""
    description: str = ""
    switch_every: Annotated[StrictInt, Field(ge=1, le=10**9)] = 100
    order: Literal["cycle", "random"] = "cycle"
    window: Annotated[StrictInt, Field(ge=1, le=200)] = 3
    par: _Number | None = None
    feature_noise: Annotated[_Number, Field(ge=0, le=10)] = 0.0
    decoys: Annotated[StrictInt, Field(ge=0, le=MAX_DECOYS)] = 0
    bins: Annotated[StrictInt, Field(ge=2, le=MAX_BINS)] | None = None
    ranges: tuple[tuple[_Number, _Number], ...] = ()
    axes: tuple[str, ...] = ()
    action_names: tuple[str, ...] = ()
    options: dict[str, JsonValue] = Field(default_factory=dict)
    contexts: dict[str, Context] = Field(default_factory=lambda: {ONLY_CONTEXT: Context()})

    @property
    def feature_names(self) -> list[str]:
        return list(next(iter(self.contexts.values())).features)

    def options_of(self, context: str) -> dict[str, Any]:
        return {**self.options, **self.contexts[context].options}

    @field_validator("axes", "action_names", mode="before")
    @classmethod
    def _listed(cls, given: object) -> object:
        """Also as on the command line: "row, column"."""
        return [part.strip() for part in given.split(",")] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.env:
            raise ValueError('It needs an env, such as env = "FrozenLake-v1", above any [table]')
        if not 1 <= len(self.contexts) <= MAX_CONTEXTS:
            raise ValueError(f"It can have from 1 to {MAX_CONTEXTS} contexts")
        if any(low >= high for low, high in self.ranges):
            raise ValueError("Each of its ranges must be a low and then a higher number")
        names = {name: None for each in self.contexts.values() for name in each.features}
        if len(names) > MAX_FEATURES:
            raise ValueError(f"It can have at most {MAX_FEATURES} features")
        for name in names:
            self._check_feature(name)
        return self

    def _check_feature(self, name: str) -> None:
        if not name.strip() or name.casefold() == "run" or name.startswith("decoy "):
            raise ValueError(f"A feature cannot be called {name!r}")
        for context, each in self.contexts.items():
            if name not in each.features:
                raise ValueError(f"The context {context} lacks the feature {name}")
        values = [each.features[name] for each in self.contexts.values()]
        numeric = all(isinstance(value, int | float) and abs(value) <= 1e90 for value in values)
        if not numeric and not all(isinstance(value, str) for value in values):
            raise ValueError(f"The feature {name} must be a number in every context, or text")


def is_given(env: str) -> bool:
    return re.fullmatch(rf".*{GIVEN_MARK}[0-9a-f]{{8}}", env) is not None


def title_of(env: str) -> str:
    return env.rpartition(GIVEN_MARK)[0] if is_given(env) else env


def read_scenario(path: Path) -> Scenario:
    """Reading a scenario imports nothing and runs nothing."""
    with file_errors(path):
        if path.stat().st_size > MAX_BYTES:
            raise FileError(f"{path} is not a scenario: it is larger than {MAX_BYTES >> 20} MB.")
    try:
        written = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not TOML: {error}.") from None
    try:
        return Scenario.of(**written)
    except SettingError as error:
        raise FileError(f"{path}: {error}") from None


def scenario_path(env: str) -> Path | None:
    """The file that the setting `env` names, or None if it is an environment's id."""
    if env in SCENARIOS:
        return resource("scenarios", f"{env}.toml")
    return Path(env) if names_scenario(env) else None


def load_scenario(settings: GymSettings, scenario: Scenario | None = None) -> Scenario:
    """The given scenario or the one that `env` names, with what the settings override."""
    if scenario is None:
        path = scenario_path(settings.env)
        scenario = read_scenario(path) if path else Scenario.of(env=settings.env)
    given = settings.model_dump(include=set(_OVERRIDES), exclude_defaults=True)
    return scenario.changed(**given, options=scenario.options | parse_options(settings.options))
