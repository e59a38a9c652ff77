"""Ranking cases for a query."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from qtviz.api.findings import frame, require_case_base
from qtviz.files.exports.sheets import Sheet, distinct
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.retrieval import rank
from qtviz.runs.errors import SettingError

if TYPE_CHECKING:
    from pandas import DataFrame


def retrieve(
    cases: CaseBase,
    query: Mapping[str, object] | int,
    weights: Mapping[str, float] | ArrayLike | None = None,
) -> DataFrame:
    """The cases by falling similarity, with each feature's contribution.

    The query is feature values by name, or the position of a case. Weights default to 1/n. In
    a dict, a Series or the frame `findings.weights` they go by name, and one not named is 0.
    """
    ranking = rank(require_case_base(cases), _query(cases, query), _weights(cases, weights))
    head: Sheet = {"case": cases.names, "id": cases.ids, "similarity": ranking.similarities}
    names = distinct((feature.name for feature in cases.features), head)
    return frame({**head, **dict(zip(names, ranking.contributions.T, strict=True))}).iloc[
        ranking.order
    ]


def _query(cases: CaseBase, query: Any) -> ArrayLike:
    if isinstance(query, Integral) and -len(cases) <= int(query) < len(cases):
        return np.asarray(cases.feature_values[int(query)])
    if not hasattr(query, "keys"):
        raise SettingError(
            f"query cannot be {query!r:.60}: give features by name, or one of the "
            f"{len(cases):,} cases' positions."
        )
    _check_names(cases, query.keys())
    return [_encoded(feature, query.get(feature.name)) for feature in cases.features]


def _weights(cases: CaseBase, weights: Any) -> Any:
    if hasattr(weights, "columns") and "weight" in weights:
        weights = (weights.set_index("feature") if "feature" in weights else weights)["weight"]
    if not hasattr(weights, "keys"):
        return weights
    if all(isinstance(key, Integral) for key in weights.keys()):  # noqa: SIM118
        # A column of `findings.weights` is numbered by feature, even after it has been sorted.
        return [weight for _, weight in sorted(weights.items())]
    _check_names(cases, weights.keys())
    return [weights.get(feature.name, 0.0) for feature in cases.features]


def _check_names(cases: CaseBase, names: Iterable[object]) -> None:
    if unknown := set(names) - {feature.name for feature in cases.features}:
        raise SettingError(f"The cases have no feature called {min(map(str, unknown))!r}.")


def _encoded(feature: Feature, value: Any) -> float:
    if value is None:
        return np.nan
    if feature.levels:
        return [*feature.levels, str(value)].index(str(value))
    try:
        return float(value)
    except (TypeError, ValueError):
        raise SettingError(f"{feature.name} cannot be {value!r:.60}: it is a number.") from None
