"""A study's findings in plots, for the workspace and for the figures in its folder."""

import gc
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from qtviz.experiments.findings import Findings, PartFindings
from qtviz.experiments.folder import FIGURES
from qtviz.experiments.measures import CURVE_STEP, CURVES, MEASURES, Measure
from qtviz.experiments.plan import Part
from qtviz.experiments.report import Figure
from qtviz.gui.shell.figures import capture, write_figure
from qtviz.gui.widgets.axes import Axis, percent_tick, plain_tick
from qtviz.gui.widgets.curves import Curves, Series, span
from qtviz.gui.widgets.intervals import Intervals, Spread
from qtviz.gui.widgets.legend import LINE_STYLES
from qtviz.gui.widgets.theme import LIGHT, theme, use_theme
from qtviz.runs.words import counted

_WIDTH, _HEIGHT, _ROW_HEIGHT = 720, 420, 22
_SCALE = 2
_RUNS_FOR_A_BAND = 3

Picture = tuple[QImage | bytes, Path]


def new_curves() -> Curves:
    return Curves("Mean curves", "Game", "Score")


def new_means() -> Intervals:
    return Intervals("Means with intervals", "one run")


def colour_of(part: Part, cell: int) -> str:
    """A condition has one colour in every group and plot."""
    return theme().category(part.conditions.index(part.cells[cell].condition))


def show_curves(plot: Curves, found: PartFindings, name: str, group: str) -> list[int]:
    """Returns the cell of each series."""
    part, styles, curves = found.part, list(LINE_STYLES), found.curves[name]
    measure, cells = CURVES[part.kind][name], [c for c in part.groups[group] if c in curves]
    series = []
    for cell in cells:
        (x, y), condition = curves[cell], part.cells[cell].condition
        style = styles[part.conditions.index(condition) % len(styles)]
        band = (y.low, y.high) if y.runs[0] >= _RUNS_FOR_A_BAND else None
        series.append(Series(condition, x, y.mean, colour_of(part, cell), style, band))
    counts = [int(curves[cell].y.runs[0]) for cell in cells]
    plot.bottom.title = CURVE_STEP[part.kind]
    _label(plot.left, measure)
    # The bands of the first few runs are so wide that they would flatten the curves.
    least, most = span([each.y for each in series])
    low, high = span([edge for each in series for edge in each.band or [each.y]])
    reach = (most - least) / 2
    floor, ceiling = (0, 1) if measure.percent else (-np.inf, np.inf)
    y_range = max(low, least - reach, floor), min(high, most + reach, ceiling)
    title = _title(part, group, counts) + ", 95% bands" * (max(counts) >= _RUNS_FOR_A_BAND)
    plot.show_series(title, series, y=y_range)
    return cells


def show_means(plot: Intervals, found: PartFindings, name: str) -> None:
    """A row for each cell, in order."""
    part, measured = found.part, found.measures[name]
    measure, (_, mean, low, high) = MEASURES[part.kind][name], measured.means
    spreads = [
        Spread(cell.name, colour_of(part, i), measured.values[i], mean[i], low[i], high[i])
        for i, cell in enumerate(part.cells)
    ]
    _label(plot.bottom, measure)
    title = _title(part, "", measured.means.runs.tolist())
    plot.show_spreads(title, spreads, [f"Seed {seed}" for seed in part.seeds])


def drawn(findings: Findings, figures: Iterable[Figure], folder: Path) -> Iterator[Picture]:
    """Each figure as SVG and PNG, on white. A step takes some milliseconds."""
    for figure in figures:
        for kind, picture in _draw(findings, figure).items():
            yield picture, folder / FIGURES / (figure.stem + kind)


def write_figures(findings: Findings, figures: Iterable[Figure], folder: Path) -> None:
    """Without a window. Other threads may be running."""
    app = QApplication.instance() or QApplication(["qtviz"])
    collecting = gc.isenabled()
    gc.disable()  # a collection on another thread would destroy Qt objects there
    try:
        for picture, path in drawn(findings, figures, folder):
            write_figure(picture, path)
            app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    finally:
        gc.collect(0)
        if collecting:
            gc.enable()


def _draw(findings: Findings, figure: Figure) -> dict[str, QImage | bytes]:
    found, before = findings.parts[figure.part], theme()
    use_theme(LIGHT)
    plot = new_means() if figure.group is None else new_curves()
    try:
        plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        plot.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        rows = len(found.part.cells) if figure.group is None else 0
        plot.resize(_WIDTH, max(_HEIGHT, 100 + _ROW_HEIGHT * rows))
        plot.show()
        if isinstance(plot, Intervals):
            show_means(plot, found, figure.name)
        else:
            show_curves(plot, found, figure.name, figure.group or "")
        for _ in range(2):  # an axis takes its room only once it knows its length
            plot.cells.layout.activate()
            plot.restyle()
        return {kind: capture(plot, kind, _SCALE) for kind in (".svg", ".png")}
    finally:
        use_theme(before)
        plot.hide()
        plot.deleteLater()


def _title(part: Part, group: str, counts: list[int]) -> str:
    where, fewest, most = ", ".join(filter(None, (part.name, group))), min(counts), max(counts)
    runs = f"{fewest} to " * (fewest < most) + counted(most, "run")
    return f"{where}: means of {runs}" if where else f"Means of {runs}"


def _label(axis: Axis, measure: Measure) -> None:
    axis.title, axis.spell = measure.label, percent_tick if measure.percent else plain_tick
    axis.refit()
