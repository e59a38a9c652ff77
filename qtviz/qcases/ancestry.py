"""Which case's table each case grew from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase


@dataclass(frozen=True, eq=False)
class Ancestry:
    """Cases are named by position, and each array has an entry per case."""

    parents: NDArray[np.int64]
    """UNKNOWN if the case has no parent, or if its parent has left the base."""
    generations: NDArray[np.int64]
    """0 for a case without a parent."""

    def relatives(self, cases: NDArray[np.int64]) -> NDArray[np.int64]:
        """These cases with all their ancestors and descendants, ascending."""
        above, below = set(cases.tolist()), set(cases.tolist())
        links = [link for link in enumerate(self.parents.tolist()) if link[1] != UNKNOWN]
        for child, parent in links:
            if parent in below:
                below.add(child)
        for child, parent in reversed(links):
            if child in above:
                above.add(parent)
        return np.array(sorted(above | below), np.int64)


def ancestry(base: CaseBase) -> Ancestry:
    """A parent is the case last retrieved before its child was stored, so it is always older."""
    named = base.origins["parent"]
    known = np.isin(named, base.ids) & (named < base.ids)
    parents = np.where(known, np.searchsorted(base.ids, named), UNKNOWN)
    generations = [0] * len(base)
    for case, parent in enumerate(parents.tolist()):
        if parent != UNKNOWN:
            generations[case] = generations[parent] + 1
    return Ancestry(parents, np.array(generations, np.int64))
