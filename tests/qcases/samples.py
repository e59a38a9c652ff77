"""Small case bases to analyse."""

from dataclasses import replace

import numpy as np

from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.tables import QTables


def base_of(values, visits=None, features=None, origins=None, **labels):
    features = features or {}
    base = CaseBase.of(
        QTables.from_dense(values, visits),
        features=[name if isinstance(name, Feature) else Feature(name) for name in features],
        feature_values=np.transpose(list(features.values())),
        **labels,
    )
    for name, column in (origins or {}).items():
        base.origins[name] = column
    return base


def learned(random, count, shape=(27, 27), updates=10):
    """Values and visits of tables that each copy an earlier one and update a few cells."""
    cells = shape[0] * shape[1]
    values, visits = np.zeros((count, cells)), np.zeros((count, cells), int)
    favourites = random.permutation(cells)
    for case in range(count):
        parent = case - 1 if random.random() < 0.7 else random.integers(case + 1)
        values[case], visits[case] = values[parent], visits[parent]
        touched = favourites[random.geometric(min(30 / cells, 0.2), updates) % cells]
        values[case, touched] += 0.2 * (random.normal(size=updates) - values[case, touched])
        visits[case, touched] += 1
    return values.reshape(count, *shape), visits.reshape(count, *shape)


def awkward(kind, seed, count=14):
    """Values, and visits or None, of a kind that takes its own path through the code."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, 4, 5))
    if kind == "learned":
        return learned(random, count, (5, 4), updates=3)
    if kind == "ties":
        values = random.integers(0, 3, (count, 3, 3)).astype(float)
        values[random.integers(count, size=4)] = values[0]
        values[-2:] = 0
    elif kind == "missing":
        values[random.random(values.shape) < 0.3] = np.nan
        values[1, 2:] = values[2, :2] = np.nan
    elif kind == "wide":
        values = random.normal(size=(count, 150, 70)) * (random.random((count, 150, 70)) < 3e-4)
        values[:, 0, :2] = random.normal(size=(count, 2))
    return values, None


KINDS = ["dense", "learned", "ties", "missing", "wide"]


def scattered(random, count, shape, listed):
    """Tables that are far too large to be dense, and have few cells in common."""
    cells = [random.choice(shape[0] * shape[1], listed, replace=False) for _ in range(count)]
    tables = QTables(
        shape,
        np.arange(count + 1) * listed,
        np.concatenate(cells).astype(np.int32),
        random.normal(size=count * listed),
        np.full(count * listed, 5, np.int32),
    )
    return replace(CaseBase.of(tables), tables=tables.checked())
