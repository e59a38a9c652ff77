"""The choice of a Q-table that neither learns nor explores."""

import numpy as np
from numpy.typing import NDArray

from qtviz.runs.kernels.jit import inner
from qtviz.runs.kernels.streams import Streams, below, uniform


@inner
def greedy_action(best: NDArray[np.bool_], streams: Streams, actor: int) -> int:
    """The one of a state's `best` actions that `choose` takes on these streams if ε is 0."""
    ties = 0
    for action in range(len(best)):
        ties += best[action]
    uniform(streams, actor)  # the draw that decides whether to explore
    skip, action = below(streams, actor, ties), -1
    while skip >= 0:
        action += 1
        skip -= best[action]
    return action
