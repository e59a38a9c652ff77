"""What the compiled loop works on. Python allocates all of it, and none of it is ever saved."""

from typing import NamedTuple, TypedDict

from qtviz.gym.schema import EpisodeRow, TransitionRow
from qtviz.runs.kernels.streams import Streams
from qtviz.runs.record import EventRow
from qtviz.runs.rows import Array, Floats, Ints, RowArray

CHOICE_STREAM, MOVE_STREAM, START_STREAM, NOISE_STREAM, ORDER_STREAM, DECOY_STREAM = range(6)
"""The first two restart at every step, the next two with an episode, and the rest with a turn."""
STREAMS = 6


class Status(TypedDict):
    """The rules, and how far the run is."""

    seed: int
    episodes: int
    """How many to play in all."""
    switch_every: int
    shuffled: bool
    decoys: int
    exact: bool
    uses_cases: bool

    step: int
    episode: int
    first_step: int
    context: int
    """That of the last step played, or `NONE`."""
    state: int
    """`NONE` between episodes."""
    total_reward: float
    forced: int
    tile_moved: bool

    new_steps: int
    new_episodes: int
    new_events: int


class World(NamedTuple):
    status: RowArray[Status]
    streams: Streams
    step_limits: Ints
    """By context, as are `labels`, `values`, `results` and `starts`."""
    labels: Ints
    """The context's place among the case base's opponents."""
    values: Floats
    noise: Floats
    """The standard deviation for each of the scenario's own features."""
    features: Floats
    """Working space for a measurement."""
    results: Array
    """As in `Transitions`. Both are empty unless the tables are exact."""
    starts: Floats
    reply: Floats
    """Where a `Stepper` answers."""
    steps: RowArray[TransitionRow]
    episodes: RowArray[EpisodeRow]
    events: RowArray[EventRow]
