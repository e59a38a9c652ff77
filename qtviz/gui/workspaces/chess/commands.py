"""The workspace's own menu entries and keys."""

from functools import partial
from itertools import starmap
from sys import maxsize

import chess

from qtviz.chess.pgn.annotated import SYMBOLS
from qtviz.gui.model import prompts
from qtviz.gui.model.commands import Command
from qtviz.gui.workspaces.chess import import_export
from qtviz.gui.workspaces.chess.analysis import AnalysisPanel
from qtviz.gui.workspaces.chess.board import BoardPanel
from qtviz.gui.workspaces.chess.case_quality import CaseQualityPanel
from qtviz.gui.workspaces.chess.engine_choice import ask_for_engine
from qtviz.gui.workspaces.chess.games import GamesPanel
from qtviz.gui.workspaces.chess.human import human_commands
from qtviz.gui.workspaces.chess.match_dialog import choose_engine
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.note_dialog import MOVE_GLYPHS, NoteDialog
from qtviz.gui.workspaces.chess.tags_dialog import TagsDialog


def note_commands(model: ChessModel) -> list[Command]:
    """Those that act on the move shown. The move list offers them too, on a right click."""
    notes, exploration, edit = model.notes, model.exploration, partial(Command, "Edit")

    def annotate() -> None:
        if place := exploration.shown:
            exploration.pause_for_input()
            prompts.accepted(NoteDialog(model, place))

    def moved() -> object:
        return exploration.shown and exploration.shown.ply

    def in_variation() -> object:
        return exploration.shown and exploration.shown.line.fork

    def has_arrows() -> object:
        return (place := exploration.shown) and place.line.note(place.ply).drawn

    def glyph(nag: int, name: str) -> Command:
        toggle = partial(notes.toggle_glyph, nag)
        return edit(f"{name} ({SYMBOLS[nag]})", toggle, (str(nag),), moved, starts_group=nag == 1)

    make_main = partial(notes.promote, to_main_line=True)
    return [
        edit("Annotate this move…", annotate, ("C",), lambda: model.moment, starts_group=True),
        edit("Promote this variation", notes.promote, ("P",), in_variation),
        edit("Make this the main line", make_main, ("Shift+P",), in_variation),
        edit("Delete from this move", notes.delete, ("Shift+Delete",), moved),
        edit("Erase the drawn arrows", partial(notes.draw, ()), ("Shift+A",), has_arrows),
        *starmap(glyph, MOVE_GLYPHS.items()),
    ]


def engine_commands(
    model: ChessModel, analysis: AnalysisPanel, case_quality: CaseQualityPanel
) -> list[Command]:
    def ask_engine() -> None:
        if model.player and model.moment and "engine" in model.moment.sides:
            choose_engine(model.workspace, model.player)
        elif ask_for_engine(model.workspace, remember=True):
            analysis.restart()
            case_quality.invalidate()

    own, go = (partial(Command, menu, enabled=lambda: model.moment) for menu in ("Workspace", "Go"))
    running = analysis.running.isChecked
    return [
        own("Engine analysis", analysis.toggle, ("Shift+E",), checked=running, starts_group=True),
        own("Find this game's mistakes", analysis.analyse_game, ("B",)),
        own(
            "Are cases better than the search?",
            case_quality.ask,
            ("Q",),
            enabled=lambda: model.has_results,
        ),
        Command("Workspace", "Choose the engine…", ask_engine, ("E",)),
        go("Next mistake", analysis.next_mistake, ("J",), starts_group=True),
        go("Previous mistake", partial(analysis.next_mistake, -1), ("Shift+J",)),
    ]


def chess_commands(model: ChessModel, board: BoardPanel, games: GamesPanel) -> list[Command]:
    exploration = model.exploration

    def shown() -> object:
        return model.moment

    def exploring() -> bool:
        return exploration.place is not None

    def has_variation() -> object:
        return exploration.shown and exploration.shown.alternatives

    def has_games() -> object:
        own_game = model.moment and "human" in model.moment.sides and model.moment.line.moves
        return model.browser or model.has_results or model.edits or own_game

    def in_file() -> object:
        return model.browser and model.browser.database.games and model.moment

    def edit_tags() -> None:
        if model.moment:
            exploration.pause_for_input()
            prompts.accepted(TagsDialog(model, model.moment.line))

    def has_own_case() -> object:
        found = model.moment and model.bases.case_in_view(model.moment)
        return found and found.run.id == model.workspace.source_id

    own, edit, export = (partial(Command, menu) for menu in ("Workspace", "Edit", "Export"))
    go = partial(Command, "Go", enabled=shown)
    return [
        go("Start of this game", partial(model.show_ply, 0), ("Shift+Home",), starts_group=True),
        go("End of this game", partial(model.show_ply, maxsize), ("Shift+End",)),
        own("Play against…", model.ask_to_play, ("H",)),
        own("New game to annotate", lambda: model.notes.new_game(chess.Board()), ("N",)),
        own("Learn cases from a PGN file", partial(import_export.learn, model), ("L",)),
        own("Fork without this case", model.play_without_case, ("Delete",), has_own_case),
        *human_commands(model),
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
        own("Step back while exploring", exploration.take_back, ("Backspace",), exploring),
        own("Next variation", exploration.next_variation, ("V",), has_variation),
        own(
            "Previous variation",
            partial(exploration.next_variation, back=True),
            ("Shift+V",),
            has_variation,
        ),
        own("Search the games", games.ask_search, ("Ctrl+F",), lambda: model.browser),
        own("Try cancelled work again", model.app.jobs.retried.emit, ("R",), shown),
        *note_commands(model),
        edit("The game's players, date and result…", edit_tags, ("G",), in_file, starts_group=True),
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
            has_games,
            starts_group=True,
        ),
        export(
            "The curves as CSV or JSON…",
            partial(import_export.export_curves, model),
            (),
            lambda: model.has_results,
        ),
    ]
