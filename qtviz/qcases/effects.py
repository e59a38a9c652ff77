"""A feature's effect: the share of the tables' variance that its groups explain, beyond chance.

This is ω², as in PERMANOVA, on tables whose rows are centred and scaled to length 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase, Feature
from qtviz.qcases.checkpoints import RUN_FEATURE, Runs, find_runs
from qtviz.qcases.clock import time_features
from qtviz.qcases.contrasts import DRAWS, RUN, Contrasts, Floats, chance_levels, hc2_factors
from qtviz.qcases.gains import Weights
from qtviz.qcases.groups import Grouping, by_features
from qtviz.qcases.vectors import TableVectors
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, silent, stage

MAX_GROUPS = 64
"""A feature's rarer categories are taken together."""

_MAX_NAMED = 3
_MAX_VALUES = 16_000_000
_SKETCH_WIDTH = 1024
_NARROWEST, _WIDEST = 256, 16_384
_MAX_ADJUSTED_COLUMNS = 200
_LEAST_OWN_SHARE = 0.3
"""Features are collinear if the others leave less of one than this, beyond what chance removes."""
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
    def weights(self) -> Weights:
        """Equal unless some effect beats chance: weights from noise would spoil retrieval."""
        return Weights.of(self.effects * self.above_chance.any(), "no effect beats chance")

    @property
    def strongest(self) -> int | None:
        """The feature with the largest effect of those that beat chance, if any does."""
        found = np.flatnonzero(self.above_chance)
        return int(found[self.effects[found].argmax()]) if len(found) else None

    def summary(self, features: Sequence[Feature]) -> str:
        """Which features matter, in a few words."""
        found = np.flatnonzero(self.above_chance)
        names = [features[each].name for each in found[np.argsort(-self.effects[found])]]
        if not names:
            return "No feature's effect beats chance"
        if len(names) > _MAX_NAMED:
            return f"{len(names):,} of {len(features):,} features beat chance"
        return f"The tables vary with {', '.join(names)}"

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
    runs, (effects, chance) = find_runs(base), np.zeros((2, len(base.features)))
    groupings = by_features(base, bins)
    tested = [
        feature
        for feature, grouping in enumerate(groupings)
        if grouping.name.casefold() != RUN_FEATURE and has_replicates(grouping)
    ]
    progress(0.0)
    if not tested:
        return Effects(effects, chance, False, runs)
    tables = centred_tables(base, stage(progress, 0, 0.4))
    if np.square(tables).sum() <= _NO_VARIANCE * len(base):
        return Effects(effects, chance, False, runs)
    times = time_features(base, runs.codes)
    timed = [feature for feature in tested if groupings[feature].name in times]
    if timed:
        # Time's effect is the drift itself, so it need only beat checkpoints that do not drift.
        singly = Contrasts.independent(len(base))
        designs = [group_design(groupings[feature]) for feature in timed]
        effects[timed], chance[timed] = _measure(tables, designs, singly, (), silent)
    others, adjusted = [feature for feature in tested if feature not in timed], False
    if others:
        contrasts = Contrasts.of_cases(base, runs, tables)
        designs = [contrasts.observations(group_design(groupings[feature])) for feature in others]
        added = _added_designs(designs, contrasts)
        adjusted, tables = bool(added), contrasts.observations(tables)
        effects[others], chance[others] = _measure(
            tables, designs, contrasts, added, stage(progress, 0.4, 1)
        )
    return Effects(effects, chance, adjusted, runs)


def _measure(
    tables: Floats,
    designs: Sequence[Floats],
    contrasts: Contrasts,
    added: Sequence[Floats],
    progress: Progress,
) -> tuple[Floats, Floats]:
    """The effects and chance levels of the designs or, if given, of what each adds to the rest."""
    mean = contrasts.observations(np.full((len(tables), 1), len(tables) ** -0.5))
    total = np.square(tables).sum(dtype=np.float64)
    left: Floats
    others: Floats

    def fit(design: Floats) -> tuple[Floats, Floats, Floats]:
        model, residuals = np.hstack([mean, design]), tables - _fitted(design, tables)
        return model, residuals, _mean_squares(residuals, model, contrasts.levels)

    if added:
        model, residuals, noise = fit(_orthonormal(np.hstack(designs)))
    explained, expected, totals = np.zeros((3, len(designs)))
    null_draws = np.zeros((DRAWS, len(designs)))
    for index, design in enumerate(added or designs):
        progress(index / len(designs))
        if added:
            others, left = model - _fitted(design, model), residuals + _fitted(design, tables)
        else:
            others, left, noise = mean, tables, fit(design)[2]
        explained[index] = np.square(design.T.astype(np.float32) @ tables).sum(dtype=np.float64)
        expected[index] = np.square(design).sum(axis=1) @ noise
        totals[index] = total + noise[-1]
        null_draws[:, index] = _null_squares(design, left, others, noise, contrasts)
    effects = np.maximum((explained - expected) / totals, 0)
    return effects, np.clip((chance_levels(explained, null_draws) - expected) / totals, 0, 1)


def _null_squares(
    design: Floats, residuals: Floats, fitted: Floats, noise: Floats, contrasts: Contrasts
) -> Floats:
    """What the design explains in each draw, of the residuals of a fit to the `fitted` columns."""

    def overlaps(columns: Floats) -> Floats:
        parts = contrasts.block_products(scaled, columns)
        parts = parts.reshape(len(parts), -1)
        return parts @ parts.T

    scaled = design * hc2_factors(np.square(fitted).sum(axis=1))
    # Fitting makes even independent residuals oppose each other, which would raise the levels.
    opposed = overlaps(fitted * np.sqrt(noise)[:, None])
    np.fill_diagonal(opposed, 0)
    signs = contrasts.multipliers
    return np.asarray((signs @ (overlaps(residuals) + opposed).astype(np.float32) * signs).sum(1))


def has_replicates(grouping: Grouping) -> bool:
    """Whether there are groups to compare. Single cases, as of a name, would explain anything."""
    cases = grouping.sizes.sum()
    return bool(len(grouping) > 1 and cases - len(grouping) >= max(1, cases // 10))


def group_design(grouping: Grouping) -> Floats:
    """An orthonormal basis of the differences between the groups, with a row per case.

    Cases that lack the feature take no part.
    """
    known = grouping.codes != UNKNOWN
    columns = (grouping.codes[:, None] == grouping.largest(MAX_GROUPS - 1)).astype(np.float64)
    columns[known] -= columns[known].mean(axis=0)
    return _orthonormal(columns)


def centred_tables(base: CaseBase, progress: Progress) -> Floats:
    """Each table with unit rows, minus the mean table."""
    vectors = TableVectors.of(base.tables.checked(), "centred", progress, unit_rows=True)
    states, widest = vectors.used_states, _MAX_VALUES // len(base)
    widest = min(max(widest, _NARROWEST), _WIDEST)
    if len(states) * vectors.actions > widest:
        points = vectors.sketch(min(widest, _SKETCH_WIDTH))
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


def _mean_squares(residuals: Floats, model: Floats, levels: NDArray[np.int64]) -> Floats:
    """For each observation, the residual variance of all those at its level, as in nested ANOVA."""
    squares = np.einsum("ij,ij->i", residuals, residuals)
    freedom = np.bincount(levels, 1 - np.square(model).sum(axis=1))
    return (np.bincount(levels, squares) / np.maximum(freedom, 1))[levels]


def _added_designs(designs: Sequence[Floats], contrasts: Contrasts) -> list[Floats]:
    """What each design adds to all the others; none if runs are too few or features collinear."""
    every = np.hstack(designs)
    rows, columns = every.shape
    between_runs = np.square(every[contrasts.levels == RUN]).sum()
    enough = min((contrasts.levels == RUN).sum() / (between_runs + 1), rows / (columns + 1)) >= 2
    if len(designs) < 2 or columns > _MAX_ADJUSTED_COLUMNS or not enough:
        return []
    # In the coordinates of a basis of all the designs, which are few.
    basis = _orthonormal(every)
    own = [basis.T @ design for design in designs]
    added: list[Floats] = []
    for index, design in enumerate(own):
        left = design - _fitted(_orthonormal(np.hstack(own[:index] + own[index + 1 :])), design)
        if np.square(left).sum() < _LEAST_OWN_SHARE * design.shape[1] * (1 - columns / rows):
            return []
        added.append(basis @ _orthonormal(left))
    return added
