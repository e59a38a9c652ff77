"""A study's findings in plots, for the workspace and for the figures in its folder."""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import starmap
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QFontMetricsF, QImage
from PySide6.QtWidgets import QApplication

from qtviz.experiments.folder import FIGURES
from qtviz.experiments.plan import Figure, Part
from qtviz.experiments.results import MeanCurve, PartResults, StudyResults
from qtviz.gui.shell.figures import capture, write_figure
from qtviz.gui.widgets.axes import Axis, percent_tick, plain_tick
from qtviz.gui.widgets.canvas import MARGIN
from qtviz.gui.widgets.curves import Curves, Series, span
from qtviz.gui.widgets.intervals import IntervalRow, Intervals
from qtviz.gui.widgets.legend import LINE_STYLES
from qtviz.gui.widgets.plot import Plot
from qtviz.gui.widgets.theme import LIGHT, theme, use_theme
from qtviz.runs.formatting import counted
from qtviz.runs.outcome import Measure

_SIZES = QSize(560, 350), QSize(840, 470), QSize(1120, 600)
"""Two of the smallest fit side by side in the report, with their text at its full size."""
_ROW_HEIGHT, _FRAME_HEIGHT, _TALLEST = 22, 90, 7000
_HEADING_HEIGHT, _WIDEST_NAME = 60, 300
_SCALE = 2
_RUNS_FOR_A_BAND = 3
_HIDDEN_SHARE = 0.15
_LONGEST_LIST = 3

Picture = tuple[QImage | bytes, Path]


def new_curves() -> Curves:
    return Curves("Mean curves", "Game", "Score")


def new_means() -> Intervals:
    return Intervals("Means with intervals", "one run", _WIDEST_NAME)


def colour_of(part: Part, cell: int) -> str:
    """A condition has one colour in every group and plot."""
    return theme().category(part.conditions.index(part.cells[cell].condition))


def group_labels(part: Part) -> dict[str, str]:
    """A label for each point of the grid. A long list is counted, unless that is ambiguous."""

    def setting(name: str, value: str) -> str:
        count = len(value.split("+"))
        return f"{count} {name}" if count > _LONGEST_LIST else f"{name} = {value}"

    short = {cell.group: ", ".join(starmap(setting, cell.point.items())) for cell in part.cells}
    uses = Counter(short.values())
    return {group: label if uses[label] == 1 else group for group, label in short.items()}


def show_curves(plot: Curves, result: PartResults, name: str, group: str) -> list[int]:
    """Returns the cell of each series."""
    part, curves = result.part, result.curves[name]
    measure, cells = part.spec_class.CURVES[name], [c for c in part.groups[group] if c in curves]
    series = [_series(part, cell, curves[cell]) for cell in cells]
    counts = [int(curves[cell].y.runs[0]) for cell in cells]
    plot.bottom.title = part.spec_class.X_LABEL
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


def show_leads(plot: Curves, result: PartResults, name: str, group: str) -> list[int]:
    """Each condition's curve minus its baseline's. Returns the cell of each series but the last."""
    part, leads = result.part, result.leads[name]
    measure, cells = part.spec_class.CURVES[name], [c for c in part.groups[group] if c in leads]
    series = [_series(part, cell, leads[cell]) for cell in cells]
    ends = np.array(span([each.x for each in series]))
    bases = {part.cells[result.baselines[cell]].condition for cell in cells}
    against = bases.pop() if len(bases) == 1 else "its baseline"
    series.append(Series(f"level with {against}", ends, np.zeros(2), theme().muted, width=1))
    plot.bottom.title, plot.left.title = part.spec_class.X_LABEL, f"{measure.label}: difference"
    plot.left.format = (lambda share: plain_tick(100 * share)) if measure.percent else plain_tick
    plot.left.title += ", in points" * measure.percent
    plot.left.refit()
    counts = [int(leads[cell].y.runs.max()) for cell in cells]
    how = _title(part, group, counts) + ", paired by seed"
    bands = ", 95% bands" * (max(counts) >= _RUNS_FOR_A_BAND)
    plot.show_series(f"How far is each condition from {against}? {how}{bands}", series)
    return cells


def nearly_equal(result: PartResults, name: str, group: str) -> bool:
    """Whether the curves rise or fall together by so much that their differences are hidden."""
    cells = [cell for cell in result.part.groups[group] if cell in result.leads[name]]
    low, high = span([result.curves[name][cell].y.mean for cell in cells])
    least, most = span([np.zeros(1), *(result.leads[name][cell].y.mean for cell in cells)])
    return most - least < _HIDDEN_SHARE * (high - low)


def show_means(plot: Intervals, result: PartResults, name: str) -> None:
    """A row for each cell, in order."""
    part, measured = result.part, result.measures[name]
    means, spreads, labels = measured.means, [], group_labels(part)
    for i, cell in enumerate(part.cells):
        numbers = measured.values[i], means.mean[i], means.low[i], means.high[i]
        colour = colour_of(part, i)
        spreads.append(IntervalRow(cell.condition, colour, *numbers, labels[cell.group]))
    _label(plot.bottom, measured.measure)
    title = _title(part, "", means.runs.tolist())
    plot.show_rows(title, spreads, [f"Seed {seed}" for seed in part.seeds])


def draw_figures(results: StudyResults, parts: Iterable[int], folder: Path) -> Iterator[Picture]:
    """Each figure of these parts as SVG and PNG, on white. A step takes some milliseconds."""
    for figure in (each for part in parts for each in results.plan.figures(part)):
        for kind, picture in draw_figure(results, figure).items():
            yield picture, folder / FIGURES / (figure.stem + kind)


def write_figures(results: StudyResults, part: int, folder: Path) -> None:
    """Without a window. Other threads may be running."""
    app = QApplication.instance() or QApplication(["qtviz"])
    collecting = gc.isenabled()
    gc.disable()  # a collection on another thread would destroy Qt objects there
    try:
        for picture, path in draw_figures(results, [part], folder):
            write_figure(picture, path)
            app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    finally:
        gc.collect(0)
        if collecting:
            gc.enable()


def draw_figure(results: StudyResults, figure: Figure) -> dict[str, QImage | bytes]:
    """One figure on white, by the suffix of its file."""
    result, before = results.parts[figure.part], theme()
    use_theme(LIGHT)
    plot = new_means() if figure.group is None else new_curves()
    try:
        plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        plot.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        if isinstance(plot, Intervals):
            show_means(plot, result, figure.name)
        else:
            show_curves(plot, result, figure.name, figure.group or "")
        plot.resize(_size(plot))
        plot.show()
        plot.lay_out()
        return {kind: capture(plot, kind, _SCALE) for kind in (".svg", ".png")}
    finally:
        use_theme(before)
        plot.hide()
        plot.deleteLater()


def _size(plot: Plot) -> QSize:
    """The smallest with room for the whole title, the legend and any names."""
    texts = [plot.heading.title, *(key.text for key in plot.heading.keys)]
    longest = max(map(QFontMetricsF(theme().font()).horizontalAdvance, texts))
    least = max(longest, 2.5 * plot.left.minimumWidth())
    roomy = (
        size
        for size in _SIZES
        if least <= size.width()
        and plot.heading.height(size.width() - 3 * MARGIN) <= _HEADING_HEIGHT
    )
    size = next(roomy, _SIZES[-1])
    if isinstance(plot, Intervals):
        return QSize(size.width(), min(_FRAME_HEIGHT + _ROW_HEIGHT * plot.row_count, _TALLEST))
    return size


def _series(part: Part, cell: int, curve: MeanCurve) -> Series:
    (x, y), condition, styles = curve, part.cells[cell].condition, list(LINE_STYLES)
    style = styles[part.conditions.index(condition) % len(styles)]
    edges = np.fmin(y.low, y.mean), np.fmax(y.high, y.mean)  # closed where all runs are equal
    band = edges if y.runs[0] >= _RUNS_FOR_A_BAND else None
    return Series(condition, x, y.mean, colour_of(part, cell), style, band)


def _title(part: Part, group: str, counts: list[int]) -> str:
    where = ", ".join(filter(None, (part.name, group_labels(part).get(group))))
    fewest, most = min(counts), max(counts)
    runs = f"{fewest} to " * (fewest < most) + counted(most, "run")
    return f"{where}: means of {runs}" if where else f"Means of {runs}"


def _label(axis: Axis, measure: Measure) -> None:
    axis.title, axis.format = measure.label, percent_tick if measure.percent else plain_tick
    axis.refit()
