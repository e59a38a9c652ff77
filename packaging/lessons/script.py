"""What every lesson is made of. Each shows seed 0, with captions filled in from what happened.

How typical a run is comes from playing seeds 1 to 20. tests/test_lessons.py checks the claims.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

import qtviz
from qtviz.files.store.contents import Bookmark, Contents, Pointer, Question, Tile
from qtviz.runs.run import Run
from qtviz.session.analyses import finished_analyses

OTHER_SEEDS = range(1, 21)


class Lesson:
    def __init__(self, run: Run[Any], workspace: str, *panels: str) -> None:
        self.contents = Contents().with_run(run)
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

    def add(self, run: Run[Any], typical: str = "") -> None:
        """Include a run, with its answer to "How typical is this?"."""
        self.contents = with_run(self.contents, run, typical)


def with_run(contents: Contents, run: Run[Any], typical: str = "") -> Contents:
    """Imported tables get their analysis too, so that they open before anything is compiled."""
    contents = contents.with_run(run)
    if run.game == "tables":
        contents = replace(contents, analyses={**contents.analyses, **finished_analyses(run)})
    notes = {**contents.notes.typical, run.id: typical}
    return contents.with_notes(typical=notes) if typical else contents


def point(panel: str, label: str = "", **part: Any) -> Pointer:
    return Pointer(panel=panel, label=label, **part)


def ask(text: str, choices: Sequence[str], correct: str, answer: str) -> Question:
    return Question(
        text=text, choices=tuple(choices), correct=choices.index(correct), answer=answer
    )


def columns(*given: tuple[float, dict[str, float]]) -> tuple[Tile, ...]:
    """A layout from each column's width and its panels' heights, all of them proportions."""

    def edges(sizes: list[float]) -> list[tuple[float, float]]:
        return list(pairwise((np.cumsum([0, *sizes]) / sum(sizes)).round(4).tolist()))

    return tuple(
        Tile(panel=panel, box=(left, top, right, bottom))
        for (left, right), (_, rows) in zip(edges([w for w, _ in given]), given, strict=True)
        for (top, bottom), panel in zip(edges(list(rows.values())), rows, strict=True)
    )


def over_seeds(run: Run[Any], measure: Callable[[Run[Any]], Any], **changes: Any) -> np.ndarray:
    play = {"chess": qtviz.play_chess, "gym": qtviz.play_gym}.get(run.game, qtviz.play_domination)
    settings = dict(run.settings) | changes
    return np.array([measure(play(**settings | {"seed": seed}).run) for seed in OTHER_SEEDS])


def span(values: np.ndarray, style: str = ".0%") -> str:
    return f"{values.min():{style}} to {values.max():{style}}".replace("-", "−")
