"""Showing a position off the game: a variation, the user's own moves or a pasted position."""

from collections.abc import Callable

from qtviz.chess.lines import Place
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.workspaces.chess.moment import Moment


class Exploration:
    """It changes nothing in the document, and ends when something else moves the cursor."""

    def __init__(self, workspace: Workspace, moment: Callable[[], Moment | None]) -> None:
        self.place: Place | None = None
        """What the board shows in place of the moment at the cursor."""
        self.pinned = False
        """Whether the board stays there while the cursor moves."""
        self._workspace, self._moment = workspace, moment
        self._start_cursor = 0

    @property
    def shown(self) -> Place | None:
        """What the board shows: the explored place, or else the game at the cursor."""
        moment = self._moment()
        return self.place or (moment.place if moment else None)

    @property
    def sideline(self) -> Place | None:
        """Its place, if that is off the game's own moves and the step keys are to follow it."""
        place, moment = self.place, self._moment()
        off_game = place and moment and (place.line is not moment.line or place.line.explored)
        return place if off_game and not self.pinned else None

    def pause_for_input(self) -> None:
        """Pause while the user picks a move, unless the game is already waiting for one."""
        moment, player = self._moment(), self._workspace.player
        if moment and player and player.playing and moment.mover != "human":
            player.pause()
            player.seek(player.cursor)

    def go(self, place: Place) -> None:
        """Show a place, with the cursor where its line leaves the game.

        A match is explored along its own moves too, so that the next move does not fork it.
        """
        moment, player = self._moment(), self._workspace.player
        if moment is None or player is None:
            return
        if not self.pinned:
            self.pause_for_input()
            game, ply = place.anchor
            if place.line.fork and place.path[ply] == game.moves[ply]:
                ply += 1  # A variation from a game's end starts by repeating the last move.
            if game.number == moment.line.number and not game.explored and ply != moment.ply:
                player.seek(moment.line.first_cursor + ply)
        rejoins = place.line is moment.line and not (moment.run or self.pinned)
        self.place, self._start_cursor = None if rejoins else place, player.cursor
        self._workspace.invalidate()

    def forget(self) -> None:
        self.place, self.pinned = None, False

    def end(self) -> None:
        self.forget()
        self._workspace.invalidate()

    def follow(self, cursor: int) -> None:
        if cursor != self._start_cursor and not self.pinned:
            self.place = None

    def toggle(self) -> None:
        if self.place:
            self.end()
        elif moment := self._moment():
            self.go(moment.place)
            self._workspace.panels["explorer"].bring_forward()

    def pin(self, pinned: bool) -> None:
        if pinned != self.pinned and (place := self.shown):
            self.pinned = pinned
            self.go(place) if pinned else self.end()

    def take_back(self) -> None:
        self.go(self.place.previous) if self.place and self.place.ply else self.end()

    def step(self, steps: int) -> None:
        """Along a sideline. Stepping back from its first move leads to the line that it left."""
        if place := self.shown:
            for _ in range(abs(steps)):
                place = place.previous if steps < 0 else next(iter(place.continuations), place)
            self.go(place)

    def next_variation(self, *, back: bool = False) -> None:
        """Go to the next or the previous of the moves that were given in place of the last one."""
        if (place := self.shown) and (others := place.alternatives):
            self.go(others[-back])
