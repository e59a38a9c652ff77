"""The exports and interventions that the workspace of any learner offers."""

from functools import partial
from typing import Any

from qtviz.files.exports.sheets import KINDS, write_sheet
from qtviz.gui.model import prompts
from qtviz.gui.model.commands import Command
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.workspaces.learner.model import LearnerModel, play_without
from qtviz.runs.game import Game


def learner_commands(
    workspace: Workspace,
    model: LearnerModel,
    game: Game[Any],
    steps_title: str,
    about_action: str = "",
) -> list[Command]:
    """`steps_title` names the export with a row per step; `about_action` says what one is."""
    app = workspace.app

    def export(title: str, *, by_step: bool) -> None:
        run, shown = model.player.run, model.player.game
        if sheet := shown.decisions if by_step else shown.results:
            path = prompts.save_path(workspace, title, title, KINDS)
            app.write(path, lambda path, progress: write_sheet(sheet(run), path, progress))

    def ask_action() -> None:
        actions = Choice("Action", dict(enumerate(model.action_names)))
        intro = f"{about_action} From a moment in the past, this starts a branch.".strip()

        def force() -> None:
            model.force_action(actions.value)

        title = "Force the next action"
        prompts.accepted(CheckedDialog(workspace, title, "Play it", actions, force, intro))

    def playable() -> bool:
        return workspace.player is not None and workspace.player.can_fork

    def selected() -> frozenset[int]:
        return app.selection.within(workspace.source_id).cases

    sheets = {f"Results by {game.game_name}": False, steps_title: True}
    return [
        *(
            Command(
                "Export",
                f"{title}…",
                partial(export, title, by_step=by_step),
                (),
                lambda: workspace.player,
            )
            for title, by_step in sheets.items()
        ),
        Command("Workspace", "Force the next action…", ask_action, ("A",), playable),
        Command(
            "Workspace",
            "Play on without the selected cases",
            lambda: play_without(app, model.player, selected()),
            (),
            lambda: playable() and selected(),
        ),
    ]
