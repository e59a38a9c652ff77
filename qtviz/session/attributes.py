"""What is known of each case besides its table: the columns of lists and the colours of strips."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.files.tables.labels import natural_key
from qtviz.qcases.ancestry import Ancestry
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.runs.formatting import number

_COMPARISONS: dict[str, np.ufunc] = {
    ">=": np.greater_equal,
    "<=": np.less_equal,
    ">": np.greater,
    "<": np.less,
    "=": np.equal,
}


class Attribute(NamedTuple):
    name: str
    values: NDArray[np.float64]
    """One for each case; NaN where it is unknown."""
    levels: Sequence[str] = ()
    """For a category, the names that the values stand for."""

    @classmethod
    def of_texts(cls, name: str, texts: Sequence[str]) -> "Attribute":
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        return cls(name, np.array([codes[text] for text in texts], float), tuple(codes))

    def format(self, value: float) -> str:
        if np.isnan(value):
            return ""
        if 0 <= value < len(self.levels):
            return self.levels[int(value)]
        return number(value, 12 if value == round(value) else 4)

    def text(self, case: int) -> str:
        return self.format(self.values[case])

    def order(self, *, descending: bool) -> NDArray[np.int64]:
        """The cases by value or by name, ties in their own order, and unknown values last."""
        keys = self.values
        if self.levels:
            names = sorted(range(len(self.levels)), key=lambda code: natural_key(self.levels[code]))
            named = (keys >= 0) & (keys < len(names))
            keys = np.where(named, np.argsort(names)[np.where(named, keys, 0).astype(int)], np.nan)
        return np.argsort(-keys if descending else keys, kind="stable")


def attributes(base: CaseBase, ancestry: Ancestry) -> list[Attribute]:
    """The origins that are known, the ids and the features. Games are counted from 1."""
    found = []

    def add_origin(name: str, first: int = 0, levels: Sequence[str] = ()) -> None:
        title = base.opponent_name if name == "opponent" else name
        if (known := base.origins[name] != UNKNOWN).any():
            values = np.where(known, base.origins[name] + first, np.nan)
            found.append(Attribute(title.capitalize(), values, levels))

    add_origin("opponent", levels=base.opponents)
    add_origin("game", first=1)
    if (base.origins["run"] != base.origins["run"][:1]).any():
        add_origin("run")
    add_origin("parent")
    if ancestry.generations.any():
        found.append(Attribute("Generation", ancestry.generations.astype(float)))
    columns = zip(base.features, base.feature_values.T, strict=True)
    return [
        *found,
        *(Attribute(feature.name, values, feature.levels) for feature, values in columns),
        Attribute("Id", base.ids.astype(float)),
    ]


def matching(columns: Sequence[Attribute], query: str) -> NDArray[np.bool_]:
    """The cases that meet each comma-separated part of a query.

    A part is a comparison, such as `game > 3`, or words that a name or a category contains.
    """
    kept = np.ones(len(columns[0].values), bool)
    named = {column.name.casefold(): column for column in reversed(columns)}
    for part in filter(None, map(str.strip, query.casefold().split(","))):
        found = _compared(named, part)
        kept &= np.any([_containing(c, part) for c in columns], axis=0) if found is None else found
    return kept


def _containing(column: Attribute, words: str) -> NDArray[np.bool_]:
    codes = [code for code, name in enumerate(column.levels) if words in name.casefold()]
    return np.isin(column.values, codes)


def _compared(named: Mapping[str, Attribute], part: str) -> NDArray[np.bool_] | None:
    for sign, compare in _COMPARISONS.items():
        name, found, value = map(str.strip, part.partition(sign))
        if found and (column := named.get(name)):
            if column.levels:
                codes = [c for c, level in enumerate(column.levels) if level.casefold() == value]
                return np.isin(column.values, codes) if sign == "=" else None
            with suppress(ValueError):
                return np.asarray(compare(column.values, float(value.replace("−", "-"))))
    return None
