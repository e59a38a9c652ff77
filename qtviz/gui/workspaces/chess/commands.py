"""The workspace's own menu entries and keys."""

from __future__ import annotations

from functools import partial
from sys import maxsize
from typing import TYPE_CHECKING

from qtviz.gui.model.commands import Command
from qtviz.gui.workspaces.chess import import_export
from qtviz.gui.workspaces.chess.match_dialog import choose_engine

if TYPE_CHECKING:
    from qtviz.gui.workspaces.chess.workspace import ChessWorkspace


def chess_commands(workspace: ChessWorkspace) -> list[Command]:
    board, detour = workspace.board, workspace.detour

    def shown() -> object:
        return workspace.moment

    def exploring() -> bool:
        return detour.place is not None

    def has_variation() -> object:
        return workspace.place and workspace.place.alternatives

    def has_results() -> object:
        return workspace.player and len(workspace.player.run.record["games"])

    def has_engine() -> object:
        return workspace.moment and "engine" in workspace.moment.sides

    def has_own_case() -> object:
        found = workspace.moment and workspace.bases.case_in_view(workspace.moment)
        return found and found.run.id == workspace.source_id

    def ask_engine() -> None:
        if workspace.player:
            choose_engine(workspace, workspace.player)

    own, edit, export = (partial(Command, menu) for menu in ("Workspace", "Edit", "Export"))
    go = partial(Command, "Go", enabled=shown)
    return [
        go(
            "Start of this game", partial(workspace.show_ply, 0), ("Shift+Home",), starts_group=True
        ),
        go("End of this game", partial(workspace.show_ply, maxsize), ("Shift+End",)),
        own("Play against…", workspace.ask_to_play, ("H",)),
        own("Choose the engine…", ask_engine, ("E",), has_engine),
        own("Learn cases from a PGN file", partial(import_export.learn, workspace), ("L",)),
        own("Fork without this case", workspace.play_without_case, ("Delete",), has_own_case),
        own("Type a move", board.ask_move, ("M",), shown, starts_group=True),
        own("Flip the board", board.flip, ("F",), shown),
        own("Arrows", board.toggle_arrows, ("A",), shown, lambda: board.arrows),
        own(
            "Explore from this position", detour.toggle, ("X",), shown, exploring, starts_group=True
        ),
        own("Take back an explored move", detour.take_back, ("Backspace",), exploring),
        own("Next variation", detour.vary, ("V",), has_variation),
        own("Search the games", workspace.games.ask_search, ("Ctrl+F",), lambda: workspace.reading),
        own("Try cancelled work again", workspace.app.jobs.retried.emit, ("R",), shown),
        edit(
            "Copy the position as FEN",
            partial(import_export.copy_position, workspace),
            ("Ctrl+Shift+C",),
            shown,
            starts_group=True,
        ),
        edit(
            "Copy the game as PGN",
            partial(import_export.copy_game, workspace),
            ("Ctrl+Alt+C",),
            shown,
        ),
        edit("Paste a FEN or PGN", partial(import_export.paste, workspace), ("Ctrl+V",)),
        export(
            "The games as PGN…",
            partial(import_export.export_games, workspace),
            (),
            lambda: workspace.reading or has_results(),
            starts_group=True,
        ),
        export(
            "The curves as CSV or JSON…",
            partial(import_export.export_curves, workspace),
            (),
            has_results,
        ),
    ]
