"""How alike Q-tables are. Numba is loaded by the first comparison."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.qcases.own_similarity import OwnSimilarity
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings, Similarity
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent, stage


class Comparison(NamedTuple):
    """Value and policy similarity run from 0 to 1, the cosine from −1 to 1."""

    value: float
    policy: float
    cosine: float
    span: float


class MatrixWindow(NamedTuple):
    """Part of the similarity matrix: `values[i, j]` compares the cases `rows[i]`, `columns[j]`."""

    values: NDArray[np.float64]
    rows: NDArray[np.int64]
    columns: NDArray[np.int64]


def to_similarity(distances: NDArray[np.float64], kind: Similarity) -> NDArray[np.float64]:
    """Only a span narrower than the data can put a value similarity below 0; it is shown as 0."""
    return np.clip(1 - distances, -1.0 if kind == "cosine" else 0.0, 1.0)


def similarities(
    tables: QTables,
    rows: ArrayLike,
    columns: ArrayLike,
    settings: AnalysisSettings = DEFAULTS,
    progress: Progress = silent,
    own: OwnSimilarity | None = None,
) -> NDArray[np.float64]:
    """The tables at positions `rows` against those at `columns`. The span comes from all tables."""
    if own and settings.similarity == "own":
        return own.between(rows, columns)

    from qtviz.qcases.packing import fill_distances, in_bands, pack_tables

    tables = tables.checked()
    first, second = np.asarray(rows, np.int64), np.asarray(columns, np.int64)
    chosen = tables.take(np.concatenate([first, second]))
    packed = pack_tables(
        chosen, settings, settings.span or tables.span(), stage(progress, 0.0, 0.1)
    )
    distances = np.empty((len(first), len(second)))

    def fill(band: slice) -> None:
        fill_distances(packed, band.start, len(first), distances[band])

    in_bands(fill, range(len(first)), packed, stage(progress, 0.1, 1.0))
    return to_similarity(distances, settings.similarity)


def compare_cases(
    tables: QTables, first: int, second: int, settings: AnalysisSettings = DEFAULTS
) -> Comparison:
    """All three similarities of the tables at two positions."""
    pair, span = tables.take([first, second]), settings.span or tables.checked().span()
    value, policy, cosine = (
        similarities(pair, [0], [1], settings.model_copy(update={"similarity": kind, "span": span}))
        for kind in ("value", "policy", "cosine")
    )
    return Comparison(value.item(), policy.item(), cosine.item(), span)


def compare(
    first: ArrayLike, second: ArrayLike, settings: AnalysisSettings = DEFAULTS
) -> Comparison:
    """All three similarities of two arrays whose last axis is the actions. NaN is missing."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    if a.shape != b.shape or not a.ndim or not a.size:
        raise SettingError(
            f"Only tables of one shape, with at least one cell, can be compared: these are "
            f"{a.shape} and {b.shape}."
        )
    tables = QTables.from_dense(np.stack([a, b]).reshape(2, -1, a.shape[-1]))
    return compare_cases(tables, 0, 1, settings)


def matrix_window(
    tables: QTables,
    rows: NDArray[np.int64],
    columns: NDArray[np.int64],
    pixels: int,
    settings: AnalysisSettings = DEFAULTS,
    progress: Progress = silent,
    own: OwnSimilarity | None = None,
) -> MatrixWindow:
    """The matrix for two stretches of a layout's `order`, at most `pixels` a side.

    Where cases outnumber pixels, a pixel shows the exact similarity of the pair at its centre.
    """

    def thinned(cases: NDArray[np.int64]) -> NDArray[np.int64]:
        shown = min(len(cases), max(pixels, 1))
        return cases[(2 * np.arange(shown) + 1) * len(cases) // max(2 * shown, 1)]

    rows, columns = thinned(rows), thinned(columns)
    return MatrixWindow(similarities(tables, rows, columns, settings, progress, own), rows, columns)
