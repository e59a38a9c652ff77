"""Random streams (SplitMix64), one per actor, each restarted at every step.

What an actor draws at a step depends only on (seed, actor, step). A run therefore has no random
state to save, and a fork that changes one actor leaves the others' draws unchanged.
"""

import numpy as np
from numpy.typing import NDArray

from qtviz.runs.kernels.jit import kernel

Streams = NDArray[np.uint64]
"""Shape (actors,): the position of each actor's stream."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@kernel
def mix(bits: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one."""
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


@kernel
def restart(streams: Streams, seed: int, step: int) -> None:
    """Put every actor's stream at the start of what it draws during `step`."""
    moment = mix(mix(np.uint64(seed) + _GOLDEN) + np.uint64(step) * _GOLDEN)
    for actor in range(len(streams)):
        streams[actor] = mix(moment + np.uint64(actor + 1) * _GOLDEN)


@kernel
def uniform(streams: Streams, actor: int) -> float:
    """A number in [0, 1)."""
    streams[actor] += _GOLDEN
    return float(mix(streams[actor]) >> np.uint64(11)) * 2.0**-53


@kernel
def below(streams: Streams, actor: int, count: int) -> int:
    """A whole number in [0, count)."""
    return int(uniform(streams, actor) * count)
