"""What every lesson is made of. Each shows seed 0, with captions filled in from what happened.

How typical a run is comes from playing seeds 1 to 20. tests/test_lessons.py checks every claim.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import qtviz
from qtviz.files.store.contents import Bookmark, Contents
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
        marks = (*self.contents.notes.bookmarks, Bookmark(note=caption, **self._usual | place))
        self.contents = self.contents.with_notes(bookmarks=marks)


def over_seeds(run: Run[Any], measure: Callable[[Run[Any]], Any]) -> np.ndarray:
    play = match if run.game == "chess" else domination
    return np.array([measure(play(**dict(run.settings) | {"seed": seed})) for seed in OTHER_SEEDS])
