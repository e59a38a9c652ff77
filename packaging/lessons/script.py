"""What every lesson is made of. Each shows seed 0, with captions filled in from what happened.

How typical a run is comes from playing seeds 1 to 20. tests/test_lessons.py checks every claim.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

import qtviz
from qtviz.files.store.contents import Bookmark, Contents, Tile
from qtviz.gui.workspaces.run_dialog import titled
from qtviz.runs.run import Run

OTHER_SEEDS = range(1, 21)


def domination(**settings: Any) -> Run[Any]:
    return titled(qtviz.play_domination(**settings).run)


def match(**settings: Any) -> Run[Any]:
    return titled(qtviz.play_chess(**settings).run)


class Lesson:
    def __init__(
        self, run: Run[Any], workspace: str, *panels: str, beside: Run[Any] | None = None
    ) -> None:
        self.contents = Contents({each.id: each for each in (beside, run) if each})
        self._usual = {
            "source": run.id,
            "cursor": run.steps,
            "workspace": workspace,
            "panels": panels,
        }

    def stop(self, caption: str, **place: Any) -> None:
        """`place` holds any fields of a `Bookmark`. `play` is how many steps lead up to it."""
        place = self._usual | place
        if steps := place.pop("play", 0):
            place["play_from"] = max(0, place["cursor"] - steps)
        if layout := place.get("layout"):
            place["panels"] = tuple(tile.panel for tile in layout)
        marks = (*self.contents.notes.bookmarks, Bookmark(note=caption, **place))
        self.contents = self.contents.with_notes(bookmarks=marks)

    def typical(self, run: Run[Any], note: str) -> None:
        typical = {**self.contents.notes.typical, run.id: note}
        self.contents = self.contents.with_notes(typical=typical)


def columns(*given: tuple[float, dict[str, float]]) -> tuple[Tile, ...]:
    """A layout from each column's width and its panels' heights, all of them proportions."""

    def edges(sizes: list[float]) -> list[tuple[float, float]]:
        return list(pairwise((np.cumsum([0, *sizes]) / sum(sizes)).round(4).tolist()))

    return tuple(
        Tile(panel=panel, box=(left, top, right, bottom))
        for (left, right), (_, rows) in zip(edges([w for w, _ in given]), given, strict=True)
        for (top, bottom), panel in zip(edges(list(rows.values())), rows, strict=True)
    )


def over_seeds(run: Run[Any], measure: Callable[[Run[Any]], Any]) -> np.ndarray:
    play = match if run.game == "chess" else domination
    return np.array([measure(play(**dict(run.settings) | {"seed": seed})) for seed in OTHER_SEEDS])
