"""What a game must provide to be played, saved, resumed and forked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from numpy.typing import NDArray

from qtviz.runs.progress import Progress
from qtviz.runs.record import Batch, InputKind
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.run import Run, S
from qtviz.runs.settings import Settings
from qtviz.runs.validation import Limits

S_contra = TypeVar("S_contra", bound=Settings, contravariant=True)

Columns = Mapping[str, NDArray[Any]]
"""Named columns of equal length."""

ExternalPolicy = Callable[[Run[Any]], int]
"""Chooses the input that a run is waiting for: an engine, or a user's function."""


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


class Report(NamedTuple):
    """What a command prints after playing."""

    header: Sequence[str]
    rows: Iterable[Sequence[object]]
    summary: str
    data: Mapping[str, Any]
    """What `--json` prints instead."""


class FileFormat(NamedTuple):
    """A standard format for a game's records, such as PGN. A document keeps such files as text."""

    suffix: str
    matches: Callable[[Path], bool]
    read_text: Callable[[Path, Progress], str]
    learn: Callable[[Path, Progress], Run[Any]]
    """Gives a run with no steps whose cases are learned from a file."""
    write: Callable[[Run[Any], Path, Progress], None]
    describe: Callable[[Path, Progress], tuple[Report, Sequence[str]]]
    """Lists a file's games, and the problems found in them."""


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
    game_name: str = "game"
    """What people call one of its games: "episode"."""
    opening_steps: int = 0
    """Steps at the start of each game that only set it up, and that people do not count."""
    limits: Callable[[Run[S]], Limits] = lambda run: {}
    """What the rows of a checked run may hold. A file's chunks are checked as they are read."""
    studies: Mapping[str, str | type[Settings]] = field(default_factory=dict, hash=False)
    """For each kind of study, its `RunSpec` class, or "module:Class" to import it on first use."""
    has_qtables: bool = False
    """Whether the record has a log of Q-table cases (`qcases/log.py`), which can be analysed."""
    results: Callable[[Run[S]], Columns] | None = None
    """A row per finished game, from the learner's side."""
    decisions: Callable[[Run[S]], Columns] | None = None
    """A row per step."""
    situations_at: Callable[[Run[S], Ints], Ints] | None = None
    """For a learner from `agents/`: the situation at these ascending steps, as its cases' label."""
    next_windows: Callable[[Run[S], Ints], Floats] | None = None
    """Shape (steps, 2): the points and the par of the window after each step; NaN if unfinished."""
    what_if: str = ""
    """As "module:NAME", `f(run, cursor, seeds, length, progress)`, which gives a `WhatIf`."""
    report: Callable[[Run[S]], Report] | None = None
    """What commands print after playing, if that is more than the results."""
    open_engine: Callable[[S, str], AbstractContextManager[ExternalPolicy | None]] | None = None
    """Starts the program at a path, which may be empty, to play for a side that needs one.

    Raises `SettingError` if the settings cannot be played that way from the command line.
    """
    take_policy: Callable[[dict[str, Any]], ExternalPolicy | None] = lambda arguments: None
    """Replaces a player function among an API call's arguments by a setting, and returns it."""
    take_fork_arguments: Callable[[Run[S], dict[str, Any]], None] = lambda run, arguments: None
    """Takes out, or renames, the keyword arguments of a fork that are not settings."""
    case_hooks: str = ""
    """Its `qcases.hooks.CaseHooks`, as "module:NAME". They are imported when first needed."""
