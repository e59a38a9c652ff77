"""The user's own moves, comments, glyphs and arrows, as undoable edits of the document."""

from collections.abc import Callable, Sequence

import chess

from qtviz.chess.lines import Line, Place, Stroke, spell_result
from qtviz.chess.pgn.editing import GameEditor
from qtviz.chess.pgn.export import tag_section
from qtviz.chess.schema import NO_GAME
from qtviz.files.store.contents import PgnText
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.workspaces.chess.exploration import Exploration
from qtviz.runs.errors import SettingError


def _has(game: Line, place: Place) -> bool:
    """A match can play on, or be cut short, while one of its earlier places is on the board."""
    path = Place(place.line, max(place.ply, bool(place.line.fork))).path
    found = game.find(path, place.line)
    return (found.path, found.line.address) == (path, place.line.address)


class GameNotes:
    """Each method that takes no place acts on the position that the board shows."""

    def __init__(
        self, workspace: Workspace, exploration: Exploration, line_of: Callable[[int], Line]
    ) -> None:
        """`line_of` gives a game of the source as it now is, by its number."""
        self._workspace, self._app = workspace, workspace.app
        self._exploration, self._line_of = exploration, line_of

    def edit(
        self,
        label: str,
        place: Place,
        change: Callable[[GameEditor], object],
        then_play: Sequence[chess.Move] = (),
    ) -> None:
        """Change the game of a place in one step of the undo history, or raise `SettingError`.

        A position that belongs to no game becomes a new one. `then_play` are moves that the change
        adds after the place; the board follows them.
        """
        game = place.anchor.line
        if game.number != NO_GAME:
            game = self._line_of(game.number)
            if not _has(game, place):
                raise SettingError("The game has changed, and no longer has this position.")
        if then_play and game.played and not game.moves:  # PGN has no variation without a move
            game = Line(game.start, number=NO_GAME)
        editor, wanted = GameEditor(game), [*place.path, *then_play]
        before, at_end = editor.movetext, place.ply == len(game.moves)
        change(editor)
        if (movetext := editor.movetext) == before:
            return
        if game.number == NO_GAME:
            self.new_game(game.start, movetext, place.ply + len(then_play) * at_end)
            return
        source, number = self._workspace.source_id, game.number
        self._app.edit(
            f"{label} in game {number + 1:,}", lambda now: now.with_game(source, number, movetext)
        )
        if game.tags and game.result != "*" and self._line_of(number).moves != game.moves:
            self._app.status_message.emit(
                f"The main line has changed, and the result is still {spell_result(game.result)}. "
                "G edits it."
            )
        if then_play:
            self._exploration.go(self._line_of(number).find(wanted))

    def try_edit(
        self,
        label: str,
        place: Place,
        change: Callable[[GameEditor], object],
        then_play: Sequence[chess.Move] = (),
    ) -> bool:
        """The same, but for a change that is refused the window says why, and this is False."""
        try:
            self.edit(label, place, change, then_play)
        except SettingError as error:
            self._app.failed.emit(error)
            return False
        return True

    def new_game(self, start: chess.Board, movetext: str = "", plies: int = 0) -> None:
        """Add a file of one game to the document, and show it after some plies."""
        tags = {"Event": "Analysis"}
        if start.fen() != chess.STARTING_FEN:
            tags |= {"SetUp": "1", "FEN": start.fen()}
        if start.chess960:
            tags["Variant"] = "Chess960"
        taken = sum(pgn.name.startswith("Analysis") for pgn in self._app.contents.pgns.values())
        text = tag_section(tags) + f"{movetext} *".strip() + "\n"
        self._app.add(PgnText(f"Analysis {taken + 1}", text), "chess")
        self._workspace.visit(self._workspace.bookmark().model_copy(update={"cursor": plies + 1}))

    def play(self, *moves: chess.Move) -> None:
        """Follow the moves that are there already, and add the rest."""
        if (place := self._exploration.shown) is None:
            return
        while moves and (known := place.after(moves[0])):
            place, moves = known, moves[1:]
        if moves:
            label = f"add {place.board.san(moves[0])}"
            self.try_edit(label, place, lambda editor: editor.add_moves(place, moves), moves)
        else:
            self._exploration.go(place)

    def toggle_stroke(self, stroke: Stroke) -> None:
        """Drawing an arrow again removes it or, in another colour, recolours it."""
        if place := self._exploration.shown:
            drawn = place.line.note(place.ply).drawn
            others = [each for each in drawn if each[:2] != stroke[:2]]
            self.draw(others if stroke in drawn else [*others, stroke])

    def draw(self, strokes: Sequence[Stroke]) -> None:
        self._here("change the arrows", lambda editor, place: editor.set_drawn(place, strokes))

    def toggle_glyph(self, nag: int) -> None:
        def toggle(editor: GameEditor, place: Place) -> None:
            if nag in (nags := editor.nags(place)):
                editor.set_nags(place, [each for each in nags if each != nag])
            else:
                editor.set_glyph(place, nag)

        self._here("change a glyph", toggle)

    def promote(self, *, to_main_line: bool = False) -> None:
        self._here(
            "promote a variation",
            lambda editor, place: editor.promote(place, to_main_line=to_main_line),
        )

    def delete(self) -> None:
        if (place := self._exploration.shown) and place.ply:
            self._here(f"delete from {place.line.label(place.ply)}", GameEditor.delete)

    def _here(self, label: str, change: Callable[[GameEditor, Place], object]) -> None:
        if place := self._exploration.shown:
            self.try_edit(label, place, lambda editor: change(editor, place))
