"""The commands of a person's own game: resign, offer a draw and take back."""

import chess

from qtviz.chess.human import DRAW_RULE, accepts_draw, last_human_step, taken_back
from qtviz.chess.lines import Line
from qtviz.chess.pgn.annotated import line_from
from qtviz.chess.pgn.editing import GameEditor
from qtviz.chess.played import to_move
from qtviz.files.store.contents import Contents
from qtviz.gui.model.commands import Command
from qtviz.gui.model.player import Player
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.workspaces.chess.model import ChessModel, giving
from qtviz.runs.record import InputKind


def human_commands(model: ChessModel) -> list[Command]:
    """They act on the game in play, wherever the cursor is."""

    def playing() -> Player | None:
        player = None if model.browser else model.player
        sides = player.run.settings_at(player.run.steps).sides if player else ()
        return player if "human" in sides else None

    def on_turn() -> Player | None:
        player = playing()
        awaited = player and not player.finished and to_move(player.run, player.run.steps)
        return player if awaited == "human" else None

    def has_moved() -> bool:
        return (player := playing()) is not None and last_human_step(player.run) is not None

    def resign() -> None:
        if player := on_turn():
            _give(model, player, "resign", InputKind.RESIGN, 0)
            model.app.status_message.emit("You resigned. T takes that back.")

    def offer_draw() -> None:
        if player := on_turn():
            accepted = accepts_draw(player.run)
            _give(model, player, "draw offer", InputKind.OFFER_DRAW, accepted)
            declined = f"Your opponent declines the draw. {DRAW_RULE}"
            model.app.status_message.emit("The draw is agreed." if accepted else declined)

    def take_back() -> None:
        if player := playing():
            _take_back(model, player)

    return [
        Command("Workspace", "Take back my move", take_back, ("T",), has_moved, starts_group=True),
        Command("Workspace", "Offer a draw", offer_draw, ("Shift+D",), on_turn),
        Command("Workspace", "Resign", resign, ("Shift+R",), on_turn),
    ]


def _give(model: ChessModel, player: Player, change: str, kind: InputKind, value: int) -> None:
    at = player.run.steps

    model.exploration.end()
    player.to_end()
    model.app.intervene(player, change, giving(at, kind, value), at).play()


def _take_back(model: ChessModel, player: Player) -> None:
    """A shorter run takes the match's place, with its bookmarks and notes. Undo swaps them back."""
    app, old = model.app, player.run.id
    if (step := last_human_step(app.contents.runs[old])) is None:
        return
    run = taken_back(app.contents.runs[old], step)
    game = run.record.game_at(step)
    edits = {number: text for number, text in model.edits.items() if number <= game}
    if game in edits:
        editor = GameEditor(line_from(Line(chess.Board()), edits[game]))
        editor.cut(len(run.record.game_span(game)) - 1)
        edits[game] = editor.movetext

    def swap(now: Contents) -> Contents:
        marks = tuple(
            mark.model_copy(update={"source": run.id, "cursor": min(mark.cursor, step)})
            if mark.source == old
            else mark
            for mark in now.notes.bookmarks
        )
        after = now.without(old).with_run(run)
        games = {**after.notes.games, run.id: edits} if edits else after.notes.games
        return after.with_notes(bookmarks=marks, games=games)

    app.edit("take back a move", swap)
    app.show(run.id)
    successor = app.player(run.id)
    successor.external_policy, successor.speed = player.external_policy, player.speed
    successor.play()
    app.status_message.emit(f"Took back your move. {key_name('Ctrl+Z')} plays it again.")
