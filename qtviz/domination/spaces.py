"""The states and actions of a game, with their labels and decoded forms."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from qtviz.domination.settings import DominationSettings
from qtviz.runs.rows import Ints

UNOWNED, FRIENDLY, ENEMY = range(3)
OWNER_LETTERS = "UFE"


@dataclass(frozen=True, eq=False)
class Spaces:
    """States and actions are numbered like digits, the first location or bot most significant.

    An action is what a team does. A column is where its value lies in the Q-table: the same number,
    unless actions that only swap bots share one.
    """

    owners: Ints
    """Shape (states, locations): UNOWNED, FRIENDLY or ENEMY."""
    owned: Ints
    """Shape (states, 2): how many locations are friendly, and how many the enemy's."""
    mirrored: Ints
    """Shape (states,): the same state as the other team sees it."""
    destinations: Ints
    """Shape (actions, bots): each bot's location, from 0."""
    column_of: Ints
    """Shape (actions,)."""
    action_of: Ints
    """Shape (columns,): the action that is played for a column."""
    states: tuple[str, ...]
    """Such as `E F U`."""
    actions: tuple[str, ...]
    """Such as `1·1·3`."""
    columns: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the Q-table."""
        return len(self.states), len(self.columns)


def spaces_of(settings: DominationSettings) -> Spaces:
    return _spaces(settings.locations, settings.bots, settings.shared_actions)


@cache
def _spaces(locations: int, bots: int, shared: bool) -> Spaces:
    owners = np.array(list(product(range(3), repeat=locations)), np.int64)
    destinations = np.array(list(product(range(locations), repeat=bots)), np.int64)
    played = np.sort(destinations, axis=1) if shared else destinations
    numbers = np.ravel_multi_index(tuple(played.T), (locations,) * bots)
    action_of, column_of = np.unique(numbers, return_inverse=True)
    actions = tuple("·".join(map(str, row)) for row in (destinations + 1).tolist())
    owned = (owners[:, :, None] == [FRIENDLY, ENEMY]).sum(axis=1)
    swapped = np.array([UNOWNED, ENEMY, FRIENDLY])[owners]
    return Spaces(
        owners=owners,
        owned=owned,
        mirrored=np.asarray(np.ravel_multi_index(tuple(swapped.T), (3,) * locations)),
        destinations=destinations,
        column_of=column_of,
        action_of=action_of,
        states=tuple(" ".join(OWNER_LETTERS[owner] for owner in row) for row in owners.tolist()),
        actions=actions,
        columns=tuple(actions[action] for action in action_of.tolist()),
    )
