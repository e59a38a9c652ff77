"""Giving a case base more cases or more features. The base itself never changes."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qtviz.api.arrays import case_base, encoded_features
from qtviz.api.findings import require_case_base
from qtviz.api.stacking import any_labelled, as_floats, has_labels
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.merge import merge_bases
from qtviz.runs.errors import SettingError, TableWarning


def add_features(cases: CaseBase, features: Mapping[str, Any] | Any) -> CaseBase:
    """The cases with further features: columns as in `case_base`, or functions of a Q-table."""
    base = require_case_base(cases)
    if not hasattr(features, "keys"):
        raise SettingError('features must be a dict or a data frame, such as {"name": values}.')
    if taken := [one.name for one in base.features if one.name in map(str, features.keys())]:
        raise SettingError(f"The cases have a feature called {taken[0]!r} already.")

    def column(given: Any) -> Any:
        if not callable(given):
            return given
        return [given(base.tables.take([case]).dense()[0]) for case in range(len(base))]

    added, values = encoded_features({key: column(features[key]) for key in features}, base)
    values = np.hstack([base.feature_values, values])
    return replace(base, features=base.features + added, feature_values=values)


def add_cases(
    cases: CaseBase,
    tables: Any,
    *,
    features: Mapping[str, Any] | Any = None,
    names: Sequence[str] | str | None = None,
    visits: Any = None,
) -> CaseBase:
    """The cases, and then those of another case base, of a stack of tables or of one table.

    Features are matched by name, and one that a case lacks is missing. One table takes one value
    for each feature, and one name.
    """
    base = require_case_base(cases)
    if not isinstance(more := tables, CaseBase):
        if _is_one_table(tables, base):
            tables, visits = [tables], None if visits is None else [visits]
            names = [names] if isinstance(names, str) else names
            features = {} if features is None else features
            features = {key: np.ravel(np.array(one, object)) for key, one in features.items()}
        labels: dict[str, Any] = {"states": base.states, "actions": base.actions}
        more = case_base(tables, features=features, names=names, visits=visits, **labels)
        if names is None:
            ids = more.ids + base.ids.max(initial=-1) + 1
            more = replace(more, names=tuple(f"case {id_}" for id_ in ids.tolist()))
    elif any(given is not None for given in (features, names, visits)):
        raise SettingError("A case base brings its own features, names and visits.")
    if (base.tables.visits is None) != (more.tables.visits is None):
        message = "Only some of the cases have visit counts, so the result has none."
        warnings.warn(message, TableWarning, stacklevel=2)
    merged = merge_bases(base, more)
    return replace(merged, features=tuple(map(_widened, merged.features, merged.feature_values.T)))


def _is_one_table(tables: Any, base: CaseBase) -> bool:
    if has_labels(tables) or any_labelled(tables):
        return has_labels(tables)
    shape = as_floats(tables, "tables").shape
    return len(shape) == 2 or shape == (*base.grid, len(base.actions))


def _widened(feature: Feature, values: Any) -> Feature:
    """A plain number's scale is its range. A game's features, with a category, keep theirs."""
    known = values[~np.isnan(values)]
    if feature.category or feature.levels or not len(known):
        return feature
    return feature._replace(scale=max(feature.scale, float(np.ptp(known))))
