"""A case base: Q-tables, the features that index them, and where each came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qtviz.qcases.own_similarity import OwnSimilarity
from qtviz.qcases.tables import QTables
from qtviz.runs.table import Rows

UNKNOWN = -1

ORIGIN = np.dtype(
    [("run", "<i4"), ("game", "<i4"), ("decision", "<i4"), ("opponent", "<i4"), ("parent", "<i8")]
)
"""Where a case came from, for people and statistics; retrieval never sees it.

Cases with equal `run` learned from the same experience. `opponent` indexes the base's `opponents`,
and `parent` is the id of the case last retrieved before this one. Any field may be UNKNOWN.
"""


class Feature(NamedTuple):
    """Two values are `1 − |x − y| / scale` similar or, with a scale of 0, similar only if equal."""

    name: str
    category: str = ""
    scale: float = 0.0
    levels: tuple[str, ...] = ()
    """For a categorical feature, the names that its values 0, 1, … stand for."""


class StateAxis(NamedTuple):
    """One part of a state, such as its row, with the names of the values that it can take."""

    name: str
    levels: tuple[str, ...]

    def describe(self, position: int) -> str:
        return f"{self.name}{' =' * self.name[-1:].isdigit()} {self.levels[position]}"


@dataclass(frozen=True, eq=False)
class CaseBase:
    """An unchanging set of cases. Positions change from one base to the next; ids do not."""

    ids: NDArray[np.int64]
    """Ascending."""
    names: tuple[str, ...]
    tables: QTables
    states: tuple[str, ...]
    actions: tuple[str, ...]
    features: tuple[Feature, ...]
    feature_values: NDArray[np.float64]
    """Shape (cases, features); NaN where a case lacks a feature."""
    origins: Rows
    opponents: tuple[str, ...] = ()
    grid: tuple[int, ...] = ()
    """The axes that were flattened into states, if the tables had more than two."""
    axes: tuple[StateAxis, ...] = ()
    """Only if a user has named them. Each state's label then lists its values: `(2, 3, red)`."""
    own_similarity: OwnSimilarity | None = None
    """What a user's own function or matrix says of each pair of these tables."""
    opponent_name: str = "opponent"
    """What the game calls an opponent, such as "context"."""

    @classmethod
    def of(
        cls,
        tables: QTables,
        *,
        names: Sequence[str] | None = None,
        states: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
        features: Sequence[Feature] = (),
        feature_values: ArrayLike = (),
        grid: Sequence[int] = (),
    ) -> CaseBase:
        """Cases of unknown origin, numbered wherever no names are given."""
        count = len(tables)

        def labels(given: Sequence[str] | None, size: int) -> tuple[str, ...]:
            return tuple(map(str, range(size)) if given is None else given)

        return cls(
            ids=np.arange(count, dtype=np.int64),
            names=labels(names, count),
            tables=tables,
            states=labels(states, tables.shape[0]),
            actions=labels(actions, tables.shape[1]),
            features=tuple(features),
            feature_values=np.asarray(feature_values, np.float64).reshape(count, len(features)),
            origins=np.full(count, UNKNOWN, ORIGIN),
            grid=tuple(grid),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, indices: ArrayLike) -> CaseBase:
        """The cases at these ascending positions."""
        chosen = np.asarray(indices, np.int64)
        return replace(
            self,
            ids=self.ids[chosen],
            names=tuple(self.names[index] for index in chosen.tolist()),
            tables=self.tables.take(chosen),
            feature_values=self.feature_values[chosen],
            origins=self.origins[chosen],
            own_similarity=self.own_similarity and self.own_similarity.take(chosen),
        )
