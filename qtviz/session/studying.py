"""Learning chess cases from a PGN file."""

from collections.abc import Iterator
from dataclasses import replace

from qtviz.chess.learning import ForeignGame, learn
from qtviz.chess.played import ChessRun
from qtviz.files.pgn.collection import GameCollection
from qtviz.runs.progress import Progress, silent, stage


class _Games:
    """A collection's games, parsed one at a time as the learner reaches them."""

    def __init__(self, collection: GameCollection) -> None:
        self._collection = collection
        self.problems: list[str] = []

    def __len__(self) -> int:
        return len(self._collection)

    def __contains__(self, game: object) -> bool:
        return False

    def __iter__(self) -> Iterator[ForeignGame]:
        for game in self._collection.games():
            if game.problem:
                self.problems.append(game.problem)
            # A game that breaks off did not reach its result by the moves that could be read.
            yield ForeignGame(game.start, game.moves, "*" if game.problem else game.result)


def learn_from(collection: GameCollection, progress: Progress = silent) -> ChessRun:
    """A run with no steps whose cases are the collection's moves.

    `about["learned"]["skipped"]` has a line for each game that was not wholly learned.
    """
    collection.index_all(stage(progress, 0, 0.1))
    games = _Games(collection)
    run = learn(games, f"Cases from {collection.name}", progress=stage(progress, 0.1, 1))
    learned = run.about["learned"]
    skipped = [*games.problems, *learned["skipped"]]
    return replace(run, about={**run.about, "learned": {**learned, "skipped": skipped}})
