"""Retaliate: ε-greedy Q-learning, and the copying of its table."""

import numpy as np
from numpy.typing import NDArray

from qtviz.domination.counting import bonus_of, counted_alpha
from qtviz.domination.kernels.state import Floats, Ints, Row, Table
from qtviz.domination.layout import NOBODY, Mode
from qtviz.runs.kernels.jit import inner
from qtviz.runs.kernels.streams import Streams, below
from qtviz.runs.table import Rows

_DRAWS = 1 << 24
"""The draw is one of this many numbers, each of which a 32-bit float holds exactly."""
_MOST_VISITS = 2**31 - 1

_bonus_of, _counted_alpha = inner(bonus_of), inner(counted_alpha)


@inner
def choose(
    table: Table, traits: Row, state: int, forced: int, streams: Streams, actor: int, note: Row
) -> tuple[int, int]:
    """The action and its `Mode`. The cell, the draw and the ties go in `note`."""
    columns = len(table.action_of)
    first = state * columns
    appeals, forbidden = table.values[first : first + columns], table.forbidden[first:]
    if traits["bonus"] > 0:
        _add_bonuses(appeals, table.visits[first:], traits["bonus"], table.appeals)
        appeals = table.appeals
    best, ties, allowed = _highest(appeals, forbidden), 0, 0
    for column in range(columns):
        allowed += not forbidden[column]
        ties += (appeals[column] == best) & (not forbidden[column])
    note["draw"], note["ties"] = below(streams, actor, _DRAWS) / _DRAWS, ties
    if forced != NOBODY:
        note["cell"] = first + table.column_of[forced]
        return forced, Mode.FORCED.value
    explore = np.float64(note["draw"]) < traits["epsilon"]
    skip, column = below(streams, actor, allowed if explore else ties), -1
    while skip >= 0:
        column += 1
        skip -= (explore | (appeals[column] == best)) & (not forbidden[column])
    note["cell"] = first + column
    return table.action_of[column], Mode.EXPLORE.value if explore else Mode.EXPLOIT.value


@inner
def _add_bonuses(values: Floats, visits: NDArray[np.int32], bonus: float, appeals: Floats) -> None:
    total = 0
    for column in range(len(appeals)):
        total += visits[column]
    for column in range(len(appeals)):
        appeals[column] = values[column] + _bonus_of(bonus, total, visits[column])


@inner
def _highest(values: Floats, forbidden: NDArray[np.bool_]) -> float:
    best = -np.inf
    for column in range(len(values)):
        if values[column] > best and not forbidden[column]:
            best = values[column]
    return best


@inner
def learn(
    table: Table, traits: Row, mind: Row, utility: Ints, state: int, next_state: int, note: Row
) -> None:
    """Q(s, a) += α (R + γ max Q(s′, ·) − Q(s, a)), for the cell in `note`."""
    cell, columns = note["cell"], len(table.action_of)
    first = next_state * columns
    reward = utility[next_state] - (0 if traits["utility_reward"] else utility[state])
    old = table.values[cell]
    next_best = _highest(table.values[first : first + columns], table.forbidden[first:])
    if traits["learning"]:
        table.visits[cell] += table.visits[cell] < _MOST_VISITS
        alpha = traits["alpha"]
        if traits["counted_steps"]:
            alpha = _counted_alpha(alpha, table.visits[cell])
        table.values[cell] = old + alpha * (reward + traits["gamma"] * next_best - old)
        _list(table, mind, cell)
    note["reward"], note["old"], note["next_best"] = reward, old, next_best
    note["value"], note["visits"] = table.values[cell], table.visits[cell]
    mind["stale"] += 1


@inner
def _list(table: Table, mind: Row, cell: int) -> None:
    if table.is_listed[cell]:
        return
    place = mind["listed"]
    while place and table.listed[place - 1] > cell:
        table.listed[place] = table.listed[place - 1]
        place -= 1
    table.listed[place], table.is_listed[cell] = cell, True
    mind["listed"] += 1


@inner
def copy_out(table: Table, mind: Row, pool: Rows, step: int) -> int:
    """Append the table's listed cells to the pool, and return where they begin."""
    first: int = mind["pool_used"]
    for index in range(mind["listed"]):
        cell, entry = table.listed[index], pool[first + index]
        entry["step"], entry["cell"] = step, cell
        entry["value"], entry["visits"] = table.values[cell], table.visits[cell]
    mind["pool_used"] += mind["listed"]
    return first


@inner
def copy_in(table: Table, mind: Row, entries: Rows) -> None:
    """Replace the table with a copy of a case's."""
    for index in range(mind["listed"]):
        cell = table.listed[index]
        table.values[cell], table.visits[cell], table.is_listed[cell] = 0.0, 0, False
    mind["listed"] = 0
    for index in range(len(entries)):
        entry = entries[index]
        cell = entry["cell"]
        table.values[cell], table.visits[cell] = entry["value"], entry["visits"]
        _list(table, mind, cell)
