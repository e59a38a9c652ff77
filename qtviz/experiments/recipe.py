"""A recipe: all that decides a study's run, but for its seed."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from qtviz.chess.settings import ChessSettings
from qtviz.domination.settings import DominationSettings
from qtviz.domination.teams import LEARNERS
from qtviz.domination.warm_start import USES
from qtviz.experiments.measures import Kind
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.settings import PresetSettings, RunSettings, Settings

MAX_GAMES = 100_000
MAX_SEED = 10**9
"""Training and calibration take their seeds from beyond this, so they never meet a study's."""

Control = Literal["none", "best-reply", "best-fixed", "shuffled-weights"]

_EXTRAS: Mapping[Kind, tuple[str, ...]] = {
    "chess": (),
    "domination": ("control", "use", "training_games"),
    "clusters": ("runs", "decisions"),
}
_DECISIONS_PER_GAME = {"chess": 1000, "domination": 100}
_FOR_ANY_LEARNER = {"prune-actions", "starting-table"}


class Recipe(Settings):
    """Hashable, and checked as a whole: one that exists can be played with no external policy."""

    kind: Kind
    chess: ChessSettings | None = None
    domination: DominationSettings | None = None
    analysis: AnalysisSettings | None = None
    control: Control = "none"
    use: tuple[str, ...] = ()
    """What the run takes from the cases of a training run."""
    training_games: Annotated[int, Field(ge=1, le=MAX_GAMES)] = 60
    runs: Annotated[int, Field(ge=1, le=100)] = 12
    """Independent runs against each opponent, whose tables are clustered."""
    decisions: Annotated[int, Field(ge=10, le=1_000_000)] = 4000

    @property
    def settings(self) -> RunSettings:
        settings = self.chess or self.domination
        assert settings is not None
        return settings

    @property
    def analysed(self) -> bool:
        """Whether the settings of the analysis come into play."""
        return bool(self.use) or self.kind == "clusters"

    @property
    def is_yardstick(self) -> bool:
        return self.control in ("best-reply", "best-fixed")

    @property
    def effort(self) -> float:
        """Roughly how long a run takes, in domination decisions."""
        if self.domination and self.kind == "clusters":
            return self.runs * len(set(self.domination.opponents)) * self.decisions
        return self.settings.games * _DECISIONS_PER_GAME[self.kind]

    def value_of(self, name: str) -> Any:
        """A setting, by the name that a study file gives it."""
        if name in _EXTRAS[self.kind]:
            return getattr(self, name)
        if name.startswith("analysis."):
            return getattr(self.analysis, name.removeprefix("analysis."))
        return getattr(self.settings, name)

    def as_written(self) -> dict[str, Any]:
        """Every setting that bears on the run, by those names."""
        own = self.settings.model_dump(mode="json", exclude={"seed"})
        analysis = self.analysis.model_dump(mode="json") if self.analysis and self.analysed else {}
        return {
            **{name: value for name, value in own.items() if not name.startswith("engine_")},
            **self.model_dump(mode="json", include=set(_EXTRAS[self.kind])),
            **{f"analysis.{name}": value for name, value in analysis.items()},
        }

    @model_validator(mode="after")
    def _playable(self) -> Self:
        present = [part is not None for part in (self.chess, self.domination, self.analysis)]
        if present != [self.kind == "chess", self.kind != "chess", self.kind != "chess"]:
            raise ValueError(f"The settings are not those of {self.kind}")
        if self.control != "none" and self.kind != "domination":
            raise ValueError(f"{self.control} is not a control for {self.kind}")
        if self.settings.games > MAX_GAMES:
            raise ValueError(f"A study's run has at most {MAX_GAMES:,} games")
        if self.chess and ({"human", "engine"} & set(self.chess.sides) or self.chess.engine_path):
            raise ValueError("A study plays built-in players only, never a person or an engine")
        if self.domination:
            self._check_teams(self.domination)
        return self

    def _check_teams(self, settings: DominationSettings) -> None:
        teams, uses = {settings.agent, *settings.opponents}, set(self.use)
        if "outside" in teams:
            raise ValueError("A study plays built-in teams only, never an outside one")
        if unknown := sorted(uses - set(USES)):
            raise ValueError(f"use cannot be {unknown[0]!r:.40}: the uses are {', '.join(USES)}")
        if "policy" in settings.opponents or (settings.agent == "policy") != ("policy" in uses):
            raise ValueError('Only the agent can be "policy", and that goes with use = ["policy"]')
        if self.control == "shuffled-weights" and "weights" not in uses:
            raise ValueError('Shuffled weights need use = ["weights"]')
        if self.is_yardstick and uses:
            raise ValueError(f"{self.control} does not learn, so it can use nothing")
        if uses - {"policy", *_FOR_ANY_LEARNER} and settings.agent != "cbretaliate":
            raise ValueError(f"Only cbretaliate can use cases or weights, not {settings.agent}")
        if (uses & _FOR_ANY_LEARNER or self.kind == "clusters") and settings.agent not in LEARNERS:
            raise ValueError(f"{settings.agent} has no Q-table")
        if self.kind == "clusters" and len(set(settings.opponents)) < 2:
            raise ValueError("Clusters need at least two opponents to tell apart")


def recipe_of(kind: Kind, values: Mapping[str, Any]) -> Recipe:
    """From settings as a study file names them. The analysis follows the run's preset."""
    if "seed" in values:
        raise SettingError("A study has seeds and first_seed, not a setting called seed.")
    extras = {name: value for name, value in values.items() if name in _EXTRAS[kind]}
    own = {name: value for name, value in values.items() if name not in extras}
    if isinstance(extras.get("use"), str):
        extras["use"] = [extras["use"]]
    if kind == "chess":
        return Recipe.of(kind=kind, chess=ChessSettings.of(**own), **extras)
    analysis = {
        name.removeprefix("analysis."): own.pop(name)
        for name in list(own)
        if name.startswith("analysis.")
    }
    settings = DominationSettings.of(**own)
    analysed = AnalysisSettings.of(**{"preset": settings.preset, **analysis})
    return Recipe.of(kind=kind, domination=settings, analysis=analysed, **extras)


def refinements(kind: Kind) -> dict[str, Any]:
    """Each setting that the `refined` preset changes, with the paper's value for it."""
    models: dict[str, type[PresetSettings]] = {
        "": ChessSettings if kind == "chess" else DominationSettings
    }
    if kind == "clusters":
        models["analysis."] = AnalysisSettings
    return {
        prefix + name: model.model_fields[name].default
        for prefix, model in models.items()
        for name in model.REFINED
    }
