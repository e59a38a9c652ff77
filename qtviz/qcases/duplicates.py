"""Cases that would be retrieved in the same situations, and would then act in the same way."""

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase
from qtviz.qcases.retrieval import local_similarities
from qtviz.qcases.tables import QTables, best_actions
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.rows import Ints

SIMILARITY = 0.9


def stand_ins(base: CaseBase, similarity: float = SIMILARITY, progress: Progress = silent) -> Ints:
    """For each case, the position of the one that it merges into: itself, or a newer one.

    Two cases are near duplicates if their features, weighted equally, are at least this similar,
    and they have the same best actions in this share of the states where either prefers any.
    Every case is compared with its stand-in directly, so no chain leads to a distant case.
    """
    if not 0 < similarity <= 1:
        raise SettingError(f"similarity cannot be {similarity}: it must be above 0 and at most 1.")
    choices, values = _choices(base.tables), base.feature_values
    found, kept = np.arange(len(base)), np.empty(0, np.int64)
    for case in reversed(range(len(base))):
        progress(1 - (case + 1) / len(base))
        near = kept
        if base.features:
            local = local_similarities(base.features, values[case], values[kept])
            local[np.isnan(values[kept]) & np.isnan(values[case])] = 1
            near = kept[local.mean(axis=1) >= similarity]
        theirs, ours = choices[near], choices[case]
        differing, judged = (theirs != ours).sum(axis=1), ((theirs | ours) != 0).sum(axis=1)
        agreement = 1 - differing / np.maximum(judged, 1)
        if agreement.max(initial=0) >= similarity:
            found[case] = near[agreement.argmax()]
        else:
            kept = np.append(kept, case)
    return found


def _choices(tables: QTables) -> NDArray[np.uint64]:
    """A hash of each table's best actions in each state that any lists; 0 if all are tied."""
    states = np.unique(tables.cells // tables.shape[1])
    keys = np.random.default_rng(0).integers(1, 2**64, tables.shape[1], np.uint64)
    choices = np.zeros((len(tables), len(states)), np.uint64)
    for case in range(len(tables)):
        best = best_actions(tables.take([case]).dense()[0, states])
        choices[case] = (best @ keys) * ~best.all(axis=1)
    return choices
