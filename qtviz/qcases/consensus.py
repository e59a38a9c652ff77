"""What a state's rows say about its actions: which to prefer, which to avoid, and which to take."""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.equations import centred
from qtviz.qcases.evidence import Evidence
from qtviz.qcases.invariants import SHAPE_THRESHOLD, VERDICT
from qtviz.qcases.tables import TIE, best_actions
from qtviz.runs.table import Rows

_SIGNIFICANCE = 0.05


def _margins(evidence: Evidence) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each tried action's lead over the mean of its row's tried ones, and which clearly lag.

    The lead is NaN where there is nothing to compare with.
    """
    several = evidence.tried.sum(axis=1, keepdims=True) > 1
    values = np.where(evidence.tried & several, evidence.values, np.nan)
    margins = centred(values)
    noise = TIE * np.fmax.reduce(np.abs(values), axis=1, keepdims=True)
    lagging = (margins < -noise) & ~evidence.nearly_best
    return np.where(np.abs(margins) <= noise, 0.0, margins), lagging


def verdicts(evidence: Evidence) -> Rows:
    """The actions that every row ranks best, or that lag in every row that tried them.

    An action needs two pieces of evidence. A value from a few visits is one piece however many
    rows hold it, since they may have inherited it.
    """
    margins, lagging = _margins(evidence)
    compared, groups = ~np.isnan(margins), evidence.groups
    rows = evidence.total(compared)
    learned = evidence.total(np.asarray(evidence.tried.any(axis=1)))[:, None]
    preferred = evidence.total(evidence.best & evidence.tried) == learned
    steady = (preferred & (evidence.total(margins > 0) == rows)) | (evidence.total(lagging) == rows)
    support = evidence.total(compared & evidence.settled).astype(np.int64)
    row, action = np.nonzero(compared & ~evidence.settled & steady[groups])
    seen = np.unique(groups[row] * margins.shape[1] + action + 1j * evidence.values[row, action])
    support += np.bincount(seen.real.astype(np.int64), minlength=rows.size).reshape(rows.shape)
    group, action = np.nonzero(steady & (support > 1))
    found = np.zeros(len(group), VERDICT)
    found["state"], found["action"] = evidence.states[group], action
    found["support"] = support[group, action]
    found["margin"] = evidence.total(np.nan_to_num(margins))[group, action] / rows[group, action]
    return found


def avoided_actions(evidence: Evidence, cosines: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each state, the actions that every row tried and found to lag.

    A few rows over many actions share one by chance, so that must be unlikely or, given the states'
    mean `cosines`, the rows must be alike in shape.
    """
    lagging = _margins(evidence)[1]
    shares = np.maximum(lagging.mean(axis=1), np.finfo(float).tiny)
    by_chance = lagging.shape[1] * np.exp(evidence.total(np.log(shares)))
    credible = (by_chance <= _SIGNIFICANCE) | (cosines >= SHAPE_THRESHOLD)
    avoided = np.logical_and.reduceat(lagging, evidence.bounds[:-1])
    return np.asarray(avoided & (credible & np.isfinite(cosines))[:, None])


def voted_actions(evidence: Evidence) -> NDArray[np.int64]:
    """For each state, the action that most cases rank best, or UNKNOWN if all its rows are flat.

    Tied actions share a case's vote. A tied vote goes to the highest mean of the rows, each centred
    and scaled to unit length.
    """
    rows = np.nan_to_num(evidence.centred)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    weights = evidence.copies[:, None] * (lengths > 0)

    def votes(best: NDArray[np.bool_]) -> NDArray[np.float64]:
        return evidence.total(weights * best / np.maximum(best.sum(axis=1, keepdims=True), 1))

    greedy = best_actions(evidence.values)
    cast = votes(greedy)
    if evidence.counted:  # An action that is known to be untried wins only if no tried one can.
        tried = votes(greedy & evidence.tried)
        cast = np.where(tried.any(axis=1, keepdims=True), tried, cast)
    means = evidence.total(weights * rows / np.where(lengths > 0, lengths, 1.0))
    winners = np.where(best_actions(cast), means, -np.inf).argmax(axis=1)
    return np.where(cast.any(axis=1), winners, UNKNOWN)
