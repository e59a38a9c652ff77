"""What invariants are good for: control rules, pruning, a starting table and case upkeep."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.modes import values_in_mode
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.table import Rows


class Rule(NamedTuple):
    """In a state where the cases agree, an action that all rank best, or that always lags."""

    state: int
    action: int
    good: bool
    margin: float
    """Its mean lead over the mean of the tried actions; negative if it is bad."""
    support: int
    """The rows behind it, of which those that inherited a few visits count once: at least two."""
    runs: int
    """The independent runs behind the state; 0 if unknown."""


class CaseAgreement(NamedTuple):
    """Each array has an entry per case."""

    agreement: NDArray[np.float64]
    """From 0 (opposite) to 1: the mean cosine of its rows with the invariants, rescaled.

    0.5 for a case that visited no invariant state."""
    states: NDArray[np.int64]
    """How many invariant states it visited."""


def _verdicts(invariants: Invariants) -> Rows:
    verdicts = invariants.scores.verdicts
    return verdicts.compress(invariants.agreed[verdicts["state"]])


def control_rules(invariants: Invariants) -> tuple[Rule, ...]:
    """Positive and negative rules, the widest margins first. An untried action has none."""
    verdicts, runs = _verdicts(invariants), invariants.scores.runs.tolist()
    strongest = verdicts[np.argsort(-np.abs(verdicts["margin"]), kind="stable")]
    return tuple(
        Rule(state, action, margin > 0, margin, support, runs[state])
        for state, action, support, margin in strongest.tolist()
    )


def starting_table(invariants: Invariants) -> NDArray[np.float64]:
    """Shape (states, actions): each rule's margin, and 0 elsewhere."""
    verdicts, table = _verdicts(invariants), np.zeros(invariants.scores.means.shape)
    table[verdicts["state"], verdicts["action"]] = verdicts["margin"]
    return table


def always_bad(invariants: Invariants) -> NDArray[np.bool_]:
    """Shape (states, actions): the cells with a negative rule.

    Never a whole row, since each row that was compared has an action above its mean.
    """
    return starting_table(invariants) < 0


def recommended_actions(invariants: Invariants) -> NDArray[np.int64]:
    """For each state, the action of its strongest positive rule, or UNKNOWN."""
    table = starting_table(invariants)
    return np.where(table.max(axis=1) > 0, table.argmax(axis=1), UNKNOWN)


def case_agreement(
    tables: QTables, invariants: Invariants, progress: Progress = silent
) -> CaseAgreement:
    """How far each table agrees with the invariants, which may come from other cases."""
    means = invariants.scores.means
    if tables.shape != means.shape:
        raise SettingError(f"Invariants of {means.shape} tables do not fit {tables.shape} tables.")
    found = [_agreement(part, invariants) for part in tables.checked().parts(progress)]
    return CaseAgreement(*map(np.concatenate, zip(*found, strict=True)))


def _agreement(tables: QTables, invariants: Invariants) -> CaseAgreement:
    means, rows = invariants.scores.means, values_in_mode(tables, "centred")
    firsts, states = rows.bounds[:-1], rows.row_states

    # The invariant is centred anew on the cells that the row has.
    targets, gaps = means.take(tables.cells), np.flatnonzero(np.isnan(tables.values))
    gap_rows = np.searchsorted(firsts, gaps, "right") - 1
    lacking, lost, lost_squares = (
        np.bincount(gap_rows, targets[gaps] ** power, len(firsts)) for power in range(3)
    )
    sums = means.sum(axis=1).take(states)
    target_squares = np.square(means).sum(axis=1).take(states) - lost_squares
    target_squares -= (sums - lost) ** 2 / np.maximum(tables.shape[1] - lacking, 1)
    lengths = np.sqrt(rows.row_squares) * np.sqrt(np.maximum(target_squares, 0))
    products = np.add.reduceat(rows.offsets * targets, firsts) + rows.backgrounds * sums
    counted = invariants.invariant[states] & tables.rows_visited(rows.bounds) & (lengths > 0)
    cases = tables.row_owners(rows.bounds)[counted]
    cosines = np.clip(products[counted] / lengths[counted], -1, 1)
    visited = np.bincount(cases, minlength=len(tables))
    mean = np.bincount(cases, cosines, len(tables)) / np.maximum(visited, 1)
    return CaseAgreement((1 + mean) / 2, visited)
