"""Games and positions in and out: the clipboard, exports, and learning from a file."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from qtviz.chess.fen import playable_board
from qtviz.chess.lines import Line, Place
from qtviz.chess.pgn.collection import GameCollection
from qtviz.chess.pgn.database import Query, learn_from
from qtviz.chess.pgn.format import PGN_PATTERNS, write_pgn
from qtviz.chess.pgn_export import pgn_text
from qtviz.chess.results import result_columns
from qtviz.chess.schema import NO_GAME
from qtviz.files.exports.sheets import KINDS, write_sheet
from qtviz.files.store.contents import PgnText
from qtviz.gui.model import prompts
from qtviz.gui.workspaces.chess.games import GamesPanel
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.output import replacing
from qtviz.runs.progress import Progress, stage
from qtviz.session.compiling import COMPILER
from qtviz.session.opening import read_starting_cases

_RANKS = 8


def copy_position(model: ChessModel) -> None:
    if place := model.exploration.shown:
        _copy(model, place.board.fen(), "the position as FEN")


def copy_game(model: ChessModel) -> None:
    if (moment := model.moment) is None:
        return
    run, game, browser, edits = moment.run, moment.line.number, model.browser, model.edits

    def write(progress: Progress) -> str:
        if browser:
            return browser.database.games.text_of([game])
        assert run is not None
        return f"{pgn_text(run, game, edits.get(game, ''))}\n"

    model.app.jobs.start(
        "Copying the game",
        write,
        lambda text: _copy(model, text, "the game as PGN"),
        kernels="" if browser else "chess",
    )


def paste(model: ChessModel) -> None:
    """A FEN is explored; games join the document."""
    text, app = QGuiApplication.clipboard().text().strip(), model.app
    if text[:100].partition(" ")[0].count("/") == _RANKS - 1:
        try:
            board = playable_board(text)
        except ValueError as error:
            app.failed.emit(SettingError(f"The pasted FEN cannot be used: {error!s:.200}."))
            return
        if model.moment:
            model.exploration.go(Place(Line(board, number=NO_GAME, explored=True), 0))
            model.workspace.panels["explorer"].bring_forward()
        else:
            model.notes.new_game(board)
        return
    app.jobs.start(
        "Pasting",
        lambda _: GameCollection.from_text(text, "The clipboard's text"),
        lambda _: app.add(PgnText("Pasted games", text), "chess"),
    )


def learn(model: ChessModel) -> None:
    """Learn a case base from the PGN file on screen, or else from one that the user chooses."""
    app = model.app
    if browser := model.browser:
        games = browser.database.games
        name, work = games.name, partial(learn_from, games)
    elif paths := prompts.open_paths(
        model.workspace, "Learn cases from", [f"Chess games ({PGN_PATTERNS})"]
    ):
        name, work = paths[0].name, partial(read_starting_cases, paths[0], "chess")
    else:
        return
    app.jobs.start(f"Learning {name}", work, lambda run: app.add(run, "chess"), kernels="chess")


def export_games(model: ChessModel, game_list: GamesPanel) -> None:
    """A match's games, or those of a file that the game list shows, with the user's notes."""
    browser, player = model.browser, model.player
    if player is None:
        return
    run, edits = player.run, model.edits
    query = game_list.query(browser.database) if browser else Query()
    unlisted = len(edits.keys() - game_list.listed) if query.words or query.only_problems else 0
    if unlisted:
        question = f"The list leaves out {counted(unlisted, 'game')} that you edited."
        answers = {"Export all games": Query(), "Export the listed games": query}
        if not (answer := prompts.choice(model.workspace, "Export the games", question, *answers)):
            return
        query = answers[answer]

    def write(path: Path, progress: Progress) -> None:
        if browser is None:
            COMPILER.wait_for("chess", progress)
            write_pgn(run, path, progress, edits)
            return
        games = browser.database.games
        games.index_all(stage(progress, 0, 0.4))
        wanted = query.games_of(browser.database, stage(progress, 0.4, 0.8))
        with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
            for done, piece in enumerate(games.pieces(wanted)):
                progress(0.8 + 0.2 * min(1, done / max(1, len(wanted))))
                file.write(piece)

    name = f"{Path(browser.pgn.name).stem} exported" if browser else run.name
    path = prompts.save_path(model.workspace, "Export the games", name, {".pgn": "Chess games"})
    model.app.write(path, write)


def export_curves(model: ChessModel) -> None:
    if (moment := model.moment) and (run := moment.run):
        model.app.write(
            prompts.save_path(model.workspace, "Export the curves", run.name, KINDS),
            lambda path, progress: write_sheet(result_columns(run), path, progress),
        )


def _copy(model: ChessModel, text: str, what: str) -> None:
    QGuiApplication.clipboard().setText(text)
    model.app.status_message.emit(f"Copied {what}")
