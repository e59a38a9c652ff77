"""Leaving the game: for a variation, for moves that the user tries, or for a pasted position."""

from collections.abc import Callable

import chess

from qtviz.chess.lines import Place
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.playing import hold_still


class Detour:
    """It changes nothing in the document, and ends when something else moves the cursor."""

    def __init__(self, workspace: Workspace, moment: Callable[[], Moment | None]) -> None:
        self.place: Place | None = None
        """What the board shows in place of the moment at the cursor."""
        self.kept = False
        """Whether the board stays there while the cursor moves."""
        self.tries = 0
        """Rises whenever a line may have gained a move."""
        self._workspace, self._moment = workspace, moment
        self._left_at = 0

    @property
    def shown(self) -> Place | None:
        """What the board shows: the explored place, or else the game at the cursor."""
        moment = self._moment()
        return self.place or (moment.place if moment else None)

    @property
    def sideline(self) -> Place | None:
        """Its place, if that is off the game's own moves and the step keys are to follow it."""
        place, moment = self.place, self._moment()
        return (
            place if place and moment and place.line is not moment.line and not self.kept else None
        )

    def go(self, place: Place) -> None:
        """Show a place, with the cursor where its line leaves the game.

        A match is explored along its own moves too, so that the next move does not fork it.
        """
        moment, player = self._moment(), self._workspace.player
        if moment is None or player is None:
            return
        if not self.kept:
            hold_still(player, moment)
            if (anchor := place.anchor).line is moment.line and anchor.ply != moment.ply:
                player.seek(moment.line.first_cursor + anchor.ply)
        rejoins = place.line is moment.line and not (moment.run or self.kept)
        self.place, self._left_at = None if rejoins else place, player.cursor
        self._workspace.invalidate()

    def forget(self) -> None:
        self.place, self.kept = None, False

    def end(self) -> None:
        self.forget()
        self._workspace.invalidate()

    def follow(self, cursor: int) -> None:
        if cursor != self._left_at and not self.kept:
            self.place = None

    def toggle(self) -> None:
        if self.place:
            self.end()
        elif moment := self._moment():
            self.go(moment.place)
            self._workspace.panels["explorer"].bring_forward()

    def keep(self, kept: bool) -> None:
        if kept != self.kept and (place := self.shown):
            self.kept = kept
            self.go(place) if kept else self.end()

    def try_move(self, move: chess.Move) -> None:
        if place := self.shown:
            self.tries += 1
            self.go(place.after(move))

    def take_back(self) -> None:
        self.go(self.place.previous) if self.place and self.place.ply else self.end()

    def step(self, steps: int) -> None:
        """Along a sideline. Stepping back from its first move leads to the line that it left."""
        if place := self.sideline:
            for _ in range(abs(steps)):
                place = place.previous if steps < 0 else next(iter(place.continuations), place)
            self.go(place)

    def vary(self) -> None:
        """Go to the next of the moves that were given or tried in place of the last one."""
        if (place := self.shown) and (others := place.alternatives):
            self.go(others[0])
