"""The state that a learner's panels show, and what the user can do to the learner."""

from collections.abc import Collection, Sequence
from typing import Any

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.panel import PanelHost
from qtviz.gui.model.player import Player
from qtviz.qcases.log import present_ids
from qtviz.runs.errors import SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner


class LearnerModel:
    def __init__(self, workspace: PanelHost) -> None:
        self.workspace, self.app = workspace, workspace.app

    @property
    def player(self) -> Player:
        """Only for use while the workspace has a run, as it does whenever a panel refreshes."""
        assert self.workspace.player is not None
        return self.workspace.player

    @property
    def action_names(self) -> Sequence[str]:
        """Those that `force_action` takes."""
        return tuple(self.player.run.about["cases"]["actions"])

    @property
    def forced_input(self) -> InputKind:
        """Whose action `force_action` gives."""
        return InputKind.PLAY if self.player.waiting is None else self.player.waiting

    def force_action(self, action: int) -> None:
        """Have the agent take an action at the cursor, in a branch if that lies in the past."""
        if player := self.workspace.player:
            kind = self.forced_input
            player = self.app.intervene(
                player,
                f"action {self.action_names[action]}",
                lambda runner: runner.give(kind, action),
            )
            if not player.playing:
                player.step(1)

    def follow_link(self, target: str) -> None:
        """Act on an explanation's link, such as `case:12` or `cursor:300`."""
        kind, _, number = target.partition(":")
        if kind == "case":
            self.app.selection.select(self.workspace.source_id, cases=frozenset({int(number)}))
            self.app.page_requested.emit("cases")
        elif player := self.workspace.player:
            player.seek(int(number))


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
