"""Taking part in a match: a person's moves, forced moves and removed cases."""

from typing import Any

import chess

from qtviz.chess.encoding import move_code
from qtviz.chess.schema import Event
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.player import Player
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.runs.errors import SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner


def prepare_for_human(player: Player) -> None:
    """Pause at the end of each game, and stop any engine from moving for the person."""
    player.pause_on |= {Event.WIN, Event.DRAW, Event.LOSS}
    if player.external_policy:
        player.use_external_policy(None)


def pause_for_input(player: Player, moment: Moment) -> None:
    """Pause while the user picks a move, unless the game is already waiting for one."""
    if player.playing and moment.mover != "human":
        player.pause()
        player.seek(player.cursor)


def submit_move(app: AppModel, player: Player, moment: Moment, move: chess.Move) -> None:
    """Play a move at the cursor: in a branch, unless the run has got no further."""
    at, change = moment.cursor, moment.board.san(move)

    def give(runner: Runner[Any]) -> None:
        if runner.run.steps != at:
            raise SettingError("The game had moved on before your move arrived. Try it again.")
        runner.give(InputKind.PLAY, move_code(move))

    pause_for_input(player, moment)
    if app.contents.runs[player.run.id].steps > at:
        player = app.fork(player, at, change)
    player = app.intervene(player, change, give, at)
    player.play() if "human" in moment.sides else player.step(1)


def fork_without(app: AppModel, player: Player, moment: Moment, case: int) -> None:
    """Play on without a case, from just before the last move if that consulted it."""
    consulted = moment.why and any(each.case == case for each in moment.why.candidates)
    branch = app.fork(player, moment.cursor - bool(consulted), f"without case {case}")
    branch.intervene(lambda runner: runner.give(InputKind.REMOVE_CASE, case))
    branch.play()
