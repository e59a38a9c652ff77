"""Picking out and ordering the games of a PGN file."""

from typing import NamedTuple

import numpy as np

from qtviz.chess.pgn.database import PgnDatabase
from qtviz.runs.progress import Progress, silent, stage

_BATCH = 500
_KEY = np.dtype("U32")


class Query(NamedTuple):
    words: str = ""
    faulty: bool = False
    """Whether only games with a known problem are wanted."""
    by_tag: str = ""
    """Without one, and among equals, games keep the order of the file."""
    descending: bool = False

    def games_of(self, database: PgnDatabase, progress: Progress = silent) -> list[int]:
        """Among the games that are listed so far, counted from 0."""
        found = database.games.search(self.words, stage(progress, 0, 0.5 if self.by_tag else 1))
        if self.faulty:
            found = [game for game in found if game in database.problems]
        if self.by_tag:
            keys = np.empty(len(found), _KEY)  # NumPy sorts these without the GIL
            for first in range(0, len(found), _BATCH):
                progress(0.5 + 0.5 * first / len(found))
                keys[first : first + _BATCH] = [
                    database.games.tags(game).get(self.by_tag, "").casefold()
                    for game in found[first : first + _BATCH]
                ]
            found = np.take(found, keys.argsort(kind="stable")).tolist()
        return found[::-1] if self.descending else found
