"""Imported chess games: listing, searching and stepping through them, and learning their cases."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qtviz.chess.learning import ExternalGame, learn
from qtviz.chess.lines import Line
from qtviz.chess.pgn.collection import GameCollection, compiled_parser
from qtviz.chess.pgn.game import ImportedGame, Parser
from qtviz.chess.played import ChessRun
from qtviz.runs.game import EventKind, Game
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.record import EVENT, STEP, Record
from qtviz.runs.run import Run
from qtviz.runs.settings import Settings

REPLAY: Game[Settings] = Game(
    name="pgn",
    version=1,
    settings=Settings,
    step_name="ply",
    step_seconds=0.6,
    events=(EventKind("comment", "Comment or variation"),),
    check=lambda run: None,
    opening_steps=1,
)
"""An imported game as a kind of run. It is only stepped through, and never saved."""

_PAUSE_SECONDS = 0.001
_SORT_BATCH, _SORT_KEY = 500, np.dtype("U32")


def replay_of(line: Line) -> Run[Settings]:
    """A run whose cursor n + 1 stands for the position after n plies."""
    steps = np.arange(len(line.moves) + 1).astype([STEP])
    # A move with only a clock or an evaluation is no place to jump to.
    noted = [p for p in range(len(steps)) if line.note(p).comment or p in line.variations]
    events = np.array([(ply, 0) for ply in noted], EVENT)
    record = Record.empty().extended({"steps": steps, "events": events})
    return Run(REPLAY.name, REPLAY.version, f"Game {line.number + 1}", Settings(), record)


class PgnDatabase:
    """A PGN file's games and the problems found so far. Workers read while a window watches."""

    def __init__(self, text: str, name: str) -> None:
        self.games = GameCollection(text, name)
        self.problems: dict[int, str] = {}
        """By game, from 0."""
        self.checked = 0
        """How many games, from the first on, have been played through."""

    @property
    def all_checked(self) -> bool:
        return self.games.complete and self.checked == len(self.games)

    def read(
        self, index: int, progress: Progress = silent, parser: Parser | None = None
    ) -> ImportedGame:
        """A game, listing as far as it takes; the last game if there are fewer."""
        while index >= len(self.games) and self.games.index_more():
            progress(len(self.games) / (index + 1))
        if not self.games:
            return ImportedGame(1, {}, problem=f"{self.games.name} holds no games.")
        game = self.games.game(min(index, len(self.games) - 1), parser)
        if game.problem:
            self.problems[game.number - 1] = game.problem
        return game

    def index_and_check(self, progress: Progress = silent, most: int | None = None) -> None:
        """List every game and, unless there are over `most`, play through each for its problems.

        With no limit, that is done by the compiled move generator.
        """
        self.games.index_all(progress, _PAUSE_SECONDS)
        if most is not None and len(self.games) > most:
            return
        parser, rested = compiled_parser() if most is None else None, time.monotonic()
        for index in range(self.checked, len(self.games)):
            progress(index / len(self.games))
            self.read(index, parser=parser)
            self.checked = index + 1
            if time.monotonic() - rested > 2 * _PAUSE_SECONDS:  # lets the window have the GIL
                time.sleep(_PAUSE_SECONDS / 4)
                rested = time.monotonic()


class Query(NamedTuple):
    words: str = ""
    only_problems: bool = False
    by_tag: str = ""
    """Without one, and among equals, games keep the order of the file."""
    descending: bool = False

    def games_of(self, database: PgnDatabase, progress: Progress = silent) -> list[int]:
        """Among the games that are listed so far, counted from 0."""
        found = database.games.search(self.words, stage(progress, 0, 0.5 if self.by_tag else 1))
        if self.only_problems:
            found = [game for game in found if game in database.problems]
        if self.by_tag:
            keys = np.empty(len(found), _SORT_KEY)  # NumPy sorts these without the GIL
            for first in range(0, len(found), _SORT_BATCH):
                progress(0.5 + 0.5 * first / len(found))
                keys[first : first + _SORT_BATCH] = [
                    database.games.tags(game).get(self.by_tag, "").casefold()
                    for game in found[first : first + _SORT_BATCH]
                ]
            found = np.take(found, keys.argsort(kind="stable")).tolist()
        return found[::-1] if self.descending else found


def learn_from(collection: GameCollection, progress: Progress = silent) -> ChessRun:
    """A run with no steps whose cases are the collection's moves.

    `about["learned"]["skipped"]` has a line for each game that was not wholly learned.
    """
    collection.index_all(stage(progress, 0, 0.1))
    problems: list[str] = []

    def games() -> Iterator[ExternalGame]:
        for game in collection.games(stage(progress, 0.1, 1)):
            problems.extend(filter(None, [game.problem]))
            # A game that breaks off did not reach its result by the moves that could be read.
            yield ExternalGame(game.start, game.moves, "*" if game.problem else game.result)

    run = learn(games(), f"Cases from {collection.name}")
    learned = run.about["learned"]
    skipped = [*problems, *learned["skipped"]]
    return replace(run, about={**run.about, "learned": {**learned, "skipped": skipped}})
