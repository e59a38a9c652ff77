"""What locations pay. In the `moving-prize` scenario one pays more, and no state says which."""

from functools import lru_cache

import numpy as np

from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import ENEMY, FRIENDLY, spaces_of
from qtviz.runs.rows import Ints


def prize_at(settings: DominationSettings, step: int) -> int:
    """The location, from 0, that holds the prize during a step; always 0 if there is no prize.

    It is the row of `worths` and `earnings` that applies. Kernels compile this too.
    """
    moves = step // settings.prize_every if settings.prize_every else 0
    return (settings.prize_location - 1 + moves) % settings.prize_places


def reward_for(earned: Ints, state: int, next_state: int, difference: bool) -> float:
    """R = U(s′) − U(s), as in the paper, or else U(s′), for one row of `earnings`.

    U is what our locations pay less what the enemy's do. Kernels compile this too.
    """
    before = earned[state, 0] - earned[state, 1] if difference else 0
    return float(earned[next_state, 0] - earned[next_state, 1] - before)


def worths(settings: DominationSettings) -> Ints:
    """Shape (prize places, locations): what each location pays, for each place of the prize."""
    extra = settings.prize_worth - 1 if settings.has_prize else 0
    return 1 + extra * np.eye(settings.prize_places, settings.locations, dtype=np.int64)


@lru_cache(maxsize=32)
def earnings(settings: DominationSettings) -> Ints:
    """Shape (prize places, states, 2): what our locations pay together, and the enemy's."""
    held = spaces_of(settings).owners[:, :, None] == [FRIENDLY, ENEMY]
    return np.ascontiguousarray(np.einsum("pl,slt->pst", worths(settings), held))


def situation_names(settings: DominationSettings, opponent: str) -> list[str]:
    """The situations with this opponent, one for each place of the prize."""
    if not settings.has_prize:
        return [opponent]
    return [f"{opponent}, prize at {place}" for place in range(1, settings.locations + 1)]
