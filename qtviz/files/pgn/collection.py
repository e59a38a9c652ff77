"""The games of a PGN file, listed bit by bit and read on demand."""

import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice, starmap
from pathlib import Path
from typing import NamedTuple, Self

from qtviz.files.pgn.game import ImportedGame, read_game
from qtviz.files.pgn.syntax import Span, find_games, read_tags
from qtviz.files.text import read_text
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent, stage

BATCH = 40
"""How many games are listed in about a millisecond."""
_SHARE = 50
_WORTH_PROCESSES = 2000
"""Fewer games take less time than starting processes would save."""

Unread = tuple[int, dict[str, str], str]
"""A game's number, tags and movetext."""


class GameCollection:
    """Games by index, from 0. The list only grows: any thread may read while another extends it."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self.complete = False
        """Whether every game is listed."""
        self._spans: list[Span] = []
        self._searchable: list[str] = []
        self._unlisted = find_games(text)
        self._listing = threading.Lock()

    @classmethod
    def from_text(cls, text: str, name: str) -> Self:
        """A collection with its first games listed. Raises `FileError` if the text is not PGN."""
        games = cls(text, name)
        games.index_more()
        if not any(
            game.moves or game.tags.keys() & {"Event", "White", "Black", "Result", "FEN"}
            for game in map(games.game, range(len(games)))
        ):
            raise FileError(
                f'{name} is not PGN: it has no tags such as [White "…"] and no moves such as 1. e4.'
            )
        return games

    def __len__(self) -> int:
        """How many games are listed so far."""
        return len(self._spans)

    @property
    def share_indexed(self) -> float:
        """How much of the text is listed, 0 to 1."""
        return 1.0 if self.complete else self._spans[-1].end / len(self.text)

    def index_more(self, count: int = BATCH) -> bool:
        """List up to `count` more games, and say whether any may be left."""
        with self._listing:
            goal = len(self) + count
            for span, tags in islice(self._unlisted, count):
                self._searchable.append(_folded("\n".join(tags.values())))
                self._spans.append(span)
            if len(self) < goal:
                self.complete = True
        return not self.complete

    def index_all(self, progress: Progress = silent, pause: float = 0.0) -> None:
        """List the rest. On a worker, `pause=0.001` lets the window run between batches."""
        while self.index_more():
            progress(self.share_indexed)
            if pause:
                time.sleep(pause)

    def tags(self, index: int) -> dict[str, str]:
        """A listed game's tags, without reading its moves."""
        return read_tags(self.text, self._spans[index].start)[0]

    def search(self, query: str, start: int = 0) -> list[int]:
        """The listed games from `start` on whose tags hold every word, in any case or accents."""
        found, searchable = list(range(start, len(self))), self._searchable
        for word in _folded(query).replace(",", " ").split():
            found = [index for index in found if word in searchable[index]]
        return found

    def game(self, index: int) -> ImportedGame:
        """A listed game, read afresh."""
        return read_game(*self.unread(index))

    def unread(self, index: int) -> Unread:
        """What `read_game` needs of a listed game."""
        span = self._spans[index]
        return index + 1, self.tags(index), self.text[span.moves : span.end]

    def text_of(self, indices: Iterable[int]) -> str:
        """Listed games as they were written."""
        spans = (self._spans[index] for index in indices)
        return "".join(f"{self.text[span.start : span.end].strip()}\n\n" for span in spans)

    def games(self, progress: Progress = silent) -> Iterator[ImportedGame]:
        """Every game in turn, listing more as needed."""
        index = 0
        while self.index_more(0 if index < len(self) else BATCH) or index < len(self):
            progress(self._spans[index].start / len(self.text))
            yield self.game(index)
            index += 1


class GameSummary(NamedTuple):
    white: str
    black: str
    result: str
    plies: int


class Summary(NamedTuple):
    games: list[GameSummary]
    """All but those of other variants. A bad game counts the plies before its problem."""
    problems: list[str]


def open_pgn(path: Path | str) -> GameCollection:
    """A file's games, with the first few listed."""
    return GameCollection.from_text(read_text(Path(path)), Path(path).name)


def summarize(collection: GameCollection, progress: Progress = silent, jobs: int = 1) -> Summary:
    """Play through every main line; those of a long file in `jobs` processes (-1: one a core)."""
    collection.index_all(stage(progress, 0, 0.05))
    starts = range(0, len(collection), _SHARE)
    shares = (
        list(map(collection.unread, range(start, min(start + _SHARE, len(collection)))))
        for start in starts
    )
    parts: Iterable[Summary] = map(_summary_of, shares)
    if jobs != 1 and len(collection) >= _WORTH_PROCESSES:
        from joblib import Parallel, delayed

        parts = Parallel(jobs, return_as="generator")(map(delayed(_summary_of), shares))
    summary = Summary([], [])
    for done, part in enumerate(parts, 1):
        summary.games.extend(part.games)
        summary.problems.extend(part.problems)
        progress(0.05 + 0.95 * done / len(starts))
    return summary


def _summary_of(games: list[Unread]) -> Summary:
    summary = Summary([], [])
    for game in starmap(read_game, games):
        if not game.skipped:
            white, black = game.tags.get("White", "?"), game.tags.get("Black", "?")
            summary.games.append(GameSummary(white, black, game.result, len(game.moves)))
        if game.problem:
            summary.problems.append(game.problem)
    return summary


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
