"""The plans of the grid worlds, and goals and holes that are moved by hand."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from qtviz.gym.schema import GymRun
from qtviz.runs.errors import SettingError
from qtviz.runs.record import InputKind

START, FREE, GOAL, HOLE, CLIFF = "SFGHC"
STANDS = "rgyb"
"""Taxi's red, green, yellow and blue stands, in the order of its states."""

Tile = tuple[int, int]
"""A row and a column."""


@dataclass(frozen=True)
class Plan:
    """A grid world in one context. Its states count row by row, and Taxi has 20 to a tile."""

    kind: Literal["lake", "cliff", "taxi"]
    rows: tuple[str, ...]
    """A letter for each tile."""
    walls: tuple[Tile, ...] = ()
    """The tiles that have a wall on their right."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        walls = tuple((int(row), int(column)) for row, column in data["walls"])
        return cls(data["kind"], tuple(data["rows"]), walls)

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "rows": list(self.rows), "walls": list(map(list, self.walls))}

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.rows[0])

    @property
    def states_per_tile(self) -> int:
        return 20 if self.kind == "taxi" else 1

    def tile_of(self, state: int) -> Tile:
        return divmod(state // self.states_per_tile, self.shape[1])

    def moved(self, source: int, target: int) -> Self:
        """With the goal, hole or piece of cliff on tile number `source` moved to a free tile."""
        letters, width = list("".join(self.rows)), self.shape[1]
        if letters[source] not in (GOAL, HOLE, CLIFF):
            raise SettingError("Only a goal, a hole or a piece of cliff can be moved.")
        if letters[target] != FREE:
            raise SettingError("It can only be moved to a free tile.")
        letters[source], letters[target] = FREE, letters[source]
        rows = ("".join(letters[first : first + width]) for first in range(0, self.size, width))
        return replace(self, rows=tuple(rows))


def first_plans(run: GymRun) -> list[Plan]:
    """Each context's plan before any move; none if the environment is no known grid world."""
    return [Plan.from_json(data) for data in run.about["plans"]]


def plans_at(run: GymRun, cursor: int) -> list[Plan]:
    """The plans on which step `cursor` is played: a move shows as soon as it is given."""
    plans, inputs = first_plans(run), run.record["inputs"].between(0, cursor + 1)
    for value in inputs["value"][inputs["kind"] == InputKind.MOVE_TILE].tolist():
        apply_move(plans, value)
    return plans


def can_move_tiles(run: GymRun) -> bool:
    """Only where qtviz plays from the transition table, and a goal is a tile."""
    return bool(run.about["exact"]) and run.about["plans"][0]["kind"] != "taxi"


def tile_move(run: GymRun, context: int, source: Tile, target: Tile) -> int:
    """The value of the `MOVE_TILE` input that makes this move, for the rest of the run."""
    require_movable(run)
    plans = first_plans(run)
    height, width = plans[0].shape
    if context not in range(len(plans)):
        raise SettingError(f"There is no context {context}.")
    for row, column in (source, target):
        if row not in range(height) or column not in range(width):
            raise SettingError(f"Row {row}, column {column} is outside the grid.")
    first, second = (row * width + column for row, column in (source, target))
    return int((context * plans[0].size + first) * plans[0].size + second)


def require_movable(run: GymRun) -> None:
    if not can_move_tiles(run):
        raise SettingError("Tiles can only be moved in Gymnasium's FrozenLake and CliffWalking.")


def apply_move(plans: list[Plan], value: int) -> int:
    """Change one of the plans as an input says, and return its context."""
    size = plans[0].size
    context, tiles = divmod(value, size * size)
    if context not in range(len(plans)):
        raise SettingError(f"There is no context {context}.")
    plans[context] = plans[context].moved(*divmod(tiles, size))
    return context
