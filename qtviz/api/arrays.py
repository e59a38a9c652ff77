"""A case base from a caller's own tables."""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qtviz.api.stacking import aligned, any_labelled, as_floats, warn_about
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.naming import Axes, Naming, named
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.rows import Floats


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
    tables: ArrayLike | Sequence[Any],
    *,
    features: Mapping[str, Iterable[Any]] | Any = None,
    names: Sequence[str] | None = None,
    states: Sequence[str] | None = None,
    actions: Sequence[str] | None = None,
    visits: ArrayLike | Sequence[Any] | None = None,
    axes: Axes = (),
) -> CaseBase:
    """Cases from Q-tables: arrays with the actions as their last axis, data frames or dicts.

    Labelled tables are aligned by label. NaN, infinity and masks mark missing cells. `features` is
    a dict of columns or a data frame, with a number or a category per case. `visits` is shaped and
    labelled as `tables`. `axes` names the parts of a state, as in `read_cases`.
    """
    base = _cases(tables, names, states, actions, visits)
    described, values = encoded_features(
        {} if features is None else features, base, names is not None
    )
    base = replace(base, features=described, feature_values=values)
    return named(base, Naming.of(axes=axes)) if axes else base


def encoded_features(
    features: Any, base: CaseBase, by_name: bool = True
) -> tuple[tuple[Feature, ...], Floats]:
    """Columns with a value for each case, as features and an array of shape (cases, features)."""
    given = {str(key): _cells(features[key], base.names if by_name else None) for key in features}
    for name, cells in given.items():
        _check_count(name, cells, len(base))
    columns = [FeatureColumn(name) for name in given]
    encoded = [list(map(c.encode, cells)) for c, cells in zip(columns, given.values(), strict=True)]
    values = np.array(encoded, np.float64).T.reshape(len(base), len(columns))
    return tuple(column.feature for column in columns), values


def _cases(
    tables: Any,
    names: Sequence[str] | None,
    states: Sequence[str] | None,
    actions: Sequence[str] | None,
    visits: Any,
) -> CaseBase:
    found = aligned(tables, states, actions)
    if names is not None:
        _check_count("names", names, len(found.values))
    counts = None
    if any_labelled(visits):
        # After the tables, they are put in the same order and given the same labels.
        counts = np.nan_to_num(aligned([*tables, *visits], states, actions).values[len(tables) :])
    elif visits is not None:
        counts = as_floats(np.ma.filled(visits, 0) if np.ma.isMA(visits) else visits, "visits")
        if found.grid and counts.shape[1:-1] == found.grid:
            counts = counts.reshape(len(counts), -1, counts.shape[-1])
    if counts is not None and (
        counts.shape != found.values.shape or not ((counts >= 0) & (counts < 2**31)).all()
    ):
        raise SettingError("visits must be counts, in the shape of the tables.")
    warn_about(found.reports)
    return CaseBase.of(
        QTables.from_dense(found.values, counts).checked(),
        names=None if names is None else list(map(str, names)),
        states=found.states,
        actions=found.actions,
        grid=found.grid,
    )


def _check_count(what: str, entries: Sized, cases: int) -> None:
    if len(entries) != cases:
        raise SettingError(f"{what} has {len(entries):,} entries, and the tables need {cases:,}.")


def _cells(column: Any, names: Sequence[str] | None) -> list[Any]:
    """A feature's values; by name, if it is a Series or a dict whose keys name the cases."""
    if hasattr(column, "isna"):  # A pandas column has several kinds of missing value.
        column = column.astype(object).where(column.notna(), None)
    if not hasattr(column, "items"):
        return [None if value is np.ma.masked else value for value in column]
    keyed = {str(key): value for key, value in column.items()}
    if names is not None and keyed.keys() >= set(map(str, names)):
        return [keyed[str(name)] for name in names]
    return [value for _, value in column.items()]
