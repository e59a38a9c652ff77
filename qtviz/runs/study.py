"""What a game must provide to be run in studies: a `RunSpec` for each of `Game.studies`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import ConfigDict, model_validator

from qtviz.runs.game import Game
from qtviz.runs.outcome import Measure, Outcome
from qtviz.runs.progress import Progress, stage
from qtviz.runs.run import Run, S
from qtviz.runs.settings import PresetSettings, RunSettings, Settings
from qtviz.runs.sharing import Shared

MAX_GAMES = 100_000
MAX_SEED = 10**9
"""Training and calibration take seeds above this, so they never reuse a study's seed."""

FIRST_KEYS: Mapping[str, Any] = {
    **dict.fromkeys(["kind", "chess", "domination", "analysis"]),
    **{"control": "none", "use": (), "training_games": 60, "runs": 12, "decisions": 4000},
}
"""In `study.json`, each kind of run that the first release had is written with all these keys."""

Prerequisite = tuple[Shared[Any, Any], Any]
"""A cached function and the key to call it with."""


class RunContext(NamedTuple):
    """How a spec plays runs and reports progress. Both raise `Cancelled` to stop the work."""

    loop: Callable[[Run[Any], Progress], Run[Any]]
    progress: Progress

    def play(self, run: Run[S]) -> Run[S]:
        """The run, played to its last game."""
        return self.loop(run, self.progress)

    def stage(self, start: float, end: float) -> Self:
        return self._replace(progress=stage(self.progress, start, end))


class Replay(NamedTuple):
    """A study's run, played again to be stepped through."""

    run: Run[Any]
    cursor: int
    outcome: Outcome


class RunSpec(Settings):
    """Everything that decides one run of a study, except its seed. `study.json` stores it.

    A subclass sets the first three class variables, narrows `settings`, and implements `play` and
    `measure`. The same spec and seed must give the same outcome in any thread or process.
    """

    model_config = ConfigDict(extra="ignore", validate_by_name=True, serialize_by_alias=True)

    GAME: ClassVar[Game[Any]]
    MEASURES: ClassVar[Mapping[str, Measure]]
    CURVES: ClassVar[Mapping[str, Measure]]
    X_LABEL: ClassVar[str] = "Game"
    """What a curve's x counts."""
    X_COUNTS_GAMES: ClassVar[bool] = True
    """If not, the study's number of games is not used."""
    OPTIONS: ClassVar[tuple[str, ...]] = ()
    """The spec's own fields that a study file can set beside the game's settings."""
    ALIASES: ClassVar[Mapping[str, str]] = {}
    """Other names for some settings, which the game's function in the API takes too."""
    LINE_COLUMNS: ClassVar[tuple[str, ...]] = ()
    """The columns of `Outcome.lines`, if a run lists things that it found."""
    PADDING: ClassVar[Mapping[str, Any]] = {}
    """Keys that are stored with the spec even if it has no such fields, and ignored when read."""

    kind: str
    settings: RunSettings

    @classmethod
    def from_values(cls, kind: str, values: Mapping[str, Any], folder: Path) -> Self:
        """From settings as a study file in `folder` names them. Raises `SettingError`."""
        values = {cls.ALIASES.get(name, name): value for name, value in values.items()}
        options = {name: value for name, value in values.items() if name in cls.OPTIONS}
        settings = {name: value for name, value in values.items() if name not in options}
        return cls.of(kind=kind, **cls.parse_settings(settings, folder), **options)

    @classmethod
    def parse_settings(cls, values: dict[str, Any], folder: Path) -> dict[str, Any]:
        """The spec's fields, from the values that are not `OPTIONS`."""
        return {"settings": cls.GAME.settings.of(**values)}

    @classmethod
    def refinements(cls) -> dict[str, Any]:
        """Each setting that the `refined` preset changes, with the paper's value for it."""
        return paper_values(cls.GAME.settings)

    def play(self, seed: int, context: RunContext) -> Run[Any]:
        raise NotImplementedError

    def measure(self, run: Run[Any], wanted: Collection[str], context: RunContext) -> Outcome:
        """Every curve, and at least the `wanted` measures."""
        raise NotImplementedError

    def outcome(self, seed: int, wanted: Collection[str], context: RunContext) -> Outcome:
        return self.measure(self.play(seed, context), wanted, context.stage(1, 1))

    def replay(self, seed: int, x: int, name: str, context: RunContext) -> Replay:
        """The run under this name, with the cursor at `x` on its curves."""
        run = self.play(seed, context)
        cursor = run.record.game_span(min(x, self.settings.games) - 1).start + 1
        return Replay(replace(run, name=name), cursor, self.measure(run, (), context.stage(1, 1)))

    def value_of(self, name: str) -> Any:
        """A setting, by the name that a study file gives it."""
        return getattr(
            self if name in self.OPTIONS else self.settings, self.ALIASES.get(name, name)
        )

    def reported_settings(self) -> dict[str, Any]:
        """Every setting that affects the run, by those names, as JSON data."""
        options = self.model_dump(mode="json", include=set(self.OPTIONS))
        return self.settings.model_dump(mode="json", exclude={"seed"}) | options

    def identity(self) -> Mapping[str, Any]:
        """JSON data that is equal for two specs only if their runs are. It decides resuming."""
        return self.reported_settings()

    def file_digests(self) -> Mapping[str, str]:
        """A digest of each file that the run reads. Raises `QtvizError` if one is unusable."""
        return {}

    @property
    def outdated(self) -> str:
        """Why a stored spec can no longer be played as it was meant, if that is so."""
        return ""

    @property
    def has_plugins(self) -> bool:
        """Whether a user's own code plays it, which `identity` knows only by name."""
        return False

    @property
    def effort(self) -> float:
        """Roughly how many steps' work a run is, to estimate the time left."""
        return 100 * self.settings.games

    @property
    def kernels(self) -> Collection[str]:
        """The packages whose kernels the run needs, to be compiled before workers start."""
        return ()

    def prerequisites(self, wanted: Collection[str]) -> Sequence[Prerequisite]:
        """Work that many seeds need. It is done once, first, and sent to the workers."""
        return ()

    def shares_work(self, wanted: Collection[str]) -> bool:
        """Whether conditions on one seed have `shared` work in common, and so go to one worker."""
        return False

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.settings.games > MAX_GAMES:
            raise ValueError(f"A study's run has at most {MAX_GAMES:,} games")
        return self


def paper_values(model: type[PresetSettings], prefix: str = "") -> dict[str, Any]:
    return {prefix + name: model.model_fields[name].default for name in model.REFINED}
