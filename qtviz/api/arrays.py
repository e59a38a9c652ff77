"""A case base from a caller's own arrays."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qtviz.files.tables.labels import positions
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.naming import Axes, Naming, named
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError


class FeatureColumn:
    """One feature, value by value. Its first value decides between numbers and categories."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._levels: dict[str, int] = {}
        self._low, self._high = math.inf, -math.inf

    @property
    def feature(self) -> Feature:
        return Feature(
            self._name, scale=max(0.0, self._high - self._low), levels=tuple(self._levels)
        )

    def encode(self, value: object) -> float:
        """None, NaN and infinity are missing."""
        numeric = isinstance(value, Real) and not isinstance(value, bool)
        if value is None or (isinstance(value, Real) and not math.isfinite(value)):
            return math.nan
        if self._levels or (not numeric and self._low > self._high):
            return self._levels.setdefault(str(value), len(self._levels))
        if not isinstance(value, Real):
            raise SettingError(f"The feature {self._name} has both numbers and {value!r:.40}.")
        self._low, self._high = min(self._low, float(value)), max(self._high, float(value))
        return float(value)


def case_base(
    tables: ArrayLike,
    *,
    features: Mapping[str, Iterable[Any]] | Any = None,
    names: Sequence[str] | None = None,
    states: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    visits: ArrayLike | None = None,
    axes: Axes = (),
) -> CaseBase:
    """Cases from equally shaped Q-tables, each with the actions as its last axis.

    NaN and infinity mark missing cells. `features` is a dict of columns or a data frame, with a
    number or a category per case. `visits` has the shape of `tables`. `axes` names the parts of a
    state, as in `read_cases`.
    """
    values = _numbers(tables, "tables")
    if values.ndim < 3 or 0 in values.shape[1:]:
        raise SettingError(
            f"tables must have the shape (cases, states…, actions), not {values.shape}."
        )
    shape = (len(values), math.prod(values.shape[1:-1]), values.shape[-1])
    counts = None if visits is None else _numbers(visits, "visits")
    if counts is not None and (
        counts.shape != values.shape or not ((counts >= 0) & (counts < 2**31)).all()
    ):
        raise SettingError(f"visits must be counts of the shape {values.shape}.")
    given = {} if features is None else {str(name): _cells(features[name]) for name in features}
    labels = {
        "names": (names, shape[0]),
        "states": (states, shape[1]),
        "actions": (actions, shape[2]),
    }
    for what, (listed, size) in (
        labels | {name: (cells, shape[0]) for name, cells in given.items()}
    ).items():
        if listed is not None and len(listed) != size:
            raise SettingError(f"{what} has {len(listed):,} entries, and the tables need {size:,}.")
    columns = [FeatureColumn(name) for name in given]
    encoded = [
        list(map(column.encode, cells))
        for column, cells in zip(columns, given.values(), strict=True)
    ]
    grid = values.shape[1:-1] if values.ndim > 3 else ()
    base = CaseBase.of(
        QTables.from_dense(
            np.where(np.isinf(values), np.nan, values).reshape(shape), counts
        ).checked(),
        names=names,
        states=positions(shape[1], grid) if states is None else states,
        actions=actions,
        features=[column.feature for column in columns],
        feature_values=np.array(encoded, np.float64).T,
        grid=grid,
    )
    return named(base, Naming.of(axes=axes)) if axes else base


def _cells(column: Any) -> list[Any]:
    """A pandas column has several kinds of missing value."""
    return list(column.to_numpy(object, na_value=None) if hasattr(column, "isna") else column)


def _numbers(given: ArrayLike, what: str) -> np.ndarray[Any, np.dtype[np.float64]]:
    try:
        return np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise SettingError(f"{what} must be equally shaped arrays of numbers: {error}") from None
