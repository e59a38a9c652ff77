"""What the panels read from the record for one cursor, read once."""

from dataclasses import dataclass
from functools import cached_property

from qtviz.domination.frames import Frames, frames_of
from qtviz.domination.schema import DominationRun, Event
from qtviz.domination.spaces import Spaces, spaces_of
from qtviz.domination.why import Why, why

_LOOK_BACK = 100_000


@dataclass(frozen=True, eq=False)
class Moment:
    run: DominationRun
    cursor: int

    @property
    def spaces(self) -> Spaces:
        return spaces_of(self.run.settings)

    @cached_property
    def frames(self) -> Frames | None:
        return frames_of(self.run, self.cursor - 1) if self.cursor else None

    @cached_property
    def why(self) -> Why | None:
        return why(self.run, self.cursor - 1) if self.cursor else None

    @cached_property
    def last_retrieval(self) -> Why | None:
        """The latest step in which a case was retrieved."""
        shown_at = self.run.record.previous_event(self.cursor + 1, {Event.RETRIEVAL}, _LOOK_BACK)
        return why(self.run, shown_at - 1) if shown_at else None
