"""A plan: a study spelled out, down to each run. A results folder keeps its plan as JSON."""

import hashlib
from collections.abc import Mapping
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from qtviz import __version__
from qtviz.chess.game import CHESS
from qtviz.domination.game import DOMINATION
from qtviz.domination.maps import read_map
from qtviz.experiments.measures import MEASURES, Kind
from qtviz.experiments.recipe import MAX_SEED, Recipe
from qtviz.runs.settings import Settings

MAX_PARTS = 20
MAX_CONDITIONS = 24
MAX_CELLS = 200
MAX_SEEDS = 1000
MAX_RUNS = 20_000

VERSION = f"qtviz {__version__} (chess {CHESS.version}, domination {DOMINATION.version})"


def map_digest(name: str) -> str:
    return hashlib.sha256("\n".join(read_map(name)).encode()).hexdigest()[:16]


class Cell(Settings):
    """One condition at one point of the grid."""

    condition: str
    point: dict[str, str]
    recipe: Recipe
    baseline: str
    """The condition that it is compared with."""

    @property
    def group(self) -> str:
        """Its point in words. Conditions are compared within a group."""
        return ", ".join(f"{name} {value}" for name, value in self.point.items())

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.condition, self.group)))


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
    def kind(self) -> Kind:
        return self.cells[0].recipe.kind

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
        """A heading for something of this part, which may have no name."""
        return ": ".join(filter(None, dict.fromkeys((self.name, subject))))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        known = MEASURES[self.kind]
        if unknown := [name for name in self.measures if name not in known]:
            raise ValueError(
                f"{self.kind} has no measure called {unknown[0]!r:.40}; it has {', '.join(known)}"
            )
        if any(cell.recipe.kind != self.kind for cell in self.cells):
            raise ValueError("Its conditions are of different kinds")
        if lacking := {cell.baseline for cell in self.cells} - set(self.conditions):
            raise ValueError(f"The baseline {min(lacking)!r:.40} is not one of the conditions")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("A seed is listed twice, so its runs would not be independent")
        if len({(cell.condition, cell.group) for cell in self.cells}) < len(self.cells):
            raise ValueError("The grid lists a value twice")
        return self


class Unit(NamedTuple):
    """One independent run: the unit of work and of statistics."""

    part: int
    cell: int
    seed: int


class Plan(Settings):
    name: str
    title: str
    question: str
    parts: Annotated[tuple[Part, ...], Field(min_length=1, max_length=MAX_PARTS)]
    maps: Mapping[str, str]
    """A digest of each map, so that an edited map makes another study."""
    version: str = VERSION

    @property
    def size(self) -> int:
        return sum(len(part.cells) * len(part.seeds) for part in self.parts)

    def units(self) -> list[Unit]:
        """Seed by seed within a part, so that its curves fill in together."""
        return [
            Unit(index, cell, seed)
            for index, part in enumerate(self.parts)
            for seed in part.seeds
            for cell in range(len(part.cells))
        ]

    def cell(self, unit: Unit) -> Cell:
        return self.parts[unit.part].cells[unit.cell]

    @property
    def digest(self) -> str:
        """The same for two plans that differ at most in their title and question."""
        work = self.model_dump_json(include={"parts", "maps", "version"})
        return hashlib.sha256(work.encode()).hexdigest()[:12]

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.size > MAX_RUNS:
            raise ValueError(f"It has {self.size:,} runs, and the limit is {MAX_RUNS:,}")
        if len({part.name for part in self.parts}) < len(self.parts):
            raise ValueError("Two parts have the same name")
        return self
