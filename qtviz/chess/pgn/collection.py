"""The games of a PGN file, listed bit by bit and read on demand."""

import re
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from qtviz.chess.pgn.export import in_export_format, tag_line, tag_section
from qtviz.chess.pgn.game import ImportedGame, Parser, read_game
from qtviz.chess.pgn.movetext import read_movetext
from qtviz.chess.pgn.syntax import TAG_START, Span, find_games, read_tags
from qtviz.runs.compression import read_compressed_text
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent, stage

BATCH = 250
"""How many games are listed in about a millisecond."""

_GAMES_WORTH_COMPILING = 450
"""python-chess plays through fewer games in the time that Numba takes to load."""

_GAME_TAGS = {"Event", "White", "Black", "Result", "FEN"}
_QUERY_WORD = re.compile(r'[^\s,"\\\[\]]+')
_PLY_COUNT = re.compile(r'(?<=\[PlyCount ")\d+')
_NON_ASCII = re.compile(r"[^\0-\x7f]+")


def compiled_parser() -> Parser:
    from qtviz.chess.notation import read_sans

    return read_sans


class GameCollection:
    """Games by index, from 0. The list only grows: any thread may read while another extends it."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self.complete = False
        """Whether every game is listed."""
        self.edits: Mapping[int, str] = {}
        """By game: the movetext that replaces the file's."""
        self.tag_edits: Mapping[int, Mapping[str, str]] = {}
        """For some of those games: the tags that replace the file's. "" removes one."""
        self._spans: list[Span] = []
        self._unlisted = find_games(text)
        self._searchable: list[str] = []
        """The values of each game's tags, folded, as far as a search has needed them."""
        self._listing, self._folding = threading.Lock(), threading.Lock()

    @classmethod
    def from_text(cls, text: str, name: str) -> Self:
        """A collection with its first games listed. Raises `FileError` if the text is not PGN."""
        games = cls(text, name)
        games.index_more()
        if not any(
            games.tags(index).keys() & _GAME_TAGS or games.game(index).moves
            for index in range(len(games))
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
        return 1.0 if self.complete else self._spans[-1][-1] / len(self.text)

    def index_more(self) -> bool:
        """List another batch of games, and say whether any may be left."""
        with self._listing:
            batch = list(islice(self._unlisted, BATCH))
            self._spans += batch
            self.complete = len(batch) < BATCH
        return not self.complete

    def index_all(self, progress: Progress = silent, pause: float = 0.0) -> None:
        """List the rest. On a worker, `pause=0.001` lets the window run between batches."""
        while self.index_more():
            progress(self.share_indexed)
            if pause:
                time.sleep(pause)

    def tags(self, index: int) -> dict[str, str]:
        """A listed game's tags, without reading its moves."""
        tags, edits = read_tags(self.text, self._spans[index][0])[0], self.tag_edits.get(index, {})
        return {name: value for name, value in {**tags, **edits}.items() if edits.get(name) != ""}

    def search(self, query: str, progress: Progress = silent) -> list[int]:
        """The listed games whose tags hold every word, in any case or accents."""
        words, listed = _QUERY_WORD.findall(_folded(query)), len(self)
        found: list[int] = []
        edited = {i: _folded(" ".join(self.tags(i).values())) for i in self.tag_edits if i < listed}
        for first in range(0, listed, BATCH):
            progress(first / listed)
            stop = min(first + BATCH, listed)
            batch: Iterable[int] = range(first, stop)
            for word in words:
                searchable = self._searchable_up_to(stop)
                batch = [index for index in batch if word in edited.get(index, searchable[index])]
            found += batch
        return found

    def _searchable_up_to(self, stop: int) -> list[str]:
        with self._folding:
            self._searchable += [
                _folded(TAG_START.sub("", self.text[start:moves]))
                for start, moves, _ in self._spans[len(self._searchable) : stop]
            ]
        return self._searchable

    def game(self, index: int, parser: Parser | None = None) -> ImportedGame:
        """A listed game, read afresh."""
        return read_game(index + 1, self.tags(index), self.movetext(index), parser)

    def movetext(self, index: int) -> str:
        return self.edits.get(index) or self.text[slice(*self._spans[index][1:])]

    def games(
        self, progress: Progress = silent, *, compiled: bool = True
    ) -> Iterator[ImportedGame]:
        """Every game in turn. The `compiled` move generator needs Numba, and reads them sooner."""
        parser = compiled_parser() if compiled else None
        self.index_all(stage(progress, 0, 0.03))
        for index in range(len(self)):
            progress(0.03 + 0.97 * index / len(self))
            yield self.game(index, parser)

    def text_of(self, indices: Iterable[int]) -> str:
        """Listed games in the standard's export layout, with their moves and notes as written."""
        return "".join(
            in_export_format(read_tags(self._tag_text(index), 0)[0], self.movetext(index))
            for index in indices
        )

    def pieces(self, indices: Sequence[int] | None = None) -> Iterator[str]:
        """The file as it was written but for the edits, or only some of its listed games."""
        if indices is not None and list(indices) != list(range(len(self))):
            yield from map(self._alone, indices)
            return
        done = 0
        for index in sorted(game for game in self.edits if game < len(self)):
            start, moves, end = self._spans[index]
            if self.edits[index] == self.text[moves:end] and index not in self.tag_edits:
                continue
            yield _with_empty_line(self.text[done:start])
            if moves > start and (movetext := self.movetext(index)).strip():
                gap = movetext.removesuffix(movetext.lstrip())
                game = _with_empty_line(self._tag_text(index) + gap) + movetext.lstrip()
            else:  # Without tags, or with no movetext, it would run into its neighbour.
                game = self.text_of([index])
            yield _with_empty_line(game) if end < len(self.text) else game
            done = end
        yield self.text[done:]

    def _alone(self, index: int) -> str:
        """A game is given the tags or the result without which it would run into its neighbour."""
        tags, moves = self._tag_text(index).lstrip(), self.movetext(index).rstrip()
        whole = tags and moves.endswith(("1-0", "0-1", "1/2-1/2", "*"))
        return f"{tags}{moves}\n\n" if whole else self.text_of([index])

    def _tag_text(self, index: int) -> str:
        """As written, unless one was changed. `PlyCount` follows an edit of the main line."""
        start, moves, end = self._spans[index]
        tags = self.text[start:moves]
        edits = self.tag_edits.get(index, {})
        if edits.keys() & read_tags(tags, 0)[0].keys():
            tags = tag_section(self.tags(index)).rstrip()
        else:
            tags += "".join(f"\n{tag_line(name, value)}" for name, value in edits.items() if value)
        if index in self.edits:
            plies = len(read_movetext(self.edits[index]).sans)
            if plies != len(read_movetext(self.text[moves:end]).sans):
                return _PLY_COUNT.sub(str(plies), tags)
        return tags


class GameSummary(NamedTuple):
    white: str
    black: str
    result: str
    plies: int


class Summary(NamedTuple):
    games: list[GameSummary]
    """All but those of other variants. A bad game counts the plies before its problem."""
    problems: list[str]


def open_pgn(path: Path | str, progress: Progress = silent) -> GameCollection:
    """A file's games, with the first few listed. The file may be compressed."""
    text = read_compressed_text(Path(path), ".pgn", progress)
    return GameCollection.from_text(text, Path(path).name)


def summarize(collection: GameCollection, progress: Progress = silent) -> Summary:
    """Play through every main line."""
    collection.index_all(stage(progress, 0, 0.03))
    summary = Summary([], [])
    for game in collection.games(progress, compiled=len(collection) >= _GAMES_WORTH_COMPILING):
        if not game.skipped:
            white, black = game.tags.get("White", "?"), game.tags.get("Black", "?")
            summary.games.append(GameSummary(white, black, game.result, len(game.moves)))
        if game.problem:
            summary.problems.append(game.problem)
    return summary


def _with_empty_line(text: str) -> str:
    """Many programs read a game only if empty lines part its tags and its moves from all else."""
    body = text.rstrip()
    return f"{body}\n\n" if body and text.count("\n", len(body)) < 2 else text


def _folded(text: str) -> str:
    if not text.isascii():
        text = _NON_ASCII.sub(lambda run: _without_accents(run[0]), text)
    return text.lower()


@lru_cache(maxsize=1 << 12)
def _without_accents(letters: str) -> str:
    """Without case or accents."""
    parts = unicodedata.normalize("NFKD", letters.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))
