"""A run: settings and a record. Every view is a function of a run and a cursor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import uuid4

from qtviz.runs.errors import SettingError
from qtviz.runs.plugins import describe_plugins
from qtviz.runs.record import Record
from qtviz.runs.settings import Settings

S = TypeVar("S", bound=Settings)


class Change(NamedTuple):
    """New values for some live settings, in force from `step` on."""

    step: int
    values: Mapping[str, Any]


class Fork(NamedTuple):
    """Where a branch left its parent."""

    parent: str
    step: int


@dataclass(frozen=True, eq=False)
class Run(Generic[S]):
    """An unchanging snapshot. Snapshots of one run share an `id`, and a longer one only adds."""

    game: str
    version: int
    """The version of the simulator that played it."""
    name: str
    settings: S
    """As they were at the start."""
    record: Record
    about: Mapping[str, Any] = field(default_factory=dict)
    """JSON data that viewing needs besides the record, such as the map."""
    changes: tuple[Change, ...] = ()
    fork: Fork | None = None
    id: str = field(default_factory=lambda: uuid4().hex)
    plugins: Any = None
    """A user's own code that plays it. A file has only the names, in `about["plugins"]`."""

    @property
    def steps(self) -> int:
        return self.record.steps

    def require_code(self) -> None:
        """Raise `SettingError` if the run has plug-ins, but not their code, and so cannot go on."""
        if self.about.get("plugins") and not self.plugins:
            raise SettingError(
                f"{self.name} was played with {describe_plugins(self.about['plugins'])}, and a "
                "file holds no code. To play on, pass the same plug-ins to Match.fork in Python."
            )

    def settings_at(self, step: int) -> S:
        """The settings under which `step` was, or will be, played."""
        values = {
            name: value
            for change in self.changes
            if change.step <= step
            for name, value in change.values.items()
        }
        return self.settings.changed(**values) if values else self.settings

    def until(self, cursor: int) -> Run[S]:
        """The run as it was when `cursor` steps had been played."""
        changes = tuple(change for change in self.changes if change.step < cursor)
        return replace(self, record=self.record.until(cursor), changes=changes)

    def branch(self, cursor: int, change: str = "") -> Run[S]:
        """`forked`, and named after its parent, the moment and what is about to be changed."""
        family = self.name.partition(" ↳ ")[0]
        return self.forked(cursor, f"{family} ↳ {change or 'unchanged'} at {cursor:,}")

    def forked(self, cursor: int, name: str) -> Run[S]:
        """A branch from `cursor`. It keeps the later inputs and changes, so it repeats this run."""
        record = self.record.until(cursor).replaced(inputs=self.record["inputs"])
        return replace(self, name=name, record=record, fork=Fork(self.id, cursor), id=uuid4().hex)
