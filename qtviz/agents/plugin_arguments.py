"""What users' similarities, rules and learners are given. docs/plugins.md describes each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

import numpy as np

from qtviz.runs.rows import Floats, Ints


class Features(np.ndarray[Any, np.dtype[np.float64]]):
    """A read-only array of feature values, which can also be indexed by name.

    Whatever is computed from it is a plain array or number.
    """

    _positions: Mapping[str, int]
    scales: Floats
    """The difference at which each feature stops being similar; with 0, any difference."""
    weights: Floats
    """The run's feature weights, which add up to 1."""

    @classmethod
    def of(
        cls, values: Floats, positions: Mapping[str, int], scales: Floats, weights: Floats
    ) -> Features:
        features = values.view(cls)
        features.scales, features.weights = scales.view(), weights.view()
        for array in (features, features.scales, features.weights):
            array.flags.writeable = False
        features._positions = positions
        return features

    def rows(self) -> Iterator[Features]:
        """Each case's features, of an array of shape (cases, features)."""
        return map(super().__getitem__, range(len(self)))

    def __array_finalize__(self, source: Any) -> None:
        self.__dict__.update(getattr(source, "__dict__", ()))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar or not plain.ndim else plain

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            key = self._positions[key]
        elif isinstance(key, list):
            key = [self._positions[one] if isinstance(one, str) else one for one in key]
        return np.asarray(self)[key]

    def __contains__(self, key: object) -> bool:
        return key in self._positions if isinstance(key, str) else key in self.values()

    def __reduce__(self) -> tuple[Any, ...]:
        return Features.of, (np.array(self), self._positions, self.scales, self.weights)

    def values(self) -> list[float]:
        return list(self.tolist())

    def keys(self) -> KeysView[str]:
        return self._positions.keys()

    def items(self) -> Iterator[tuple[str, float]]:
        return zip(self._positions, self.values(), strict=True)


@dataclass(frozen=True, eq=False)
class JudgedWindow:
    """The stretch of play that a rule is asked about."""

    step: int
    """Its last."""
    points: float
    par: float
    """The points to beat: the enemy's, or a scenario's par."""
    won: bool
    features: Features

    @property
    def lead(self) -> float:
        return self.points - self.par

    @property
    def lost(self) -> bool:
        return self.lead < 0


@dataclass(frozen=True, eq=False)
class Case:
    id: int
    similarity: float
    """To the window that is being judged."""
    features: Features = field(repr=False)
    _table: Callable[[int], Floats] = field(repr=False)

    @property
    def table(self) -> Floats:
        """A new copy of its Q-table, of shape (states, actions)."""
        return self._table(self.id)


@dataclass(frozen=True, eq=False)
class RankedCases(Sequence[Case]):
    """A case base, the most similar case first. Nothing is compared until a case is asked for."""

    ids: Ints
    """In no order, as are the next two."""
    values: Floats
    """Shape (cases, features)."""
    case_weights: Floats
    """They multiply the similarities in the ranking, and a case with 0 is left out."""
    named: Callable[[Floats], Features]
    compare: Callable[[], Floats]
    """Gives each case's similarity to the window."""
    table: Callable[[int], Floats]
    in_use: int | None
    """The id of the case that was last stored, revised or retrieved."""

    @cached_property
    def similarities(self) -> Floats:
        return self.compare()

    @cached_property
    def order(self) -> Ints:
        """Positions in `ids`, the best first; ties go to the lowest id."""
        order = np.lexsort((self.ids, -self.similarities * self.case_weights))
        return order[self.case_weights[order] > 0]

    @property
    def searched(self) -> bool:
        return "order" in vars(self)

    def __repr__(self) -> str:
        return f"<{len(self):,} cases, the most similar first>"

    def __len__(self) -> int:
        return int(np.count_nonzero(self.case_weights))

    @overload
    def __getitem__(self, index: int) -> Case: ...
    @overload
    def __getitem__(self, index: slice) -> list[Case]: ...
    def __getitem__(self, index: int | slice) -> Case | list[Case]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        at = self.order[index]
        features = self.named(self.values[at])
        return Case(int(self.ids[at]), float(self.similarities[at]), features, self.table)
