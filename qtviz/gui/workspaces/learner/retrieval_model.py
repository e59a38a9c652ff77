"""What the retrieval panels of a workspace share: the log, its regrets, and leave to play."""

import math
from dataclasses import dataclass
from typing import Any

from PySide6.QtWidgets import QPushButton

from qtviz.agents.plugins import plugin_names
from qtviz.agents.regret import Regrets
from qtviz.agents.retrieval_log import RetrievalLog, retrieval_log
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.player import Player
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.widgets.controls import button
from qtviz.qcases.hooks import game_hooks
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Ints
from qtviz.runs.run import Run

_LOOK_BACK = 100_000
"""How many steps before the cursor are searched for a retrieval."""
_ASK = "Run the environment"


@dataclass(frozen=True, eq=False)
class Scored:
    regrets: Regrets | None
    """None if the run has no situation that can be played again."""
    poor: Ints
    """The log's entries that are poor retrievals."""


class Permission:
    """Cases are played in the background, but not during a run, and Python code only if asked."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._granted = workspace, set[str]()
        self._buttons: list[QPushButton] = []

    def button(self) -> QPushButton:
        """One that shows only while it is needed."""
        help_ = "This environment has no transition table, so its Python code must run."
        self._buttons.append(button(_ASK, self.grant, help_=help_))
        return self._buttons[-1]

    def grant(self) -> None:
        self._granted.add(self._workspace.source_id)
        self._workspace.invalidate()

    def must_ask(self, run: Run[Any]) -> bool:
        return not run.about.get("exact", True) and run.id not in self._granted

    def obstacle(self, player: Player) -> str:
        """Why no case may be played now, if none may."""
        must_ask = player.game.what_if != "" and self.must_ask(player.run)
        for each in self._buttons:
            each.setVisible(must_ask)
        if must_ask:
            return f"This needs the environment's own code, which runs only after “{_ASK}”."
        return "Pause the run to have the cases played." * player.playing


class RetrievalModel:
    def __init__(self, workspace: Workspace, game: str) -> None:
        self.workspace, self.kernels, self.permission = workspace, game, Permission(workspace)
        self._log: AsyncValue[RetrievalLog] = workspace.async_value(
            "Reading the retrievals", self._changed
        )
        self._regrets: AsyncValue[Scored] = workspace.async_value(
            "Playing the cases to find each regret", self._changed, kernels=game
        )
        self._wanted_jump: tuple[str, int] | None = None

    @property
    def player(self) -> Player:
        assert self.workspace.player is not None
        return self.workspace.player

    @property
    def has_cases(self) -> bool:
        player = self.workspace.player
        return player is not None and player.game.situations_at is not None

    def last_retrieval(self) -> int | None:
        """The cursor just after it."""
        player = self.player
        kinds = [n for n, kind in enumerate(player.game.events) if kind.name == "retrieval"]
        return player.run.record.previous_event(player.cursor + 1, kinds, _LOOK_BACK)

    def why_none(self) -> str:
        """Why there is no retrieval to show."""
        run: Run[Any] = self.player.run
        if not self.has_cases:
            return "A recorded agent retrieves no cases."
        when = "CBRetaliate looks for one when it loses a window"
        if plugin_names(run).keys() & {"rule", "learner"}:
            when = "In this run, your own code decides when"
        elif run.settings.living_cases:
            when = "CBRetaliate retrieves one when it matches better than the case in use"
        return (
            game_hooks(run.game).why_no_cases(run) or f"No case has been retrieved lately. {when}."
        )

    def log(self) -> RetrievalLog | None:
        """The newest finished one. During play it is read again when the run has grown by 2%."""
        run, playing = self.player.run, self.player.playing
        size = round(50 * math.log1p(run.steps)) if playing else run.steps
        return (
            self._log.get((playing, size), lambda _: retrieval_log(run)) if self.has_cases else None
        )

    @property
    def no_log(self) -> str:
        return self._log.message if self.has_cases else self.why_none()

    def scored(self, log: RetrievalLog) -> Scored | None:
        if self.permission.obstacle(self.player) or self._log.pending:
            return None

        def work(progress: Progress) -> Scored:
            regrets = log.regrets(progress=progress)
            return Scored(regrets, log.retrievals[regrets.poor if regrets else slice(0)])

        return self._regrets.get((True,), work, about=log)

    @property
    def no_regrets(self) -> str:
        return self.permission.obstacle(self.player) or self._regrets.message

    def jump_to_poor(self, direction: int) -> None:
        """Go to the next or the previous poor retrieval, as soon as the regrets are known."""
        self.player.pause()
        self.permission.grant()
        self._wanted_jump = self.workspace.source_id, direction
        self._jump()

    def _changed(self) -> None:
        self._jump()
        self.workspace.invalidate()

    def _jump(self) -> None:
        wanted, self._wanted_jump = self._wanted_jump, None
        if not wanted or wanted[0] != self.workspace.source_id or self.player.playing:
            return
        player, direction, say = self.player, wanted[1], self.workspace.app.status_message.emit
        log = self.log()
        if log is None or (scored := self.scored(log)) is None:
            waiting = self._log.pending or self._regrets.pending
            self._wanted_jump = wanted if waiting else None
            say(self.no_log if log is None or self._log.pending else self.no_regrets)
            return
        cursors = (log.steps[scored.poor] + 1)[::direction]
        if len(beyond := cursors[direction * (cursors - player.cursor) > 0]):
            player.seek(int(beyond[0]))
            self.workspace.panels["retrieval"].bring_forward()
            say(f"Poor retrieval {(cursors <= beyond[0]).sum():,} of {len(cursors):,}.")
        else:
            say(f"There is no {'later' if direction > 0 else 'earlier'} poor retrieval.")
