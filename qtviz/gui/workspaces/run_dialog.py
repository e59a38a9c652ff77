"""Starting a run in the window: its seed, its name and, for Q-table games, its dialog."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pkgutil import resolve_name
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import LatestJobQueue
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.form import SettingsForm
from qtviz.qcases.hooks import Purpose, RunStarter, game_hooks
from qtviz.runs.errors import QtvizError
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run
from qtviz.runs.settings import RunSettings

R = TypeVar("R", bound=RunSettings)


def with_unused_seed(app: AppModel, settings: R) -> R:
    """The settings with the first seed from theirs on that no run of the game here has used."""
    runs = app.contents.runs.values()
    used = {run.settings.seed for run in runs if isinstance(run.settings, type(settings))}
    return settings.changed(seed=next(s for s in count(settings.seed) if s not in used))


def titled(run: Run[Any]) -> Run[Any]:
    """The run with its seed, and any preset but the default, added to its name."""
    preset, default = run.settings.preset, type(run.settings).model_fields["preset"].default
    unusual = f", {preset}" * (preset != default)
    return replace(run, name=f"{run.name}{unusual}, seed {run.settings.seed}")


def starter_of(game: str) -> RunStarter[Any]:
    starter = game_hooks(game).starter
    assert starter is not None
    return starter


def usual_settings(app: AppModel, game: str, purpose: Purpose = "plain") -> Any:
    """Those of the game's run on screen, or its defaults, with a new seed."""
    shown = getattr(app.latest([game]), "settings", None)
    return with_unused_seed(app, starter_of(game).suggest(shown, purpose))


def play_new(app: AppModel, run: Run[Any], workspace: str = "") -> None:
    player = app.start(titled(run), workspace)
    player.set_speed(starter_of(run.game).speed or player.speed)


def start_with(app: AppModel, game: str, settings: RunSettings) -> None:
    if (starter := starter_of(game)).slow:
        app.jobs.start(
            "Starting the run", lambda _: starter.begin(settings), partial(play_new, app)
        )
    else:
        play_new(app, starter.begin(settings))


def start_usual(app: AppModel, game: str) -> None:
    start_with(app, game, usual_settings(app, game))


def ask_and_start(parent: QWidget, app: AppModel, game: str) -> None:
    if (starter := starter_of(game)).dialog:
        prompts.accepted(resolve_name(starter.dialog)(parent, app))
    else:
        form = SettingsForm(usual_settings(app, game))
        prompts.accepted(StartDialog(parent, app, game, f"Set up a {game} run", form))


@catches_errors
class StartDialog(CheckedDialog):
    """A worker makes the run, so Start closes the dialog only when that has succeeded."""

    workspace = ""
    """The key of the workspace to show the run in, if not the one in front."""

    def __init__(
        self,
        parent: QWidget,
        app: AppModel,
        game: str,
        title: str,
        form: SettingsForm[Any],
        intro: str = "",
    ) -> None:
        super().__init__(parent, title, "Start", form, self._ask, intro)
        self.form, self._app, self._starter = form, app, starter_of(game)
        self._queue = LatestJobQueue(app.jobs, "Starting the run")
        self.finished.connect(lambda: self._queue.abandon())

    def run_maker(self, settings: Any) -> Callable[[Progress], Run[Any]]:
        """The worker's function, which must touch no widget."""
        return lambda _: self._starter.begin(settings)

    def done(self, result: int) -> None:
        if result == self.DialogCode.Rejected or not self._queue.busy:
            super().done(result)

    def _ask(self) -> None:
        make = self.run_maker(self.form.settings())
        self.complain("")
        self._wait(waiting=True)
        self._queue.request(make, self._start, self._fail)

    def _wait(self, *, waiting: bool) -> None:
        self.confirm.setText("Starting…" if waiting else "Start")
        for widget in (self.form, self.confirm):
            widget.setEnabled(not waiting)

    def _start(self, run: Run[Any]) -> None:
        self.done(self.DialogCode.Accepted)
        play_new(self._app, run, self.workspace)

    def _fail(self, error: BaseException) -> None:
        self._wait(waiting=False)
        if isinstance(error, QtvizError):
            self.complain(str(error))
        else:
            self._app.jobs.report(error)
