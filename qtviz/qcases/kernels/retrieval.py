"""Retrieval as the agent does it: every case's weighted similarity, then the best few."""

import numpy as np

from qtviz.qcases.equations import local_similarity
from qtviz.runs.kernels.jit import entry, inner, shared
from qtviz.runs.rows import Floats, Ints

_BLOCK = 1024
"""Cases whose sums stay in the fastest cache while the features stream past."""
_SCAN_BLOCK = 128
"""Cases that one vectorised pass can rule out of the shortlist together."""
_FAILED = 2.0
"""Taken from the similarity of a case that cannot be retrieved, to rank it below all that can."""

shared(local_similarity)


@entry
def weigh(
    query: Floats, slopes: Floats, weights: Floats, own: Floats, values: Floats, sums: Floats
) -> None:
    """Equation 4 of Hogg et al., SIM(X, X′) = Σᵢ wᵢ SIMᵢ(fᵢ, f′ᵢ), into `sums` for each case.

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
def _score(similarity: float, case_weight: float, threshold: float) -> float:
    """What cases are ranked by: positive only for one that may be retrieved."""
    passes = (similarity > threshold) & (case_weight > 0)
    return similarity * case_weight if passes else similarity - _FAILED


@entry
def shortlist(
    sums: Floats, case_weights: Floats, ids: Ints, threshold: float, best: Ints, scores: Floats
) -> int:
    """Fill `best` with the positions of highest score, ties by lowest id. Returns how many."""
    found, cutoff = 0, -np.inf
    for first in range(0, len(sums), _SCAN_BLOCK):
        some, weights, contenders = sums[first : first + _SCAN_BLOCK], case_weights[first:], 0
        for case in range(len(some)):
            contenders += _score(some[case], weights[case], threshold) >= cutoff
        for case in range(len(some) if contenders else 0):
            own = _score(some[case], weights[case], threshold)
            if own >= cutoff:
                found = _insert(first + case, own, ids, best, scores, found)
                cutoff = scores[found - 1] if found == len(best) else cutoff
    return found


@inner
def _insert(case: int, own: float, ids: Ints, best: Ints, scores: Floats, found: int) -> int:
    """Put a case in its place among the `found` best, and return their new number."""
    place = found
    while place and (own, ids[best[place - 1]]) > (scores[place - 1], ids[case]):
        if place < len(best):
            best[place], scores[place] = best[place - 1], scores[place - 1]
        place -= 1
    if place < len(best):
        best[place], scores[place] = case, own
    return min(found + 1, len(best))
