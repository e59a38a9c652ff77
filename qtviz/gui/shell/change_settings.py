"""Changing a run's settings on the way, in place or in a fork."""

from typing import Any

from PySide6.QtWidgets import QWidget

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.player import Player
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.runs.settings import is_live

_CHANGE = (
    "The change becomes part of the record. Anywhere but at the end of the run it starts a branch, "
    "and the original stays as it is."
)
_FORK = "The branch starts from this moment. With nothing changed, it repeats the original exactly."


class ChangeSettingsDialog(CheckedDialog):
    def __init__(self, parent: QWidget, app: AppModel, player: Player, *, fork: bool) -> None:
        self._app, self._player, self._fork = app, player, fork
        self._cursor = player.cursor
        settings = player.run.settings_at(player.cursor)
        live = [name for name, field in type(settings).model_fields.items() if is_live(field)]
        self.form: SettingsForm[Any] = SettingsForm(settings, only=live)
        title, verb = ("Fork here", "Fork and play") if fork else ("Change settings now", "Change")
        super().__init__(parent, title, verb, self.form, self._apply, _FORK if fork else _CHANGE)

    def _apply(self) -> None:
        changes, player = self.form.changes(), self._player
        fields = type(player.run.settings).model_fields
        summary = ", ".join(
            f"{fields[name].title} = {_formatted(value)}" for name, value in changes.items()
        )
        if self._fork:
            player = self._app.fork(player, self._cursor, summary)
        if changes:
            player = self._app.intervene(player, summary, lambda runner: runner.change(**changes))
        if player is not self._player or "games" in changes:
            player.play()


def _formatted(value: object) -> str:
    return "+".join(value) if isinstance(value, tuple) else str(value)
