"""What domination's two kinds of study have in common: a map, and settings for the analysis."""

import hashlib
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from qtviz.domination.arena import load_arena
from qtviz.domination.game import DOMINATION
from qtviz.domination.maps import read_map
from qtviz.domination.settings import MAPS, DominationSettings
from qtviz.qcases.settings import AnalysisSettings
from qtviz.runs.study import FIRST_KEYS, RunSpec

ANALYSIS = "analysis."
"""The prefix of the analysis's settings in a study file."""
ANALYSIS_VERSION = 2
"""Raised whenever the same settings would give another cut, other rules or other weights."""
_FIRST_ANALYSIS = {"weighting": "gain", "decisions_from": "rules"}
"""What the first release did, before these were settings."""


def map_digest(name: str) -> str:
    return hashlib.sha256("\n".join(read_map(name)).encode()).hexdigest()[:16]


def map_stamp(settings: DominationSettings) -> str:
    """Changes when the user edits the map."""
    return "" if settings.map in MAPS else map_digest(settings.map)


@lru_cache(64)
def _check_arena(name: str, digest: str, locations: int) -> None:
    load_arena(name, locations)


class ArenaSpec(RunSpec):
    GAME, PADDING = DOMINATION, FIRST_KEYS

    settings: DominationSettings = Field(alias="domination")
    analysis: AnalysisSettings
    analysis_version: int = Field(default=2, exclude_if=lambda version: version == 2)

    @classmethod
    def parse_settings(cls, values: dict[str, Any], folder: Path) -> dict[str, Any]:
        """A map is found beside the study file, and the analysis follows the run's preset."""
        if isinstance(map_ := values.get("map"), str) and map_ not in MAPS:
            values["map"] = str(folder.resolve() / map_)
        names = [name for name in values if name.startswith(ANALYSIS)]
        given = {name.removeprefix(ANALYSIS): values.pop(name) for name in names}
        settings = DominationSettings.of(**values)
        analysis = AnalysisSettings.of(**{"preset": settings.preset, **given})
        return {"settings": settings, "analysis": analysis, "analysis_version": ANALYSIS_VERSION}

    @property
    def analysed(self) -> bool:
        """Whether the run uses `analysis`."""
        return True

    @property
    def version_matters(self) -> bool:
        """Whether the run depends on the analysis's cut, rules or weights."""
        return bool(self.settings.relearn_every)

    def value_of(self, name: str) -> Any:
        if name.startswith(ANALYSIS):
            return getattr(self.analysis, name.removeprefix(ANALYSIS))
        return Path(self.settings.map).name if name == "map" else super().value_of(name)

    def reported_settings(self) -> dict[str, Any]:
        analysis = self.analysis.model_dump(mode="json") if self.analysed else {}
        return super().reported_settings() | {ANALYSIS + k: v for k, v in analysis.items()}

    def identity(self) -> Mapping[str, Any]:
        version = self.analysis_version if self.version_matters else None
        return {**self.reported_settings(), "analysis_version": version}

    def file_digests(self) -> Mapping[str, str]:
        name, digest = self.settings.map, map_digest(self.settings.map)
        _check_arena(name, digest, self.settings.locations)
        return {name: digest}

    @property
    def outdated(self) -> str:
        if self.analysis_version == ANALYSIS_VERSION or not self.version_matters:
            return super().outdated
        return "The analysis of its runs' cases, or the averaging of their curves, has changed"

    @property
    def kernels(self) -> Collection[str]:
        return ["domination", *["qcases"] * (self.analysed or self.settings.relearn_every > 0)]

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, stored: Any) -> Any:
        """A stored analysis that names no weighting is from the first release."""
        analysis = stored.get("analysis") if isinstance(stored, dict) else None
        if isinstance(analysis, dict) and "weighting" not in analysis:
            return {**stored, "analysis": analysis | _FIRST_ANALYSIS, "analysis_version": 1}
        return stored

    @model_validator(mode="after")
    def _check_teams(self) -> Self:
        if "outside" in (self.settings.agent, *self.settings.opponents):
            raise ValueError("A study plays built-in teams only, never an outside one")
        if "policy" in self.settings.opponents:
            raise ValueError('Only the agent can be "policy", and that goes with use = ["policy"]')
        return self
