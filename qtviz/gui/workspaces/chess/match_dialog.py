"""Starting a match. An engine's path comes from the user alone, never from a run's settings."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from qtviz.chess.external import engine_at, find_engine, usual_engine
from qtviz.chess.game import begin
from qtviz.chess.settings import PLAYER_LABELS, PLAYERS, ChessSettings
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.player import Player
from qtviz.gui.widgets.controls import Choice, button, row
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm, choice_editor
from qtviz.gui.workspaces.chess.case_bases import is_learned
from qtviz.gui.workspaces.chess.engine_choice import ask_for_engine
from qtviz.gui.workspaces.run_dialog import titled, with_unused_seed
from qtviz.runs.errors import SettingError
from qtviz.runs.run import Run

_LIVE_GAMES = 500
_EXTERNAL_PLAYERS = {"human", "engine"}
_STRENGTHS = {
    **{f"Rated {elo}": {"engine_elo": elo} for elo in range(1400, 2801, 200)},
    **{f"Depth {depth}": {"engine_depth": depth} for depth in (1, 3, 8, 16)},
}
"""Not every engine can play to a rating, but each can search to a depth."""


def usual_settings(app: AppModel) -> ChessSettings:
    """Those of the match on screen if it needs no person and no engine, with a new seed.

    The evaluation is positional, unless the user chose otherwise for that match.
    """
    run = app.latest(["chess"])
    shown = getattr(run, "settings", None)
    if shown is None or _EXTERNAL_PLAYERS & set(shown.sides):
        shown = ChessSettings(games=_LIVE_GAMES, evaluation="positional")
    elif run and run.id not in app.started:
        shown = shown.changed(evaluation="positional")
    return with_unused_seed(app, shown.changed(engine_path="", engine_depth=0))


def start_usual(app: AppModel) -> None:
    app.start(titled(begin(usual_settings(app))), "chess")


def choose_engine(parent: QWidget, player: Player) -> None:
    """Ask which program is to give a run's engine moves from now on."""
    path, other = usual_engine(), "Choose another…"
    question = f"Who is to play the engine's moves? Your usual engine is {path}."
    answer = prompts.choice(parent, "Engine", question, "Use it", other) if path else other
    if answer and (path := ask_for_engine(parent, remember=False) if answer == other else path):
        player.use_external_policy(partial(engine_at, path, player.run.settings))
        player.play()


def _start_match(app: AppModel, settings: ChessSettings, cases: str, engine: str = "") -> None:
    """Copying a large case base takes a while, so the run is made in the background."""
    if cases and not any(PLAYERS[name].learns for name in settings.sides):
        raise SettingError("Neither side learns, so neither can start with cases.")
    earlier = app.contents.runs[cases] if cases else None
    external_policy = partial(engine_at, engine, settings) if engine else None
    app.jobs.start(
        "Starting the match",
        lambda progress: titled(begin(settings, earlier, progress)),
        lambda run: app.start(run, "chess", external_policy),
    )


def _case_choice(app: AppModel) -> Choice:
    """A learned case base that is on screen is there to be started from."""
    runs = app.sources(["chess"]).items()
    choice = Choice("Starting cases", {"": "None"} | {id_: run.name for id_, run in runs})
    if isinstance(shown := app.latest(["chess", "pgn"]), Run) and is_learned(shown):
        choice.choose(shown.id)
    return choice


class MatchDialog(CheckedDialog):
    def __init__(self, parent: QWidget, app: AppModel) -> None:
        self._app, self.cases = app, _case_choice(app)
        self.engine = QLineEdit(placeholderText=usual_engine() or "Only if a side is Engine")
        self.engine.setAccessibleName("Engine program")
        self.form = SettingsForm(
            usual_settings(app),
            only=ChessSettings.model_fields.keys() - {"engine_path"},
            extras={
                "Starting cases": self.cases,
                "Engine program": row(self.engine, button("Choose…", self._browse)),
            },
        )
        super().__init__(parent, "Set up a chess match", "Start", self.form, self.start)

    def start(self) -> None:
        settings, path = self.form.settings(), self.engine.text().strip()
        if "engine" in settings.sides:
            path = path or usual_engine()
        if ("engine" in settings.sides) != bool(path):
            raise SettingError(
                "Make Engine the player or the opponent, or clear the engine program."
                if path
                else "A match with an engine needs its program: choose one."
            )
        path = path and find_engine(path)
        _start_match(self._app, settings.changed(engine_path=path), self.cases.value, path)

    def _browse(self) -> None:
        if path := ask_for_engine(self, remember=False):
            self.engine.setText(path)
            if self.form.editors["player"].read() != "engine":
                self.form.editors["opponent"].write("engine")


class PlayDialog(CheckedDialog):
    def __init__(self, parent: QWidget, app: AppModel) -> None:
        self._app, self.cases = app, _case_choice(app)
        self.colour = Choice("Your colour in the first game", ["White", "Black"])
        self.strength = Choice("Engine strength", list(_STRENGTHS))
        opponents = {name: text for name, text in PLAYER_LABELS.items() if name != "human"}
        opponents["engine"] += f" ({Path(path).name})" if (path := usual_engine()) else "…"
        self.form = SettingsForm(
            with_unused_seed(
                app, ChessSettings(player="human", opponent="mace2", evaluation="positional")
            ),
            only=("opponent", "depth", "evaluation"),
            editors={"opponent": partial(choice_editor, opponents)},
            extras={
                "Engine strength": self.strength,
                "You begin with": self.colour,
                "Starting cases": self.cases,
            },
        )
        self.form.edited.connect(self._enable_what_applies)
        self._enable_what_applies()
        intro = "Colours alternate. A learner rates its moves, and perhaps yours, after each game."
        super().__init__(parent, "Play against…", "Start", self.form, self.start, intro)

    def start(self) -> None:
        settings, engine = self.form.settings(), ""
        if settings.opponent == "engine":
            if not (engine := usual_engine() or ask_for_engine(self, remember=True)):
                raise SettingError("Choose an engine's program, or another opponent.")
            settings = settings.changed(engine_path=engine, **_STRENGTHS[self.strength.value])
        if self.colour.value == "Black":
            settings = settings.changed(player=settings.opponent, opponent="human")
        _start_match(self._app, settings, "" if engine else self.cases.value, engine)

    def _enable_what_applies(self) -> None:
        editors = self.form.editors
        engine = editors["opponent"].read() == "engine"
        self.strength.setEnabled(engine)
        for widget in (editors["depth"].widget, editors["evaluation"].widget, self.cases):
            widget.setEnabled(not engine)
