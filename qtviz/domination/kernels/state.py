"""What the arena's kernels work on. Python allocates all of it, and none of it is ever saved."""

from typing import Annotated, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.schema import BotRow, DecisionRow, GameRow
from qtviz.domination.settings import MOST_LOCATIONS, DominationSettings
from qtviz.runs.record import EventRow
from qtviz.runs.rows import Array, Floats, Ints, RowArray

CHOICE_STREAM, COMBAT_STREAM, SCHEDULE_STREAM, STREAMS = 0, 2, 4, 5
"""The first two are pairs: add the side."""


class Lineup(TypedDict):
    """The team that plays a side."""

    code: int
    kind: int
    learns: bool
    fixed_action: int
    labels: Annotated[Array, "<i8", (MOST_LOCATIONS,)]
    """How the origins of its cases name their situation, for each place of the prize."""


class Bot(TypedDict):
    cell: int
    health: int
    destination: int
    target: int
    target_distance: int
    """Squared."""
    damage: int


class RowCounts(TypedDict):
    steps: int
    games: int
    events: int


class World(NamedTuple):
    """The map, the rules and the teams; see `Arena` and `Spaces` for the shapes."""

    settings: RowArray[DominationSettings]
    """By side, as are `seen_by`, `column_of`, `action_of` and `forced`."""
    range_squared: float
    respawn_ticks: int
    walls: NDArray[np.bool_]
    coordinates: Ints
    """Shape (cells, 2): x and y."""
    after_tick: Ints
    """Shape (locations, cells): where a bot is after walking for a tick."""
    path_lengths: Floats
    distances: Floats
    location_cells: Ints
    spawn_cells: Ints
    owners: Ints
    owned: Ints
    earnings: Ints
    seen_by: Ints
    destinations: Ints
    column_of: Ints
    action_of: Ints
    permutations: Ints
    """Shape (bots!, bots): every order of the bots, their own first."""
    policy: Ints
    matchups: RowArray[Lineup]
    """Both sides' teams, the agent's first, for each listed opponent in turn."""
    forced: Ints
    """The actions given for the next step."""
    chosen: Ints
    """The column and the `Mode` that an agent with plug-ins has chosen; otherwise `NONE`."""
    bots: RowArray[Bot]
    """The agent's, then the opponent's."""
    features: Floats
    """Working space for a window's features."""
    streams: NDArray[np.uint64]


class Buffers(NamedTuple):
    """A batch's new rows. `steps` and `bots` begin with the last window, the arena's only state."""

    counts: RowArray[RowCounts]
    steps: RowArray[DecisionRow]
    bots: RowArray[BotRow]
    games: RowArray[GameRow]
    events: RowArray[EventRow]
