"""What qtviz knows of Gymnasium's own environments: names, ranges and plans."""

from typing import Any, NamedTuple

import gymnasium

from qtviz.gym.environments import Env
from qtviz.gym.grids import CLIFF, FREE, GOAL, HOLE, STANDS, START, Plan
from qtviz.qcases.naming import ENVIRONMENTS, Naming


class Known(NamedTuple):
    axes: str
    actions: str
    ranges: tuple[tuple[float, float], ...] = ()
    """Where an observation space is much wider than the values that matter."""


_KNOWN = {
    "FrozenLakeEnv": Known(*ENVIRONMENTS["FrozenLake 4 × 4"]),
    "CliffWalkingEnv": Known(*ENVIRONMENTS["CliffWalking"]),
    "TaxiEnv": Known(*ENVIRONMENTS["Taxi"]),
    "BlackjackEnv": Known("player's sum,dealer's card,usable ace=no/yes", "stick,hit"),
    "CartPoleEnv": Known(
        "position,velocity,angle,angular velocity",
        "push left,push right",
        ((-2.4, 2.4), (-3.0, 3.0), (-0.21, 0.21), (-2.0, 2.0)),
    ),
    "MountainCarEnv": Known("position,velocity", "push left,coast,push right"),
    "AcrobotEnv": Known("cos θ₁,sin θ₁,cos θ₂,sin θ₂,ω₁,ω₂", "torque −1,no torque,torque +1"),
}
_CLIFF = Plan("cliff", (*[FREE * 12] * 3, START + CLIFF * 10 + GOAL))


def layers(env: Env) -> list[Env]:
    """The wrappers from the outside in, and then the environment itself."""
    return [env, *layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def known_as(env: Env) -> str:
    """The class's name if it is Gymnasium's and no wrapper changes its states or actions."""
    kind, core = type(env.unwrapped), env.unwrapped
    changing = gymnasium.ObservationWrapper | gymnasium.ActionWrapper
    unchanged = (
        not any(isinstance(layer, changing) for layer in layers(env))
        and env.observation_space == core.observation_space
        and env.action_space == core.action_space
    )
    own = kind.__module__.startswith("gymnasium.envs.") and kind.__name__ in _KNOWN
    return kind.__name__ if own and unchanged else ""


def known_ranges(env: Env) -> tuple[tuple[float, float], ...]:
    return _KNOWN[name].ranges if (name := known_as(env)) else ()


def known_naming(env: Env) -> Naming:
    axes, actions, _ = _KNOWN.get(known_as(env), Known("", ""))
    if (plan := plan_of(env)) and plan.kind == "lake":
        axes = "row={},column={}".format(*plan.shape)
    return Naming.of(axes=axes, action_names=actions)


def plan_of(env: Env) -> Plan | None:
    name, core = known_as(env), env.unwrapped
    if name == "CliffWalkingEnv":
        return _CLIFF
    if name == "FrozenLakeEnv":
        tiles = START, GOAL, HOLE
        rows = ("".join(each if each in tiles else FREE for each in row) for row in _drawn(core))
        return Plan("lake", tuple(rows))
    if name == "TaxiEnv":
        inside = _drawn(core)[1:-1]
        rows = ("".join(c if c in STANDS else FREE for c in row[1::2].lower()) for row in inside)
        walls = [(r, c) for r, row in enumerate(inside) for c in range(4) if row[2 * c + 2] == "|"]
        return Plan("taxi", tuple(rows), tuple(walls))
    return None


def _drawn(core: Any) -> list[str]:
    return [row.tobytes().decode("latin-1") for row in core.desc]
