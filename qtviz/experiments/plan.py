"""A plan: a study with every setting and seed resolved. A results folder keeps its plan as JSON."""

import hashlib
import json
from collections.abc import Collection, Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import ConfigDict, Field, field_serializer, field_validator, model_validator

from qtviz.experiments.kinds import current_version, spec_class, version_entries
from qtviz.runs.settings import Settings
from qtviz.runs.study import MAX_SEED, RunSpec

MAX_PARTS = 20
MAX_CONDITIONS = 24
MAX_CELLS = 200
MAX_SEEDS = 1000
MAX_RUNS = 20_000


class Cell(Settings):
    """One condition at one point of the grid."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    condition: str
    point: dict[str, str]
    spec: RunSpec = Field(alias="recipe")
    baseline: str
    """The condition that it is compared with."""

    @property
    def group(self) -> str:
        """Its point in words. Conditions are compared within a group."""
        return ", ".join(f"{name} {value}" for name, value in self.point.items())

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.condition, self.group)))

    @field_serializer("spec")
    def _stored(self, spec: RunSpec) -> dict[str, Any]:
        return {**spec.PADDING, **spec.model_dump(mode="json")}

    @field_validator("spec", mode="before")
    @classmethod
    def _of_its_kind(cls, spec: Any) -> Any:
        return spec_class(spec.get("kind")).model_validate(spec) if isinstance(spec, dict) else spec


class Part(Settings):
    """Cells of one kind that share their seeds."""

    name: str
    seeds: Annotated[
        tuple[Annotated[int, Field(ge=0, le=MAX_SEED)], ...],
        Field(min_length=1, max_length=MAX_SEEDS),
    ]
    measures: Annotated[tuple[str, ...], Field(min_length=1)]
    cells: Annotated[tuple[Cell, ...], Field(min_length=1, max_length=MAX_CELLS)]

    @property
    def kind(self) -> str:
        return self.cells[0].spec.kind

    @property
    def spec_class(self) -> type[RunSpec]:
        return type(self.cells[0].spec)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(cell.condition for cell in self.cells))

    @property
    def groups(self) -> dict[str, list[int]]:
        """The cells at each point of the grid."""
        groups: dict[str, list[int]] = {}
        for index, cell in enumerate(self.cells):
            groups.setdefault(cell.group, []).append(index)
        return groups

    @property
    def varied(self) -> str:
        """The settings of its grid, in words."""
        return " and ".join(self.cells[0].point)

    def titled(self, subject: str) -> str:
        """The subject, after the name of the part if it has one."""
        return ": ".join(filter(None, dict.fromkeys((self.name, subject))))

    @model_validator(mode="after")
    def _check_cells(self) -> Self:
        known = self.spec_class.MEASURES
        if unknown := [name for name in self.measures if name not in known]:
            raise ValueError(
                f"{self.kind} has no measure called {unknown[0]!r:.40}; it has {', '.join(known)}"
            )
        if any(cell.spec.kind != self.kind for cell in self.cells):
            raise ValueError("Its conditions are of different kinds")
        if lacking := {cell.baseline for cell in self.cells} - set(self.conditions):
            raise ValueError(f"The baseline {min(lacking)!r:.40} is not one of the conditions")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("A seed is listed twice, so its runs would not be independent")
        if len({(cell.condition, cell.group) for cell in self.cells}) < len(self.cells):
            raise ValueError("The grid lists a value twice")
        return self


class RunKey(NamedTuple):
    """Identifies one independent run, the unit of work and of statistics."""

    part: int
    cell: int
    seed: int


class Figure(NamedTuple):
    """The curves of one group or, with no group, every cell's mean on a measure."""

    stem: str
    part: int
    name: str
    group: str | None


class Plan(Settings):
    name: str
    title: str
    question: str
    parts: Annotated[tuple[Part, ...], Field(min_length=1, max_length=MAX_PARTS)]
    maps: Mapping[str, str]
    """A digest of each file that the runs read, so that editing one makes another study."""
    version: str = Field(default_factory=current_version)

    @property
    def size(self) -> int:
        return sum(len(part.cells) * len(part.seeds) for part in self.parts)

    def run_keys(self) -> list[RunKey]:
        """Seed by seed within a part, so that its curves fill in together."""
        return [
            RunKey(index, cell, seed)
            for index, part in enumerate(self.parts)
            for seed in part.seeds
            for cell in range(len(part.cells))
        ]

    def cell(self, key: RunKey) -> Cell:
        return self.parts[key.part].cells[key.cell]

    def figures(self, index: int) -> list[Figure]:
        """Those of one part: its first measure, and each curve at each point of its grid."""
        part, stem = self.parts[index], f"part{index + 1}"
        return [
            Figure(f"{stem}-{part.measures[0]}-means", index, part.measures[0], None),
            *(
                Figure(f"{stem}-{name}-group{number}", index, name, group)
                for name in part.spec_class.CURVES
                for number, group in enumerate(part.groups, 1)
            ),
        ]

    def obstacle(self, finished: Collection[RunKey]) -> str:
        """Why the other runs cannot be played to join these; empty if they can."""
        missing = {key[:2]: self.cell(key).spec for key in self.run_keys() if key not in finished}
        if reason := next(filter(None, (spec.outdated for spec in missing.values())), ""):
            return (
                f"This study cannot be resumed. {reason} since it was begun, so new runs would "
                "not be comparable with the finished ones. Run it again from the start."
            )
        return ""

    @property
    def digest(self) -> str:
        """The same for two plans of the same runs, whatever their title and question."""
        parts = []
        for part in self.parts:
            specs = [(c.spec.kind, dict(sorted(c.spec.identity().items()))) for c in part.cells]
            parts.append((part.model_dump(exclude={"cells": {"__all__": {"spec"}}}), specs))
        version = version_entries(self.version, [part.cells[0].spec for part in self.parts])
        work = json.dumps([parts, dict(self.maps), version])
        return hashlib.sha256(work.encode()).hexdigest()[:12]

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.size > MAX_RUNS:
            raise ValueError(f"It has {self.size:,} runs, and the limit is {MAX_RUNS:,}")
        if len({part.name for part in self.parts}) < len(self.parts):
            raise ValueError("Two parts have the same name")
        return self
