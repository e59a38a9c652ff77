"""The workspace's own menu entries and keys."""

from functools import partial
from sys import maxsize

from qtviz.gui.model.commands import Command
from qtviz.gui.workspaces.chess import import_export
from qtviz.gui.workspaces.chess.board import BoardPanel
from qtviz.gui.workspaces.chess.games import GamesPanel
from qtviz.gui.workspaces.chess.match_dialog import choose_engine
from qtviz.gui.workspaces.chess.model import ChessModel


def chess_commands(model: ChessModel, board: BoardPanel, games: GamesPanel) -> list[Command]:
    exploration = model.exploration

    def shown() -> object:
        return model.moment

    def exploring() -> bool:
        return exploration.place is not None

    def has_variation() -> object:
        return exploration.shown and exploration.shown.alternatives

    def has_results() -> object:
        return model.player and len(model.player.run.record["games"])

    def has_engine() -> object:
        return model.moment and "engine" in model.moment.sides

    def has_own_case() -> object:
        found = model.moment and model.bases.case_in_view(model.moment)
        return found and found.run.id == model.workspace.source_id

    def ask_engine() -> None:
        if model.player:
            choose_engine(model.workspace, model.player)

    own, edit, export = (partial(Command, menu) for menu in ("Workspace", "Edit", "Export"))
    go = partial(Command, "Go", enabled=shown)
    return [
        go("Start of this game", partial(model.show_ply, 0), ("Shift+Home",), starts_group=True),
        go("End of this game", partial(model.show_ply, maxsize), ("Shift+End",)),
        own("Play against…", model.ask_to_play, ("H",)),
        own("Choose the engine…", ask_engine, ("E",), has_engine),
        own("Learn cases from a PGN file", partial(import_export.learn, model), ("L",)),
        own("Fork without this case", model.play_without_case, ("Delete",), has_own_case),
        own("Type a move", board.ask_move, ("M",), shown, starts_group=True),
        own("Flip the board", model.flip, ("F",), shown),
        own("Arrows", board.toggle_arrows, ("A",), shown, lambda: board.arrows),
        own(
            "Explore from this position",
            exploration.toggle,
            ("X",),
            shown,
            exploring,
            starts_group=True,
        ),
        own("Take back an explored move", exploration.take_back, ("Backspace",), exploring),
        own("Next variation", exploration.next_variation, ("V",), has_variation),
        own("Search the games", games.ask_search, ("Ctrl+F",), lambda: model.browser),
        own("Try cancelled work again", model.app.jobs.retried.emit, ("R",), shown),
        edit(
            "Copy the position as FEN",
            partial(import_export.copy_position, model),
            ("Ctrl+Shift+C",),
            shown,
            starts_group=True,
        ),
        edit(
            "Copy the game as PGN", partial(import_export.copy_game, model), ("Ctrl+Alt+C",), shown
        ),
        edit("Paste a FEN or PGN", partial(import_export.paste, model), ("Ctrl+V",)),
        export(
            "The games as PGN…",
            partial(import_export.export_games, model, games),
            (),
            lambda: model.browser or has_results() or model.edits,
            starts_group=True,
        ),
        export(
            "The curves as CSV or JSON…",
            partial(import_export.export_curves, model),
            (),
            has_results,
        ),
    ]
