"""Starting a run of any game whose cases are Q-tables."""

from typing import Any

from PySide6.QtWidgets import QWidget

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.workspaces.run_setup import titled, with_unused_seed
from qtviz.qcases.hooks import Purpose, RunStarter, game_hooks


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
