"""A team written as a plain Python function."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.arena import Arena, arena_of
from qtviz.domination.schema import FULL_HEALTH, OPPONENT, TICKS_PER_POINT, DominationRun
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import OWNER_LETTERS, Spaces, spaces_of
from qtviz.runs.errors import SettingError
from qtviz.runs.game import ExternalPolicy
from qtviz.runs.table import Rows


@dataclass(frozen=True, eq=False)
class Situation:
    """What a team knows when it decides. In every pair, its own side comes first."""

    game: int
    decision: int
    owners: str
    """A letter for each location: F (ours), E (the enemy's) or U (unowned)."""
    scores: tuple[int, int]
    positions: NDArray[np.float64]
    """Shape (2, bots, 2): x and y. NaN at a game's first decision, before anyone has spawned."""
    health: NDArray[np.float64]
    """Shape (2, bots): 0 for the dead, up to 1."""
    arena: Arena

    @property
    def bots(self) -> int:
        return int(self.health.shape[1])

    @property
    def locations(self) -> NDArray[np.float64]:
        """Shape (locations, 2): x and y."""
        return self.arena.centres[self.arena.location_cells]


def situation_of(run: DominationRun, side: int) -> Situation:
    """What a side knows before the run's next step."""
    settings, arena, spaces = run.settings, arena_of(run), spaces_of(run.settings)
    game, size = len(run.record["games"]), settings.bots
    if not run.steps or (row := run.record["steps"].row(-1))["last"]:
        nowhere, unowned = np.full((2, size, 2), np.nan), "U" * settings.locations
        return Situation(game, 0, unowned, (0, 0), nowhere, np.ones((2, size)), arena)
    return situation_after(row, run.record["bots"].read(-2 * size), side, spaces, arena)


def situation_after(row: Any, bots: Rows, side: int, spaces: Spaces, arena: Arena) -> Situation:
    """What a side knows after a step, given its row of `steps` and its rows of `bots`."""
    sides, state = slice(None, None, -1 if side == OPPONENT else 1), row["states"][-1]
    positions, health = bots_after(bots.reshape(2, -1)[sides], arena)
    owners = spaces.owners[spaces.mirrored[state] if side == OPPONENT else state].tolist()
    own, enemy = (row["held"][sides] // TICKS_PER_POINT).tolist()
    return Situation(
        game=int(row["game"]),
        decision=int(row["decision"]) + 1,
        owners="".join(OWNER_LETTERS[owner] for owner in owners),
        scores=(own, enemy),
        positions=positions,
        health=health,
        arena=arena,
    )


def bots_after(bots: Rows, arena: Arena) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The positions and the health with which these rows of `bots` end."""
    health = np.maximum(bots["health"][..., -1], 0) / FULL_HEALTH
    return arena.centres[bots["cells"][..., -1]], health


def as_external_policy(
    team: Callable[[Situation], Sequence[int]], side: int = OPPONENT
) -> ExternalPolicy:
    """Let a function play the `outside` team. It returns each bot's location, counted from 1."""

    def act(run: DominationRun) -> int:
        orders, settings = team(situation_of(run, side)), run.settings
        try:
            places = np.asarray(orders) - 1
            return int(np.ravel_multi_index(tuple(places), (settings.locations,) * settings.bots))
        except (TypeError, ValueError):
            raise SettingError(
                f"{getattr(team, '__name__', 'The team')} returned {orders!r:.60}, but must give "
                f"each of {settings.bots} bots a location from 1 to {settings.locations}."
            ) from None

    return act


def take_opponent(arguments: dict[str, Any]) -> ExternalPolicy | None:
    """Turn `opponent` into the setting `opponents`, and give the function that plays it, if any."""
    if "opponent" not in arguments:
        return None
    opponent = arguments.pop("opponent")
    arguments["opponents"] = "outside" if callable(opponent) else opponent
    return as_external_policy(opponent) if callable(opponent) else None


def refuse_outside_team(settings: DominationSettings, engine: str = "") -> nullcontext[None]:
    """No program can play for a team, so the command line cannot play an `outside` one."""
    if engine:
        raise SettingError("--engine is not for domination runs.")
    if "outside" in (settings.agent, *settings.opponents):
        raise SettingError("An outside team takes its actions from the window or from Python.")
    return nullcontext()
