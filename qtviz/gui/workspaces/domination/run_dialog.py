"""Starting a domination run, from here or from the case-base explorer."""

from collections.abc import Collection
from typing import Any

from PySide6.QtWidgets import QWidget

from qtviz.domination.game import begin
from qtviz.domination.settings import MAPS, DominationSettings
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.player import Player
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.workspaces.run_setup import titled, with_fresh_seed
from qtviz.qcases.log import present_ids
from qtviz.runs.errors import SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner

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


def play_without(app: AppModel, player: Player, cases: Collection[int]) -> None:
    """Play on from the cursor with some cases removed, in a branch if that lies in the past."""
    ids = sorted(set(cases) & set(present_ids(player.run.record, player.cursor).tolist()))
    if not ids:
        app.failed.emit(SettingError("None of the selected cases is in the base at this moment."))
        return

    def remove(runner: Runner[Any]) -> None:
        for id_ in ids:
            runner.give(InputKind.REMOVE_CASE, id_)

    change = f"without case {ids[0]}" if len(ids) == 1 else f"without {len(ids):,} cases"
    app.intervene(player, change, remove).play()


class RunDialog(CheckedDialog):
    def __init__(self, parent: QWidget, app: AppModel, settings: DominationSettings) -> None:
        self.form = form = SettingsForm(settings)

        def start() -> None:
            app.start(titled(begin(form.settings())))

        super().__init__(parent, "Set up a domination run", "Start", form, start)
