"""Joins case bases into one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase, Feature
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError

MAX_MISSING_CELLS = 50_000_000


def merge_titled(bases: Sequence[tuple[str, CaseBase]]) -> CaseBase:
    """If two of the bases have a name in common, each case's name gets its base's title."""
    names = [name for _, base in bases for name in set(base.names)]
    if len(set(names)) < len(names):
        bases = [(t, replace(b, names=tuple(f"{t}: {n}" for n in b.names))) for t, b in bases]
    return reduce(merge_bases, (base for _, base in bases))


def merge_bases(first: CaseBase, second: CaseBase) -> CaseBase:
    """The first's cases, with their ids, and then the second's, with new ids and run numbers.

    States, actions, features, categories and opponents are matched by name; what one base lacks is
    missing in its cases. Visit counts are kept if both have them.
    """
    counted = [base.tables.visits is not None for base in (first, second)]
    states = _labels("states", first.states, second.states, any(counted))
    actions = _labels("actions", first.actions, second.actions, any(counted))
    if first.grid and second.grid and first.grid != second.grid:
        raise _refusal(f"their states form different grids, {first.grid} and {second.grid}")
    lacking = [len(states) * len(actions) - np.prod(base.tables.shape) for base in (first, second)]
    if len(first) * lacking[0] + len(second) * lacking[1] > MAX_MISSING_CELLS:
        raise _refusal(f"more than {MAX_MISSING_CELLS:,} cells would be missing")
    a, b = (_aligned(base, states, actions) for base in (first, second))
    tables = QTables(
        a.shape,
        np.concatenate([a.starts, b.starts[1:] + a.starts[-1]]),
        np.concatenate([a.cells, b.cells]),
        np.concatenate([a.values, b.values]),
        None if a.visits is None or b.visits is None else np.concatenate([a.visits, b.visits]),
    )
    features = _features(first.features, second.features)
    opponents = _union(first.opponents, second.opponents)
    origins, first_id = second.origins.copy(), first.ids.max(initial=-1) + 1
    origins["run"][origins["run"] > UNKNOWN] += first.origins["run"].max(initial=-1) + 1
    origins["parent"][origins["parent"] > UNKNOWN] += first_id
    origins["opponent"] = _recoded(origins["opponent"], second.opponents, opponents, UNKNOWN)
    return CaseBase(
        ids=np.concatenate([first.ids, second.ids + first_id]),
        names=first.names + second.names,
        tables=tables.checked(),
        states=states,
        actions=actions,
        features=features,
        feature_values=np.concatenate([_values(base, features) for base in (first, second)]),
        origins=np.concatenate([first.origins, origins]),
        opponents=opponents,
        opponent_name=(first if first.opponents else second).opponent_name,
        grid=next((b.grid for b in (first, second) if b.grid and b.states == states), ()),
        axes=next((b.axes for b in (first, second) if b.axes and b.states == states), ()),
    )


def _refusal(cause: str) -> SettingError:
    return SettingError(f"The two case bases cannot be merged: {cause}.")


def _union(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    known = set(first)
    return (*first, *(name for name in dict.fromkeys(second) if name not in known))


def _places(names: Sequence[str], among: Sequence[str]) -> NDArray[np.int64]:
    if names == among:
        return np.arange(len(names))
    place = {name: index for index, name in enumerate(among)}
    return np.array([place[name] for name in names], np.int64)


def _recoded(
    codes: NDArray[np.float64], names: Sequence[str], among: Sequence[str], unknown: float
) -> NDArray[np.float64]:
    named = (codes >= 0) & (codes < len(names))
    places = np.append(_places(names, among), unknown)
    return places[np.where(named, codes, -1).astype(np.int64)]


def _labels(
    kind: str, first: tuple[str, ...], second: tuple[str, ...], counted: bool
) -> tuple[str, ...]:
    if first == second:
        return first
    if any(len(set(labels)) < len(labels) for labels in (first, second)):
        raise _refusal(f"their {kind} differ, and some of them share a label")
    if set(first).isdisjoint(second):
        raise _refusal(f"they have no {kind} in common ({first[0]!r}… against {second[0]!r}…)")
    # Positions are no names, and a learner's table of another size is of another game.
    numbered = all(labels == tuple(map(str, range(len(labels)))) for labels in (first, second))
    if set(first) != set(second) and (numbered or counted):
        raise _refusal(f"their {kind} differ ({len(first):,} against {len(second):,})")
    return _union(first, second)


def _aligned(base: CaseBase, states: tuple[str, ...], actions: tuple[str, ...]) -> QTables:
    """The base's tables with these labels. Their cells may be out of order."""
    tables, shape = base.tables.checked(), (len(states), len(actions))
    if (base.states, base.actions) == (states, actions):
        return tables
    places = _places(base.states, states)[:, None] * len(actions) + _places(base.actions, actions)
    lacking = np.setdiff1d(np.arange(shape[0] * shape[1]), places, assume_unique=True)
    before = np.repeat(tables.starts[1:], len(lacking))
    cells = np.insert(places.ravel()[tables.cells], before, np.tile(lacking, len(tables)))
    starts = tables.starts + len(lacking) * np.arange(len(tables) + 1)
    values = np.insert(tables.values, before, np.nan)
    return QTables(shape, starts, cells.astype(np.int32), values, tables.visits)


def _features(first: Sequence[Feature], second: Sequence[Feature]) -> tuple[Feature, ...]:
    if any(len({feature.name for feature in each}) < len(each) for each in (first, second)):
        raise _refusal("two features of one base have the same name")
    merged = {feature.name: feature for feature in first}
    for feature in second:
        known = merged.setdefault(feature.name, feature)
        if bool(known.levels) != bool(feature.levels):
            raise _refusal(f"the feature {feature.name!r} is a category in only one of them")
        levels = _union(known.levels, feature.levels)
        merged[feature.name] = known._replace(scale=max(known.scale, feature.scale), levels=levels)
    return tuple(merged.values())


def _values(base: CaseBase, features: Sequence[Feature]) -> NDArray[np.float64]:
    values = np.full((len(base), len(features)), np.nan)
    places = _places([own.name for own in base.features], [feature.name for feature in features])
    for own, column, place in zip(base.features, base.feature_values.T, places, strict=True):
        levels = features[place].levels
        values[:, place] = _recoded(column, own.levels, levels, np.nan) if levels else column
    return values
