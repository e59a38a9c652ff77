"""Starting a domination run, from here or from the case-base explorer."""

from PySide6.QtWidgets import QWidget

from qtviz.domination.game import begin
from qtviz.domination.settings import MAPS, DominationSettings
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.workspaces.run_setup import titled, with_fresh_seed

_LIVE_GAMES = 60


def usual_settings(app: AppModel) -> DominationSettings:
    """Those of the run on screen, or the defaults, with a new seed."""
    shown = getattr(app.latest(["domination"]), "settings", None)
    # A policy and a map file belong to the run that was given them.
    if shown is None or "policy" in (shown.agent, *shown.opponents) or shown.map not in MAPS:
        shown = DominationSettings(games=_LIVE_GAMES)
    return with_fresh_seed(app, shown)


def start_usual(app: AppModel) -> None:
    app.start(titled(begin(usual_settings(app))))


class RunDialog(CheckedDialog):
    def __init__(self, parent: QWidget, app: AppModel, settings: DominationSettings) -> None:
        self.form = form = SettingsForm(settings)

        def start() -> None:
            app.start(titled(begin(form.settings())))

        super().__init__(parent, "Set up a domination run", "Start", form, start)
