"""Standing orders, by which a person plays the `outside` team. They are the record's inputs."""

import numpy as np

from qtviz.domination.schema import AGENT, OPPONENT, DominationRun
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.runs.record import InputKind
from qtviz.runs.rows import Ints
from qtviz.runs.runner import Runner

_PLAYS = {AGENT: InputKind.PLAY, OPPONENT: InputKind.OPPONENT_PLAY}
_LOOK_BACK = 64


def person_side(settings: DominationSettings) -> int | None:
    """The side that is always `outside`, unless the other side can be too."""
    if settings.agent == "outside":
        return None if "outside" in settings.opponents else AGENT
    return OPPONENT if set(settings.opponents) == {"outside"} else None


def standing_orders(run: DominationRun, cursor: int, side: int) -> Ints:
    """Each bot's location, from 0, for the step after `cursor`. At first they spread out."""
    stop = run.record["inputs"].count_before(cursor + 1)
    recent = run.record["inputs"].read(max(0, stop - _LOOK_BACK), stop)
    if len(given := recent["value"][recent["kind"] == _PLAYS[side]]):
        return np.array(spaces_of(run.settings).destinations[given[-1]])
    return np.arange(run.settings.bots) % run.settings.locations


def repeat_orders(run: DominationRun) -> int:
    """An `ExternalPolicy` that keeps to the person's last orders."""
    side = AGENT if run.settings.agent == "outside" else OPPONENT
    return _action(run, standing_orders(run, run.steps, side))


def send_bot(runner: Runner[DominationSettings], side: int, bot: int, location: int) -> None:
    """Change one bot's order from the next step on."""
    orders = standing_orders(runner.run, runner.run.steps, side)
    orders[bot] = location
    runner.give(_PLAYS[side], _action(runner.run, orders))


def _action(run: DominationRun, orders: Ints) -> int:
    return int(np.ravel_multi_index(tuple(orders), (run.settings.locations,) * len(orders)))
