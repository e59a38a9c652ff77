"""Starting a run in the window: its seed, its name and, for Q-table games, its dialog."""

from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.qcases.hooks import Purpose, RunStarter, game_hooks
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


def starter_of(game: str) -> RunStarter[Any]:
    starter = game_hooks(game).starter
    assert starter is not None
    return starter


def usual_settings(app: AppModel, game: str, purpose: Purpose = "plain") -> Any:
    """Those of the game's run on screen, or its defaults, with a new seed."""
    shown = getattr(app.latest([game]), "settings", None)
    return with_unused_seed(app, starter_of(game).suggest(shown, purpose))


def start_usual(app: AppModel, game: str) -> None:
    app.start(titled(starter_of(game).begin(usual_settings(app, game))))


class RunDialog(CheckedDialog):
    def __init__(self, parent: QWidget, app: AppModel, game: str) -> None:
        self.form = form = SettingsForm(usual_settings(app, game))

        def start() -> None:
            app.start(titled(starter_of(game).begin(form.settings())))

        super().__init__(parent, f"Set up a {game} run", "Start", form, start)
