"""Turns what a user types in a command, a form or a Python call into settings and a scenario."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qtviz.gym.scenario import Scenario, is_given, scenario_path
from qtviz.gym.schema import GymRun, scenario_of
from qtviz.gym.settings import GymSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.modules import import_modules


def needs_import(env: str) -> bool:
    """Whether it is `module:Name`, and that module has not been imported."""
    return ":" in env and env.partition(":")[0] not in sys.modules and scenario_path(env) is None


def import_typed_module(env: str) -> None:
    """Import the module of `module:Name`, which the user has just typed."""
    if needs_import(env):
        import_modules([env.partition(":")[0]])


def settings_and_scenario(
    env: object, arguments: dict[str, Any]
) -> tuple[GymSettings, Scenario | None]:
    """For `play_gym`. There is a scenario only if `env` is a dict of its keys."""
    _rename_episodes(arguments)
    if not isinstance(env, Mapping):
        if isinstance(env, str):
            import_typed_module(env)
        named = {} if env is None else {"env": id_of(env)}
        return GymSettings.of(**arguments, **named), None
    try:  # Through JSON, as a run stores it, so that tuples become lists.
        keys = json.loads(json.dumps({**env, "env": id_of(env.get("env", ""))}))
    except TypeError as error:
        raise SettingError(f"A scenario can hold only plain data: {error}.") from None
    scenario = Scenario.of(**keys)
    if len(scenario.contexts) > 1:  # The defaults are then a scenario's, not the environment's.
        return GymSettings.of(**arguments).changed(env=scenario.env), scenario
    return GymSettings.of(**arguments, env=scenario.env), scenario


def take_fork_arguments(run: GymRun, arguments: dict[str, Any]) -> None:
    """A run whose environment was given from Python can be given it again, as `env`."""
    _rename_episodes(arguments)
    if "env" in arguments and is_given(name := scenario_of(run).env):
        from qtviz.gym.environments import provide

        provide(arguments.pop("env"), name)


def _rename_episodes(arguments: dict[str, Any]) -> None:
    if "episodes" in arguments:
        arguments["games"] = arguments.pop("episodes")


def id_of(env: Any) -> str:
    if isinstance(env, str | Path):
        return str(env)
    from qtviz.gym.environments import provide

    return provide(env)
