"""A feature's effect: the share of the tables' variance that its groups explain, beyond luck.

This is ω², as in PERMANOVA, on tables whose rows are centred and scaled to length 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.checkpoints import RUN_FEATURE, Runs
from qtviz.qcases.contrasts import DRAWS, RUN, Contrasts, Floats, chance_levels, shrinkage_undone
from qtviz.qcases.groups import Grouping, by_features
from qtviz.qcases.vectors import TableVectors
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.words import counted

MOST_GROUPS = 64
"""A feature's rarer categories are taken together."""

_MOST_VALUES = 16_000_000
_NARROWEST_SKETCH = 256
_WIDEST = 16_384
_MOST_ADJUSTED_COLUMNS = 200
_LEAST_OWN_SHARE = 0.3
"""Features are collinear if the others leave less of one than this, beyond what luck takes."""
_NO_VARIANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Effects:
    """Each array has an entry per feature, as a share of the tables' variance."""

    effects: NDArray[np.float64]
    chance: NDArray[np.float64]
    """The effect that a feature must exceed to be a finding."""
    adjusted: bool
    """Whether each effect is what the feature adds to all the others."""
    runs: Runs

    @property
    def above_chance(self) -> NDArray[np.bool_]:
        return self.effects > self.chance

    @property
    def method(self) -> str:
        """How the effects and their chance levels were found, in two or three sentences."""
        runs, cases = self.runs.total, len(self.runs.codes)
        text = (
            "Each effect is adjusted for the other features."
            if self.adjusted
            else "Each feature is measured alone, so related features can share an effect."
        )
        if runs == cases:
            return f"{text} The {counted(cases, 'case')} count as independent runs."
        text += f" The cases count as checkpoints of {counted(runs, 'run')}"
        if source := self.runs.recognised_from:
            return f"{text}, judging by their {source}; a feature called “run” overrides that."
        return f"{text}."


def feature_effects(base: CaseBase, bins: int = 4, progress: Progress = silent) -> Effects:
    """Every feature's effect and chance level. The same base always gives the same result."""
    count, contrasts = len(base.features), Contrasts(base)
    effects, chance = np.zeros(count), np.zeros(count)
    designs = {
        feature: design
        for feature, grouping in enumerate(by_features(base, bins))
        if grouping.name.casefold() != RUN_FEATURE
        and (design := group_design(grouping, contrasts)).shape[1] > 0
    }
    if not designs:
        return Effects(effects, chance, False, contrasts.runs)
    tables = contrasts.of(_centred_tables(base, stage(progress, 0, 0.4)))
    squares = np.square(tables).sum(axis=1, dtype=np.float64)
    if squares.sum() <= _NO_VARIANCE * len(base):
        return Effects(effects, chance, False, contrasts.runs)
    mean = contrasts.of(np.full((len(base), 1), len(base) ** -0.5))
    added = _added_designs(list(designs.values()), contrasts)
    if added:
        model = np.hstack([mean, _orthonormal(np.hstack(list(designs.values())))])
        residuals = tables - _fitted(model, tables)
        noise = _mean_squares(np.square(residuals).sum(axis=1), model, contrasts.levels)
    explained, expected, totals = np.zeros((3, len(designs)))
    lucky = np.zeros((DRAWS, len(designs)))
    for index, design in enumerate(added or designs.values()):
        progress(0.4 + 0.6 * index / len(designs))
        explained[index] = np.square(design.T.astype(np.float32) @ tables).sum(dtype=np.float64)
        if added:
            # What the other features leave, and how much fitting them has shrunk it.
            left = residuals + _fitted(design, tables)
            leverage = np.square(model).sum(axis=1) - np.square(design).sum(axis=1)
        else:
            left, leverage, model = tables, np.square(mean[:, 0]), np.hstack([mean, design])
            unexplained = np.square(tables - _fitted(design, tables)).sum(axis=1)
            noise = _mean_squares(unexplained, model, contrasts.levels)
        expected[index] = np.square(design).sum(axis=1) @ noise
        totals[index] = squares.sum() + noise[0]
        parts = contrasts.block_products(design * shrinkage_undone(leverage), left)
        parts = parts.reshape(len(parts), -1)
        lucky[:, index] = (contrasts.multipliers @ (parts @ parts.T) * contrasts.multipliers).sum(1)
    tested = list(designs)
    effects[tested] = np.maximum((explained - expected) / totals, 0)
    chance[tested] = np.clip((chance_levels(explained, lucky) - expected) / totals, 0, 1)
    return Effects(effects, chance, bool(added), contrasts.runs)


def group_design(grouping: Grouping, contrasts: Contrasts) -> Floats:
    """An orthonormal basis of the differences between the groups, a row per observation.

    Cases that lack the feature take no part. Groups that are nearly all single cases, such as
    those of a name, explain anything, and get no column.
    """
    known = grouping.codes != UNKNOWN
    if len(grouping) < 2 or known.sum() - len(grouping) < max(1, known.sum() // 10):
        return np.zeros((len(known), 0))
    columns = (grouping.codes[:, None] == grouping.largest(MOST_GROUPS - 1)).astype(np.float64)
    columns[known] -= columns[known].mean(axis=0)
    return contrasts.of(_orthonormal(columns))


def _centred_tables(base: CaseBase, progress: Progress) -> Floats:
    """Each table with unit rows, minus the mean table."""
    vectors = TableVectors.of(base.tables.checked(), "centred", progress, unit_rows=True)
    states, widest = vectors.used_states, _MOST_VALUES // len(base)
    widest = min(max(widest, _NARROWEST_SKETCH), _WIDEST)
    if len(states) * vectors.actions > widest:
        points = vectors.sketch(widest)
    else:
        points = vectors.dense(states).reshape(len(base), -1)
    points -= points.mean(axis=0, dtype=np.float64)
    return points


def _orthonormal(columns: Floats) -> Floats:
    squares, axes = np.linalg.eigh(columns.T @ columns)
    kept = squares > 1e-8
    return np.asarray(columns @ (axes[:, kept] / np.sqrt(squares[kept])))


def _fitted(basis: Floats, tables: Floats) -> Floats:
    basis = basis.astype(tables.dtype)
    return basis @ (basis.T @ tables)


def _mean_squares(squares: Floats, model: Floats, levels: NDArray[np.int64]) -> Floats:
    """For each observation, the residual variance of all those at its level, as in nested ANOVA."""
    freedom = np.bincount(levels, 1 - np.square(model).sum(axis=1))
    return (np.bincount(levels, squares) / np.maximum(freedom, 1))[levels]


def _added_designs(designs: Sequence[Floats], contrasts: Contrasts) -> list[Floats]:
    """What each design adds to all the others; none if runs are too few or features collinear."""
    every = np.hstack(designs)
    rows, columns = every.shape
    between_runs = np.square(every[contrasts.levels == RUN]).sum()
    enough = min(contrasts.runs.total / (between_runs + 1), rows / (columns + 1)) >= 2
    if len(designs) < 2 or columns > _MOST_ADJUSTED_COLUMNS or not enough:
        return []
    # In the coordinates of a basis of all the designs, which are few.
    basis = _orthonormal(every)
    own = [basis.T @ design for design in designs]
    added = []
    for index, design in enumerate(own):
        left = design - _fitted(_orthonormal(np.hstack(own[:index] + own[index + 1 :])), design)
        if np.square(left).sum() < _LEAST_OWN_SHARE * design.shape[1] * (1 - columns / rows):
            return []
        added.append(basis @ _orthonormal(left))
    return added
