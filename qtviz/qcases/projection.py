"""A map of the cases in two dimensions: the principal components of their tables."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import CaseBase
from qtviz.qcases.modes import Mode
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings
from qtviz.qcases.vectors import TableVectors
from qtviz.runs.progress import Progress, silent, stage

_DIRECTIONS = 8
_ROUNDS = 5
_NO_VARIANCE = 1e-12


class Projection(NamedTuple):
    points: NDArray[np.float64]
    """Shape (cases, 2)."""
    explained: NDArray[np.float64]
    """The share of the variance along each axis."""


def project(
    base: CaseBase, settings: AnalysisSettings = DEFAULTS, progress: Progress = silent
) -> Projection:
    """Project what the settings' similarity compares. A missing cell counts as its row's mean.

    Uses seeded subspace iteration, in time proportional to the listed cells.
    """
    tables, count, (states, actions) = base.tables.checked(), len(base), base.tables.shape
    points, explained = np.zeros((count, 2)), np.zeros(2)
    if count < 2:
        return Projection(points, explained)
    mode: Mode = "policy" if settings.similarity == "policy" else "centred"
    vectors = TableVectors.of(tables, mode, stage(progress, 0.0, 0.5))
    listed, row_values, squares = vectors.listed, vectors.backgrounds, vectors.squares
    scales = np.ones((count, 1))
    if settings.similarity == "cosine":
        scales[squares > 0, 0] = squares[squares > 0] ** -0.5

    def combined(weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """A weighted sum of the tables for each column of `weights`."""
        scaled = weights * scales
        return np.asarray(
            listed.T @ scaled + np.repeat(np.asarray(row_values.T @ scaled), actions, axis=0)
        )

    total = float(squares @ scales[:, 0] ** 2)
    variance = total - np.square(combined(np.ones((count, 1)))).sum() / count
    if variance <= _NO_VARIANCE * total:
        return Projection(points, explained)
    image = np.random.default_rng(0).normal(size=(count, min(_DIRECTIONS, count)))
    for done in range(_ROUNDS):
        progress(0.5 + 0.5 * done / _ROUNDS)
        basis = np.linalg.qr(image).Q
        sums = combined(basis - basis.mean(axis=0))
        image = scales * (
            listed @ sums + row_values @ sums.reshape(states, actions, -1).sum(axis=1)
        )
        image -= image.mean(axis=0)
    variances, axes = np.linalg.eigh(basis.T @ image)
    for axis in range(2):
        if (along := variances[-1 - axis]) > _NO_VARIANCE * total:
            # From `image` rather than `basis`, so that equal tables land on the same point.
            place = image @ axes[:, -1 - axis] / np.sqrt(along)
            points[:, axis] = place * np.sign(place[np.abs(place).argmax()])
            explained[axis] = along / variance
    return Projection(points, explained)
