"""Turns a study into a plan, and so checks every run before any is played."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from qtviz.domination.arena import load_arena
from qtviz.domination.settings import MAPS
from qtviz.experiments.measures import MEASURES
from qtviz.experiments.plan import MAX_CELLS, MAX_SEEDS, Cell, Part, Plan, map_digest
from qtviz.experiments.recipe import MAX_SEED, Recipe, recipe_of, refinements
from qtviz.experiments.study import Design, Study, Values, blaming
from qtviz.runs.errors import SettingError


@dataclass(frozen=True)
class Scope:
    """How much of a study to run. Whatever is left out is as the study has it."""

    quick: bool = False
    seeds: int | None = None
    first_seed: int | None = None
    games: int | None = None
    parts: Sequence[str] = ()
    vary: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Further lines of the grid. With no values, those of the study's `options` are taken."""


def plan_of(study: Study, scope: Scope | None = None) -> Plan:
    scope, names = scope or Scope(), [design.name for design in study.designs]
    with blaming(study.path):
        if unknown := [name for name in scope.parts if name not in names]:
            raise SettingError(f"It has no part called {unknown[0]!r}; it has {names}.")
        if vague := [n for n, values in scope.vary.items() if not (values or n in study.options)]:
            raise SettingError(f"It offers no values for {vague[0]}: give some, as in alpha=0,1.")
        parts = []
        for design in study.designs:
            if design.name in (scope.parts or names):
                with blaming(design.name):
                    parts.append(_part(design, scope, study.path.parent))
        recipes = [cell.recipe.domination for part in parts for cell in part.cells]
        arenas = sorted({(each.map, each.locations) for each in recipes if each})
        for arena in arenas:
            load_arena(*arena)
        return Plan.of(
            name=study.path.stem,
            title=study.title,
            question=study.question,
            parts=parts,
            maps={name: map_digest(name) for name, _ in arenas},
        )


def _part(design: Design, scope: Scope, folder: Path) -> Part:
    sized = dict(design.quick) if scope.quick else {}
    count = sized.pop("seeds", None)
    if scope.games is not None and design.kind != "clusters":
        sized["games"] = scope.games
    varied = {name: values or design.options.get(name) for name, values in scope.vary.items()}
    grid = {**design.grid, **{name: values for name, values in varied.items() if values}}
    conditions = dict(_conditions(design))
    if (cells := len(conditions) * math.prod(map(len, grid.values()))) > MAX_CELLS:
        raise SettingError(f"Conditions × grid make {cells:,}, and the limit is {MAX_CELLS}.")
    measures = MEASURES[design.kind] if design.measures is None else design.measures
    listed = list(_cells(design, conditions, grid, sized, folder))
    if lost := [name for name in conditions if all(cell.condition != name for cell in listed)]:
        raise SettingError(f"{lost[0]} sets a setting of the grid to a value that the grid lacks.")
    return Part.of(
        name=design.name,
        seeds=_seeds(design, count if scope.seeds is None else scope.seeds, scope.first_seed),
        measures=list(dict.fromkeys(measures)),
        cells=listed,
    )


def _seeds(design: Design, count: object, first: int | None) -> list[int]:
    written = design.seeds
    if count is None:
        count = written if isinstance(written, int) else len(written)
    if type(count) is not int or not 1 <= count <= MAX_SEEDS:
        raise SettingError(f"seeds cannot be {count!r:.40}: there can be 1 to {MAX_SEEDS:,}.")
    if isinstance(written, list) and first is None and count <= len(written):
        seeds = written[:count]
    else:
        first = design.first_seed if first is None else first
        seeds = list(range(first, first + count))
    if not 0 <= min(seeds) <= max(seeds) <= MAX_SEED:
        raise SettingError(f"Seeds must lie between 0 and {MAX_SEED:,}.")
    return seeds


def _conditions(design: Design) -> Iterator[tuple[str, Values]]:
    """Those written, and then the `take_out` condition without each refinement in turn."""
    yield from design.conditions.items()
    if design.take_out is None:
        return
    whole = design.conditions.get(design.take_out)
    if whole is None or (design.settings | whole).get("preset") != "refined":
        raise SettingError('take_out must name a condition that has preset = "refined".')
    for name, published in refinements(design.kind).items():
        yield f"{design.take_out} but {name} {_spelled(name, published)}", whole | {name: published}


def _cells(
    design: Design,
    conditions: Mapping[str, Values],
    grid: Mapping[str, Sequence[Any]],
    sized: Values,
    folder: Path,
) -> Iterator[Cell]:
    """A condition that sets a setting of the grid itself is played at that value only."""

    def recipe(values: Values) -> Recipe:
        if isinstance(name := values.get("map"), str) and name not in MAPS:
            values = {**values, "map": str(folder.resolve() / name)}
        return recipe_of(design.kind, values)

    baseline = next(iter(conditions)) if design.baseline is None else design.baseline
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        for name, own in conditions.items():
            with blaming(name):
                cell = recipe(design.settings | own | sized | point)
                if own.keys() & point and recipe(design.settings | sized | point | own) != cell:
                    continue
            words = {key: _spelled(key, cell.value_of(key)) for key in point}
            against = baseline if name in design.conditions else design.take_out
            yield Cell.of(condition=name, point=words, recipe=cell, baseline=against)


def _spelled(name: str, value: object) -> str:
    if isinstance(value, tuple):
        return "+".join(value) or "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    return Path(str(value)).name if name == "map" else str(value)
