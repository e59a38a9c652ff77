"""What a .qtviz file holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, JsonValue, NonNegativeInt

from qtviz.qcases.naming import Naming
from qtviz.qcases.testbed import Environment
from qtviz.runs.run import Run


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


Share = Annotated[float, Field(ge=0, le=1)]
Interval = tuple[FiniteFloat, FiniteFloat]


class Tile(_Frozen):
    """A place in a layout. It is measured in shares of the workspace, so it suits any window."""

    panel: str
    box: tuple[Share, Share, Share, Share]
    """Its left, top, right and bottom edges."""
    behind: tuple[str, ...] = ()
    """The panels in its other tabs."""


class Pointer(_Frozen):
    """The part of a panel that a caption means. With only a panel, it is the whole picture."""

    panel: str
    view: str = ""
    """The accessible name of one of the panel's plots or controls; by default, its picture."""
    part: str = ""
    """A part that the view names, such as "location 2" or "e4", or a phrase of its text."""
    row: str = ""
    column: str = ""
    """Labels on a plot's axes. A table's row is named by its first cell."""
    x: Interval | None = None
    y: Interval | None = None
    """Data coordinates of a plot."""
    label: str = ""


class Question(_Frozen):
    """A prediction that the student makes before the answer is shown."""

    text: str
    choices: tuple[str, ...]
    correct: NonNegativeInt | None = None
    """The position of the right choice, if there is one."""
    answer: str = ""


class Bookmark(_Frozen):
    """A moment as it was shown, with a note. In a lesson it is a stop, and the note its caption."""

    source: str
    """The id of a run or of a PGN file."""
    cursor: NonNegativeInt
    note: str = ""
    """Plain text, in which **two stars** on each side make a term bold."""
    game: NonNegativeInt = 0
    """Which game of a PGN file."""
    workspace: str = ""
    panels: tuple[str, ...] = ()
    """The panels in view; none means the usual ones."""
    layout: tuple[Tile, ...] = ()
    """Where they lie. Without it, the first is on the left and the others are beside it."""
    options: Mapping[str, JsonValue] = {}
    """How the panels are set, by names such as "heatmap.mode" and "analysis.clusters"."""
    cases: tuple[NonNegativeInt, ...] = ()
    state: NonNegativeInt | None = None
    feature: NonNegativeInt | None = None
    """What was selected."""
    heading: str = ""
    details: str = ""
    pointers: tuple[Pointer, ...] = ()
    question: Question | None = None
    task: str = ""
    """Something for the student to try."""
    action: str = ""
    """The menu entry that starts the task, which the lesson offers as a button."""
    play_from: NonNegativeInt | None = None
    """An earlier cursor, from which the run plays up to this one."""


class CaseNote(_Frozen):
    """A user's name, note or deletion of a case. The case itself never changes."""

    name: str = ""
    note: str = ""
    deleted: bool = False


class Notes(_Frozen):
    lesson: str = ""
    """A title makes the file a lesson, whose stops are its bookmarks in order."""
    next_lesson: str = ""
    """The name of the lesson file, in the same folder, that follows this one."""
    bookmarks: tuple[Bookmark, ...] = ()
    typical: Mapping[str, str] = {}
    """By run id: the answer to "How typical is this?"."""
    cases: Mapping[str, Mapping[int, CaseNote]] = {}
    """By run id, then by case id."""
    namings: Mapping[str, Naming] = {}
    """By run id: the names given to its tables' axes and actions."""
    environments: Mapping[str, Environment] = {}
    """By run id: where its imported tables play."""
    games: Mapping[str, Mapping[NonNegativeInt, str]] = {}
    """By the id of a PGN file or a chess run, then by game: its movetext as the user edited it."""
    tags: Mapping[str, Mapping[NonNegativeInt, Mapping[str, str]]] = {}
    """For some of those games of PGN files: the tags that the user changed. "" removes one."""


_NOTES_BY_SOURCE = ("typical", "cases", "namings", "environments", "games", "tags")


@dataclass(frozen=True, eq=False)
class PgnText:
    """An imported file of games, kept as it was written."""

    name: str
    text: str
    id: str = field(default_factory=lambda: uuid4().hex)

    @cached_property
    def size(self) -> int:
        """In bytes of UTF-8."""
        return len(self.text.encode())


@dataclass(frozen=True, eq=False)
class Contents:
    """An unchanging snapshot, so it can be saved while play goes on, or kept for Undo."""

    runs: Mapping[str, Run[Any]] = field(default_factory=dict)
    """By id, oldest first."""
    pgns: Mapping[str, PgnText] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)
    analyses: Mapping[str, Any] = field(default_factory=dict)
    """Finished analyses as JSON data, by a key of their inputs. They only save time."""

    def with_run(self, run: Run[Any]) -> Contents:
        return replace(self, runs={**self.runs, run.id: run})

    def with_pgn(self, pgn: PgnText) -> Contents:
        return replace(self, pgns={**self.pgns, pgn.id: pgn})

    def with_notes(self, **values: Any) -> Contents:
        return replace(self, notes=self.notes.model_copy(update=values))

    def with_game(self, source: str, game: int, movetext: str) -> Contents:
        edited = {**self.notes.games.get(source, {}), game: movetext}
        return self.with_notes(games={**self.notes.games, source: edited})

    def with_tags(self, source: str, game: int, tags: Mapping[str, str]) -> Contents:
        games = self.notes.tags.get(source, {})
        edited = {**games, game: {**games.get(game, {}), **tags}}
        return self.with_notes(tags={**self.notes.tags, source: edited})

    def joined(self, other: Contents) -> Contents:
        """With all that `other` holds, under new ids: both may come from one file."""
        ids = {id_: uuid4().hex for id_ in [*other.runs, *other.pgns]}
        both = self
        for run in other.runs.values():
            fork = run.fork and run.fork._replace(parent=ids.get(run.fork.parent, run.fork.parent))
            both = both.with_run(replace(run, id=ids[run.id], fork=fork))
        for pgn in other.pgns.values():
            both = both.with_pgn(replace(pgn, id=ids[pgn.id]))
        marks = [
            mark.model_copy(update={"source": ids[mark.source]})
            for mark in other.notes.bookmarks
            if mark.source in ids
        ]
        by_source = {
            name: getattr(self.notes, name)
            | {ids[id_]: each for id_, each in getattr(other.notes, name).items() if id_ in ids}
            for name in _NOTES_BY_SOURCE
        }
        return both.with_notes(bookmarks=(*self.notes.bookmarks, *marks), **by_source)

    def without(self, source: str) -> Contents:
        """Without a run or a PGN file, and what was noted about it."""
        return replace(
            self,
            runs={id_: run for id_, run in self.runs.items() if id_ != source},
            pgns={id_: pgn for id_, pgn in self.pgns.items() if id_ != source},
        ).with_notes(
            bookmarks=tuple(mark for mark in self.notes.bookmarks if mark.source != source),
            **{
                name: {id_: e for id_, e in getattr(self.notes, name).items() if id_ != source}
                for name in _NOTES_BY_SOURCE
            },
        )
