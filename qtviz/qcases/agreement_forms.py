"""The forms of agreement between a state's rows, for a batch of states at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.equations import value_distance
from qtviz.qcases.evidence import Evidence
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Floats, Ints

MAX_PAIRS = 50_000
"""Per state. Beyond this, a share of pairs or rows with missing cells are judged on a sample."""

_WORK_AT_ONCE = 50_000_000
_MAX_TIED = 8


class Agreement(NamedTuple):
    """For each state of a batch. Scores are −inf where there is no pair to compare."""

    scores: Floats
    worst: Floats
    pairs: Ints
    """Shape (states, 2): the worst pair's rows."""


def _no_agreement(evidence: Evidence) -> Agreement:
    count = len(evidence.states)
    return Agreement(np.full(count, -np.inf), np.full(count, -np.inf), np.full((count, 2), UNKNOWN))


def policy_agreement(evidence: Evidence) -> Agreement:
    """The share of rows whose best actions include the commonest one, which must have been tried.

    The worst pair is a row that has it and, if any, one that does not.
    """
    commonest = evidence.total(evidence.best).argmax(axis=1)[evidence.groups]
    return _agreeing_share(evidence.best[np.arange(len(commonest)), commonest], evidence)


def best_agreement(evidence: Evidence) -> tuple[Agreement, NDArray[np.bool_]]:
    """The share of rows that agree on a set of best actions, and that set for each state.

    A row agrees if its best action is in the set, all of the set is nearly tied with it, and some
    other action is worse. The sets tried are the one, two, … actions that most rows rank best.
    """
    best, near, groups = evidence.best, evidence.nearly_best, evidence.groups
    votes, near_votes = evidence.total(best), evidence.total(near)
    ranked = np.lexsort((-near_votes, -votes))[:, :_MAX_TIED]
    leading = np.arange(len(best))[:, None], ranked[groups]
    agrees = np.logical_or.accumulate(best[leading], axis=1)
    agrees &= np.logical_and.accumulate(near[leading], axis=1)
    agrees[:, :1] &= np.fmax.reduce(evidence.centred, axis=1, keepdims=True) > 0
    agrees[:, 1:] &= (~near & ~np.isnan(evidence.values)).any(axis=1, keepdims=True)
    size = evidence.total(agrees).argmax(axis=1)
    agreeing = agrees[np.arange(len(best)), size[groups]]
    chosen = np.zeros(votes.shape, bool)
    np.put_along_axis(chosen, ranked, np.arange(ranked.shape[1]) <= size[:, None], axis=1)
    # An action that ties exactly in all those rows belongs to the set too.
    chosen |= np.logical_and.reduceat(best | ~agreeing[:, None], evidence.bounds[:-1])
    return _agreeing_share(agreeing, evidence), chosen & (evidence.total(agreeing) > 0)[:, None]


def _agreeing_share(agrees: NDArray[np.bool_], evidence: Evidence) -> Agreement:
    counts, firsts = np.diff(evidence.bounds), evidence.bounds[:-1]
    order = np.lexsort((~agrees, evidence.groups))
    pairs = np.column_stack([order[firsts], order[firsts + counts - 1]])
    scores = np.where(counts > 1, evidence.total(agrees) / counts, -np.inf)
    return Agreement(scores, np.floor(scores), pairs)


def row_agreement(
    evidence: Evidence, span: float, share: float, name_pairs: bool, progress: Progress
) -> tuple[Agreement, Agreement]:
    """Agreement in shape and in value. Without `name_pairs`, only the scores are to be used."""
    shape, value = _no_agreement(evidence), _no_agreement(evidence)
    counts, actions = np.diff(evidence.bounds), evidence.values.shape[1]
    gaps = np.isnan(evidence.centred)
    rows, copies = _distinct_columns(evidence, gaps)
    incomplete = np.logical_or.reduceat(gaps.ravel(), evidence.bounds[:-1] * actions)
    whole = (counts > 1) & ~incomplete

    units = rows * np.sqrt(copies)
    lengths = np.sqrt(np.einsum("ij,ij->i", units, units))
    units /= np.where(lengths > 0, lengths, 1.0)[:, None]
    # Flat rows point along an axis of their own: like each other, and unlike any other row.
    units = np.column_stack([units, lengths == 0])
    # The cosines of all pairs add up to the squared length of the sum, less each row with itself.
    cosines = np.square(evidence.total(units)).sum(axis=1) - counts
    shape.scores[whole] = np.clip(cosines[whole] / (counts * (counts - 1))[whole], -1, 1)
    if name_pairs:
        distance, shape.pairs[:] = _farthest(evidence, units, True, progress)
        shape.worst[whole] = np.maximum(1 - distance[whole] ** 2 / 2, -1)
    if name_pairs or share == 1:
        distance, value.pairs[:] = _farthest(evidence, rows * copies, False, progress)
        distances = value_distance(distance[whole], actions, span)
        value.scores[whole] = value.worst[whole] = np.maximum(1 - distances, 0)

    for state in np.flatnonzero((counts > 1) & (incomplete | (share < 1))).tolist():
        progress(0.0)
        pairs, differences, cosines = _pair_by_pair(evidence, state)
        if not len(pairs):
            continue
        alike = np.maximum(1 - differences / span, 0)
        value.scores[state] = -np.quantile(-alike, share, method="inverted_cdf")
        if incomplete[state]:
            shape.scores[state] = cosines.mean()
            for form, each in ((value, alike), (shape, cosines)):
                form.worst[state], form.pairs[state] = each.min(), pairs[each.argmin()]
    return shape, value


def _distinct_columns(evidence: Evidence, gaps: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The centred rows, and how many actions each column stands for: one serves all with only 0."""
    kept = np.asarray(evidence.values.any(axis=0))
    first_blank, copies = kept.argmin(), np.ones(len(kept))
    copies[first_blank], kept[first_blank] = max(len(kept) - kept.sum(), 1), True
    return np.where(gaps, 0.0, evidence.centred).compress(kept, axis=1), copies[kept]


def _farthest(
    evidence: Evidence, rows: Floats, euclidean: bool, progress: Progress
) -> tuple[Floats, Ints]:
    """Each state's two most distant rows, exactly, and their distance."""
    from qtviz.qcases.kernels.pairs import farthest_pairs

    counts, groups = np.diff(evidence.bounds), evidence.groups
    offsets = rows - (evidence.total(rows) / counts[:, None])[groups]
    radii = np.linalg.norm(offsets, 2 if euclidean else 1, axis=1)
    order = np.lexsort((-radii, groups))
    columns, radii = np.ascontiguousarray(rows[order].T), radii[order]
    farthest, pairs = np.full(len(counts), -1.0), np.zeros((len(counts), 2), np.int64)
    buffer = np.empty(counts.max())
    step = max(_WORK_AT_ONCE // (len(buffer) * len(columns)), 1)
    for first in range(0, len(rows), step):
        progress(0.0)
        stop = min(first + step, len(rows))
        farthest_pairs(
            columns, radii, evidence.bounds, first, stop, euclidean, buffer, farthest, pairs
        )
    return farthest, order[pairs]


def _pair_by_pair(evidence: Evidence, state: int) -> tuple[Ints, Floats, Floats]:
    """The comparable pairs of one state's rows, with their mean differences and cosines."""
    from qtviz.qcases.kernels.pairs import compare_rows

    first, stop = evidence.bounds[state : state + 2]
    count = stop - first
    if count * (count - 1) // 2 <= MAX_PAIRS:
        pairs = np.array(np.triu_indices(count, 1))
    else:
        random = np.random.default_rng(0)
        one = np.arange(MAX_PAIRS) % count
        pairs = np.array([one, (one + random.integers(1, count, MAX_PAIRS)) % count])
    pairs += first
    found = np.empty(pairs.shape)
    compare_rows(np.ascontiguousarray(evidence.values), pairs[0], pairs[1], found)
    comparable = ~np.isnan(found[0])
    return pairs.T[comparable], found[0, comparable], found[1, comparable]
