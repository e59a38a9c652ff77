"""Draws the figures of the results pages, from the studies and runs that those pages describe.

    python docs/make_result_figures.py FOLDER [NAME ...]

Played runs are kept in FOLDER, so a second call only draws. Empty it after changing a learner.
"""

import sys
from pathlib import Path
from typing import NamedTuple

from PIL import Image
from PySide6.QtWidgets import QApplication

import qtviz
from qtviz.gui.shell.figures import write_figure
from qtviz.gui.startup import prepare_qt
from qtviz.gui.study_figures import draw_figure

PICTURES = Path(__file__).with_name("pictures")
WIDTH = 840


class StudyFigure(NamedTuple):
    study: str
    part: str = ""
    name: str = ""
    """A curve, which is drawn at the first point of the grid. By default, the first measure."""
    grid: dict[str, list[str]] | None = None

    def __call__(self, folder: Path, out: Path) -> None:
        parts = [self.part] if self.part else []
        played = qtviz.run_study(self.study, parts=parts, grid=self.grid, out=folder)
        results = played.results
        figure = next(each for each in results.plan.figures(0) if self.name in ("", each.name))
        write_figure(draw_figure(results, figure)[".png"], out)


def corners_clusters(folder: Path, out: Path) -> None:
    first = qtviz.play_gym("corners", seed=1000)
    second = qtviz.play_gym("corners", seed=1100, cases=first, use=["weights"])
    qtviz.save_figure(second, view="dendrogram", size=(560, 330), out=out)


def competence(folder: Path, out: Path) -> None:
    match = qtviz.play_domination(games=56, seed=1000)
    qtviz.save_figure(match, view="competence", size=(560, 350), out=out)


FIGURES = {
    "chess-paper": StudyFigure(
        "ace-paper", "Long matches", "score_so_far", grid={"opponent": ["ab"]}
    ),
    "sensible-opponent": StudyFigure("sensible-opponent"),
    "adaptation": StudyFigure("adaptation", "A new opponent each game"),
    "weights": StudyFigure("weights", "Fresh games"),
    "moving-prize": StudyFigure("moving-prize", "The moving prize", "recent_share"),
    "moving-prize-opponents": StudyFigure("moving-prize", "Other opponents"),
    "refined": StudyFigure("refined", "Regret"),
    "moving-goals": StudyFigure("moving-goals", "Moving goals"),
    "corners-clusters": corners_clusters,
    "competence": competence,
}


def shrink(path: Path) -> None:
    """To the width of a page of text, and to 256 colours."""
    image = Image.open(path).convert("RGB")
    image.thumbnail((WIDTH, image.height), Image.Resampling.BOX)
    image.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)


def main(folder: str, *names: str) -> None:
    prepare_qt(offscreen=True)
    app = QApplication(["qtviz"])
    for name in names or FIGURES:
        out = PICTURES / f"results-{name}.png"
        out.unlink(missing_ok=True)
        FIGURES[name](Path(folder, name), out)
        shrink(out)
    app.quit()


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
