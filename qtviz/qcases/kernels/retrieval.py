"""Retrieval as the agent does it: every case's weighted similarity, then the best few."""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.retrieval import local_similarity
from qtviz.runs.kernels.jit import entry, inner, shared

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_BLOCK = 1024
"""Cases whose sums stay in the fastest cache while the features stream past."""
_GLANCE = 128
"""Cases that one vectorised pass can rule out of the shortlist together."""
_FAILED = 2.0
"""Taken from the similarity of a case that cannot be retrieved, to rank it below all that can."""

shared(local_similarity)


@entry
def weigh(
    query: Floats, slopes: Floats, weights: Floats, own: Floats, values: Floats, sums: Floats
) -> None:
    """Fill `sums` with SIM, equation 4 of Hogg et al., for the first `len(sums)` cases.

    `values` has shape (features, cases). So has `own`, each case's weights, unless it is empty
    and all share `weights`.
    """
    for first in range(0, len(sums), _BLOCK):
        block = sums[first : first + _BLOCK]
        for case in range(len(block)):
            block[case] = 0.0
        for feature in range(len(query)):
            asked, slope, weight = query[feature], slopes[feature], weights[feature]
            column = values[feature][first:]
            if own.size:
                own_column = own[feature][first:]
                for case in range(len(block)):
                    block[case] += own_column[case] * local_similarity(asked, column[case], slope)
            else:
                for case in range(len(block)):
                    block[case] += weight * local_similarity(asked, column[case], slope)


@inner
def _merit(similarity: float, case_weight: float, threshold: float) -> float:
    """What cases are ranked by: positive only for one that may be retrieved."""
    passes = (similarity > threshold) & (case_weight > 0)
    return similarity * case_weight if passes else similarity - _FAILED


@entry
def shortlist(
    sums: Floats, case_weights: Floats, ids: Ints, threshold: float, best: Ints, merits: Floats
) -> int:
    """Fill `best` with the positions of highest merit, ties by lowest id. Returns how many."""
    found, bar = 0, -np.inf
    for first in range(0, len(sums), _GLANCE):
        some, weights, contenders = sums[first : first + _GLANCE], case_weights[first:], 0
        for case in range(len(some)):
            contenders += _merit(some[case], weights[case], threshold) >= bar
        for case in range(len(some) if contenders else 0):
            own = _merit(some[case], weights[case], threshold)
            if own >= bar:
                found = _enter(first + case, own, ids, best, merits, found)
                bar = merits[found - 1] if found == len(best) else bar
    return found


@inner
def _enter(case: int, own: float, ids: Ints, best: Ints, merits: Floats, found: int) -> int:
    """Put a case in its place among the `found` best, and return their new number."""
    place = found
    while place and (own, ids[best[place - 1]]) > (merits[place - 1], ids[case]):
        if place < len(best):
            best[place], merits[place] = best[place - 1], merits[place - 1]
        place -= 1
    if place < len(best):
        best[place], merits[place] = case, own
    return min(found + 1, len(best))
