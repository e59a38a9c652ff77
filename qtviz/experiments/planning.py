"""Turns a study into a plan, and so checks every run before any is played."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from qtviz.experiments.kinds import spec_class
from qtviz.experiments.plan import MAX_CELLS, MAX_SEEDS, Cell, Part, Plan
from qtviz.experiments.study_file import Design, Study, Values, error_context
from qtviz.runs.errors import SettingError
from qtviz.runs.study import MAX_SEED, RunSpec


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
    with error_context(study.path):
        if unknown := [name for name in scope.parts if name not in names]:
            raise SettingError(f"It has no part called {unknown[0]!r}; it has {names}.")
        for name, values in scope.vary.items():
            if not (values or name in study.options):
                raise SettingError(f"It offers no values for {name}: give some, as in alpha=0,1.")
        parts = []
        for design in study.designs:
            if design.name in (scope.parts or names):
                with error_context(design.name):
                    parts.append(_part(design, scope, study.path.parent))
        specs = [cell.spec for part in parts for cell in part.cells]
        digests = {name: value for spec in specs for name, value in spec.file_digests().items()}
        return Plan.of(
            name=study.path.stem,
            title=study.title,
            question=study.question,
            parts=parts,
            maps=dict(sorted(digests.items())),
        )


def _part(design: Design, scope: Scope, folder: Path) -> Part:
    size_settings = dict(design.quick) if scope.quick else {}
    count = size_settings.pop("seeds", None)
    if scope.games is not None and spec_class(design.kind).X_COUNTS_GAMES:
        size_settings["games"] = scope.games
    varied = {name: values or design.options.get(name) for name, values in scope.vary.items()}
    grid = {**design.grid, **{name: values for name, values in varied.items() if values}}
    conditions = dict(_conditions(design))
    if (cells := len(conditions) * math.prod(map(len, grid.values()))) > MAX_CELLS:
        raise SettingError(f"Conditions × grid make {cells:,}, and the limit is {MAX_CELLS}.")
    measures = spec_class(design.kind).MEASURES if design.measures is None else design.measures
    listed = list(_cells(design, conditions, grid, size_settings, folder))
    for name in conditions:
        if all(cell.condition != name for cell in listed):
            raise SettingError(f"{name} sets a setting of the grid to a value that the grid lacks.")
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
    for name, published in spec_class(design.kind).refinements().items():
        yield f"{design.take_out} but {name} {_in_words(published)}", whole | {name: published}


def _cells(
    design: Design,
    conditions: Mapping[str, Values],
    grid: Mapping[str, Sequence[Any]],
    size_settings: Values,
    folder: Path,
) -> Iterator[Cell]:
    """A condition that sets a setting of the grid itself is played at that value only."""

    def spec(values: Values) -> RunSpec:
        if "seed" in values:
            raise SettingError("A study has seeds and first_seed, not a setting called seed.")
        return spec_class(design.kind).from_values(design.kind, values, folder)

    baseline = next(iter(conditions)) if design.baseline is None else design.baseline
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        for name, own in conditions.items():
            with error_context(name):
                resolved = spec(design.settings | own | size_settings | point)
                overlaps = own.keys() & point
                if overlaps and spec(design.settings | size_settings | point | own) != resolved:
                    continue
            words = {key: _in_words(resolved.value_of(key)) for key in point}
            against = baseline if name in design.conditions else design.take_out
            yield Cell.of(condition=name, point=words, spec=resolved, baseline=against)


def _in_words(value: object) -> str:
    if isinstance(value, tuple):
        return "+".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value)
