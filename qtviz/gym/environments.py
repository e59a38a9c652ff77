"""Making environments. Nothing here imports a module because a scenario or a run names it."""

import re
import sys
from collections.abc import Callable, Iterator
from typing import Any
from uuid import uuid4

import gymnasium
from gymnasium.envs.registration import EnvSpec

from qtviz.gym.scenario import GIVEN_MARK, Scenario, is_given, title_of
from qtviz.runs.errors import SettingError, describe

Env = gymnasium.Env[Any, Any]

STEP_LIMIT = 10_000
"""An episode is truncated after this many steps if its environment sets no limit."""

_given: dict[str, Env | Callable[..., Env]] = {}
_adopted: dict[str, EnvSpec] = {}
_IMPORT_PATH = re.compile(r"([A-Za-z_][\w.]+):[A-Za-z_][\w./-]*")


def provide(env: Env | Callable[..., Env], name: str = "") -> str:
    """An id, good in this process, for an environment or a function that makes one from options.

    Given the `name` that a run has for its environment, it takes the place of that one.
    """
    if not (isinstance(env, gymnasium.Env) or callable(env)):
        raise SettingError(
            f"env cannot be {env!r:.60}: give an id, a scenario, a gymnasium.Env or a function "
            "that makes one."
        )
    made = env.unwrapped if isinstance(env, gymnasium.Env) else env
    title = getattr(made, "__name__", type(made).__name__)
    name = name or f"{title}{GIVEN_MARK}{uuid4().hex[:8]}"
    _given[name] = env
    return name


def make(scenario: Scenario, context: str) -> Env:
    """A context's environment. This runs the environment's code, which may hang."""
    options = scenario.options_of(context)
    if "render_mode" in options:
        raise SettingError("The option render_mode cannot be used: qtviz draws from its record.")
    limit = options.get("max_episode_steps", 1)
    if type(limit) is not int or not (1 <= limit < 2**31 or limit == -1):
        raise SettingError(f"max_episode_steps cannot be {limit!r:.60}: give a whole number.")
    for module in _modules_named(options):
        if module not in sys.modules:
            raise _needs_import("An option", module)
    maker = _maker(scenario, options)
    try:
        env = maker(**options)
    except Exception as error:
        where = f" for the context {context}" if len(scenario.contexts) > 1 else ""
        cause = describe(error.__cause__ if isinstance(error.__cause__, TypeError) else error)
        raise SettingError(f"Cannot make {title_of(scenario.env)}{where}: {cause}.") from error
    if not isinstance(env, gymnasium.Env):
        raise SettingError(f"{title_of(scenario.env)} gave {env!r:.60}, not a gymnasium.Env.")
    return env


def close(scenario: Scenario, envs: list[Env]) -> None:
    """An environment that the user made stays open."""
    for env in envs:
        if env is not _given.get(scenario.env):
            env.close()


def step_limit(env: Env) -> int:
    """The longest episode."""
    return (env.spec and env.spec.max_episode_steps) or STEP_LIMIT


def _maker(scenario: Scenario, options: dict[str, Any]) -> Callable[..., Any]:
    if is_given(scenario.env):
        if (given := _given.get(scenario.env)) is None:
            raise SettingError(
                f"{title_of(scenario.env)} was given from Python, and a file holds no code. "
                "To play on, pass it again: match.fork(env=...)."
            )
        if not isinstance(given, gymnasium.Env):
            return given
        if options:
            raise SettingError("Options need a function that makes the environment from them.")
        return lambda: given
    spec = _adopted.get(scenario.env) or registered_spec(scenario.env)
    return lambda **given: gymnasium.make(spec, **{"disable_env_checker": True, **given})


def adopt(env_id: str, spec: EnvSpec) -> None:
    """In a study's worker, take over what the user registered in the process that planned it."""
    _adopted[env_id] = spec


def registered_spec(env_id: str) -> EnvSpec:
    """Gymnasium's entry for an id, with or without its version."""
    module, _, name = env_id.rpartition(":")
    if module and module not in sys.modules:
        raise _needs_import(f"The environment {env_id}", module)
    versions = [id_ for id_ in gymnasium.registry if id_.rpartition("-v")[0] == name]
    try:
        return gymnasium.spec(name if name in gymnasium.registry else [name, *versions][-1])
    except gymnasium.error.Error as error:
        raise SettingError(
            f"{name} is not a shipped scenario, a .toml file or a registered environment. {error} "
            "If a module registers it, import that first, as with --import MODULE."
        ) from None


def _modules_named(value: object) -> Iterator[str]:
    """An environment may hand any text of the form `module:Name` to `gymnasium.make`."""
    if isinstance(value, str) and (match := _IMPORT_PATH.fullmatch(value)):
        yield match[1]
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _modules_named(item)


def _needs_import(what: str, module: str) -> SettingError:
    return SettingError(
        f"{what} names the module {module}, and a file never causes an import. If you trust it, "
        f"add --import {module} or, in Python, import it first."
    )
