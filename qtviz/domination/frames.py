"""A step of the arena, ready to be animated."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from qtviz.agents.plugins import agent_name
from qtviz.agents.schema import NONE
from qtviz.domination.arena import Arena, arena_of
from qtviz.domination.prize import earnings, prize_at
from qtviz.domination.schema import FULL_HEALTH, TICKS, TICKS_PER_POINT, DominationRun
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import team_name
from qtviz.runs.rows import Floats, Ints

# How far bots are drawn from the middle of their cell, so that those who share one all show.
_OFFSET_IN_THE_OPEN, _OFFSET_BY_A_WALL = 0.95, 0.3


@dataclass(frozen=True, eq=False)
class Frame:
    """One instant. Arrays over bots begin with the axes (side, bot); the agent is side 0."""

    positions: Floats
    """Shape (2, bots, 2): x and y, never inside a wall. Dead bots stay where they died."""
    health: Floats
    """Shape (2, bots): 0 to 1."""
    alive: NDArray[np.bool_]
    targets: Ints
    """Shape (2, bots): the bot of the other side that each is shooting at, or −1."""
    owners: Ints
    """Shape (locations,): UNOWNED, FRIENDLY (the agent) or ENEMY."""
    scores: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Frames:
    """A decision and the four seconds after it. Arrays over ticks begin with the state before."""

    game: int
    decision: int
    """Counted from 0 within the game, as `game` is within the run."""
    teams: tuple[str, str]
    orders: Ints
    """Shape (2, bots): the location that each bot was sent to, from 0."""
    last: bool
    """Whether the game ended with this step."""
    cells: Ints
    """Shape (ticks + 1, 2, bots), as are `health` and `targets`."""
    health: Floats
    targets: Ints
    owners: Ints
    """Shape (ticks + 1, locations)."""
    scores: Ints
    """Shape (ticks + 1, 2)."""
    tracks: tuple[Floats, ...]
    """For each bot, the agent's first: rows of (tick, x, y), cell by cell; a respawn is a jump."""

    def at(self, share: float = 1.0) -> Frame:
        """The instant when this share of the step had passed."""
        time = min(max(share, 0.0), 1.0) * TICKS
        tick = int(time)
        places = [
            [np.interp(time, track[:, 0], track[:, axis]) for axis in (1, 2)]
            for track in self.tracks
        ]
        alive = self.health[tick] > 0
        # A tick's shots are drawn while it is under way, and hurt when it ends.
        targets = self.targets[int(np.ceil(time))]
        if time > tick:
            seen = alive & np.take_along_axis(alive[::-1], targets, axis=1)
            targets = np.where(seen, targets, NONE)
        return Frame(
            positions=np.reshape(places, (2, -1, 2)),
            health=self.health[tick],
            alive=alive,
            targets=targets,
            owners=self.owners[tick],
            scores=(int(self.scores[tick, 0]), int(self.scores[tick, 1])),
        )


def frames_of(run: DominationRun, step: int) -> Frames:
    """What happened during a step. The arena at cursor c is `frames_of(run, c - 1).at(1)`."""
    record, spaces, arena = run.record, spaces_of(run.settings), arena_of(run)
    row, bots = record["steps"].row(step), record["bots"].between(step, step + 1)
    health, held = np.full(len(bots), FULL_HEALTH), np.zeros(2, np.int64)
    if row["decision"]:
        health = record["bots"].between(step - 1, step)["health"][:, -1]
        held = record["steps"].row(step - 1)["held"]
    cells = np.vstack([bots["start"], bots["cells"].T]).astype(np.int64)
    health = np.vstack([health, bots["health"].T]).clip(0) / FULL_HEALTH
    targets = np.vstack([np.full(len(bots), NONE), bots["targets"].T])
    states = np.append(row["state"], row["states"])
    earned = earnings(run.settings)[prize_at(run.settings, step)][states]
    earned[0] = held
    orders = spaces.destinations[row["actions"]]
    angles = 2 * np.pi * (np.arange(len(bots)) + 0.5) / len(bots)
    by_side = (TICKS + 1, 2, -1)
    return Frames(
        game=int(row["game"]),
        decision=int(row["decision"]),
        teams=(agent_name(run), team_name(int(row["opponent"]))),
        orders=orders,
        last=bool(row["last"]),
        cells=cells.reshape(by_side),
        health=health.reshape(by_side),
        targets=targets.reshape(by_side),
        owners=spaces.owners[states],
        scores=np.minimum(earned.cumsum(axis=0), row["held"]) // TICKS_PER_POINT,
        tracks=tuple(
            _track(arena, cells[:, bot].tolist(), health[:, bot] > 0, place, angles[bot])
            for bot, place in enumerate(orders.ravel().tolist())
        ),
    )


def way_to(arena: Arena, cell: int, location: int, until: int = NONE) -> list[int]:
    """The cells after `cell` on the way to a location, as far as `until` if it comes first."""
    way: list[int] = []
    while cell not in (until, arena.next_cell[location, cell]) and len(way) < arena.walls.size:
        cell = int(arena.next_cell[location, cell])
        way.append(cell)
    return way


def _track(
    arena: Arena, cells: list[int], alive: NDArray[np.bool_], location: int, angle: float
) -> Floats:
    times, path = [0.0], cells[:1]
    for tick in range(TICKS):
        here, there = cells[tick : tick + 2]
        if alive[tick]:
            way = way_to(arena, here, location, there) or [there]
            times += [tick + (index + 1) / len(way) for index in range(len(way))]
            path += way
        else:
            times += [np.nextafter(tick + 1, 0), tick + 1]
            path += [here, there]
    around = sliding_window_view(np.pad(arena.walls, 1, constant_values=True), (3, 3))
    by_a_wall = around[np.divmod(path, arena.walls.shape[1])].any(axis=(1, 2))
    offset = np.where(by_a_wall, _OFFSET_BY_A_WALL, _OFFSET_IN_THE_OPEN)[:, None]
    return np.column_stack([times, arena.centres[path] - offset * [np.sin(angle), np.cos(angle)]])
