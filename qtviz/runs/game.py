"""What a game must provide to be played, saved, resumed and forked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from qtviz.runs.progress import Progress
from qtviz.runs.record import Batch, InputKind
from qtviz.runs.run import Run, S
from qtviz.runs.settings import Settings
from qtviz.runs.validation import Limits

S_contra = TypeVar("S_contra", bound=Settings, contravariant=True)


class Simulation(Protocol[S_contra]):
    """A game in progress. The record is its only saved state."""

    @property
    def waiting(self) -> InputKind | None:
        """The input without which the next step cannot be played, if there is one."""

    def advance(self, steps: int, progress: Progress) -> Batch:
        """Play up to `steps` steps and return their rows, which the next call may overwrite.

        It stops early after the last game, when it is waiting or when a buffer is full, and
        otherwise plays at least one. What happens does not depend on how steps are batched.
        A slow step calls `progress`; if that raises, the simulation cannot be used again.
        """

    def configure(self, settings: S_contra) -> None:
        """Take new values for live settings, or raise `SettingError` and change nothing."""

    def give(self, kind: InputKind, value: int) -> None:
        """Take an input for the next step, or raise `SettingError` and change nothing."""


class EventKind(NamedTuple):
    name: str
    label: str
    notable: bool = True
    """False for events so frequent that jumps skip them unless asked."""


@dataclass(frozen=True)
class Game(Generic[S]):
    """A kind of run. Importing one loads no kernel."""

    name: str
    version: int
    """Raised whenever the same settings would give another run."""
    settings: type[S]
    step_name: str
    """What people call a step: "decision", "ply"."""
    step_seconds: float
    """How long a step takes when it is watched in real time."""
    events: tuple[EventKind, ...]
    check: Callable[[Run[S]], None]
    """Raises `ValueError` if a run from a file lacks the tables, fields or data that views need."""
    simulate: Callable[[Run[S]], Simulation[S]] | None = None
    """Rebuilds the simulation at the end of a run's record; None if the run can only be viewed.

    Raises `ValueError` rather than let a damaged value reach a kernel.
    """
    opening_steps: int = 0
    """Steps at the start of each game that only set it up, and that people do not count."""
    limits: Callable[[Run[S]], Limits] = lambda run: {}
    """What the rows of a checked run may hold. A file's chunks are held to it as they are read."""
    has_qtables: bool = False
    """Whether the record has a log of Q-table cases (`qcases/log.py`), which can be analysed."""
