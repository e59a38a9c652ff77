"""The seed and name of a run that is started in the window."""

from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from qtviz.gui.model.app_model import AppModel
from qtviz.runs.run import Run
from qtviz.runs.settings import RunSettings

R = TypeVar("R", bound=RunSettings)


def with_unused_seed(app: AppModel, settings: R) -> R:
    """The settings with the first seed from theirs on that no run of the game here has used."""
    runs = app.contents.runs.values()
    used = {run.settings.seed for run in runs if isinstance(run.settings, type(settings))}
    return settings.changed(seed=next(s for s in count(settings.seed) if s not in used))


def titled(run: Run[Any]) -> Run[Any]:
    """The run with its preset and seed added to its name."""
    refined = ", refined" * (run.settings.preset == "refined")
    return replace(run, name=f"{run.name}{refined}, seed {run.settings.seed}")
