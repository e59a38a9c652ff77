"""The record: everything that happened in a run, as named tables."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from qtviz.runs.rows import StepRow, UInt8, dtype_of
from qtviz.runs.table import ChunkedTable, Rows

PROLOGUE = -1
"""The step of rows that were there before play began, such as starting cases."""

STEP = ("step", "<i4")
"""The first field of every table."""


class EventRow(StepRow):
    """A moment worth jumping to. `kind` indexes the game's `events`."""

    kind: UInt8


EVENT = dtype_of(EventRow)

INPUT = np.dtype([STEP, ("kind", "u1"), ("value", "<i8")])

Batch = Mapping[str, Rows]
"""New rows, by table name."""


class InputKind(IntEnum):
    """The inputs that a simulation can be given before a step."""

    PLAY = 0
    """Play this action or move instead of choosing one: a person, an engine or a forced move."""
    OPPONENT_PLAY = 1
    """The same for the other team, in a game where both act at once."""
    REMOVE_CASE = 2
    MOVE_TILE = 3
    """Move a goal or a hole of a grid world."""
    RESIGN = 4
    OFFER_DRAW = 5
    """The value is 1 if the offer was accepted."""


@dataclass(frozen=True, eq=False)
class Record:
    """An unchanging snapshot of a run's tables.

    Every record has `steps` (row i is step i), `games` (a row per finished game, at its last
    step), `events` and `inputs`. A cursor c stands for the moment when c steps have been played.
    """

    tables: Mapping[str, ChunkedTable]

    @classmethod
    def empty(cls, **dtypes: np.dtype[Any]) -> Record:
        """A record with the given tables, which need not include the ones that all records have."""
        bare = np.dtype([STEP])
        dtypes = {"steps": bare, "games": bare, "events": EVENT, "inputs": INPUT, **dtypes}
        return cls({name: ChunkedTable.empty(dtype) for name, dtype in dtypes.items()})

    def __getitem__(self, name: str) -> ChunkedTable:
        return self.tables[name]

    @property
    def steps(self) -> int:
        return len(self.tables["steps"])

    def extended(self, batch: Batch) -> Record:
        grown = {name: self.tables[name].extended(rows) for name, rows in batch.items()}
        return Record({**self.tables, **grown})

    def replaced(self, **tables: ChunkedTable) -> Record:
        return Record({**self.tables, **tables})

    def until(self, cursor: int) -> Record:
        """The record as it was when `cursor` steps had been played."""
        return Record({name: table.until(cursor) for name, table in self.tables.items()})

    def game_at(self, cursor: int) -> int:
        """The game, counted from 0, of the last step played before `cursor`."""
        return self["games"].count_before(cursor - 1)

    def game_span(self, game: int) -> range:
        """A game's steps; those so far, if it is not over."""
        games = self["games"]
        first = int(games.row(game - 1)["step"]) + 1 if game else 0
        return range(first, int(games.row(game)["step"]) + 1 if game < len(games) else self.steps)

    def next_event(
        self, cursor: int, kinds: Collection[int], stop: int | None = None
    ) -> int | None:
        """The first cursor after `cursor`, up to `stop`, that shows an event of these kinds."""
        events = self["events"]
        end = None if stop is None else events.count_before(stop)
        for piece in events.pieces(events.count_before(cursor), end):
            if len(steps := piece["step"][np.isin(piece["kind"], list(kinds))]):
                return int(steps[0]) + 1
        return None

    def previous_event(
        self, cursor: int, kinds: Collection[int], within: int | None = None
    ) -> int | None:
        """The last cursor before `cursor`, by `within` steps at most, that shows such an event."""
        events = self["events"]
        first = events.count_before(cursor - 1 - within) if within else 0
        for stop in range(events.count_before(cursor - 1), first, -events.capacity):
            piece = events.read(max(first, stop - events.capacity), stop)
            if len(steps := piece["step"][np.isin(piece["kind"], list(kinds))]):
                return int(steps[-1]) + 1
        return None
