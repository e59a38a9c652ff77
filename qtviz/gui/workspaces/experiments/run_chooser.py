"""From a mean to the runs behind it."""

from collections.abc import Callable

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from qtviz.experiments.plan import RunKey
from qtviz.experiments.results import StudyResults
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import label

_LIST_HEIGHT = 260


class RunChooser(CheckedDialog):
    """Lists one cell's finished runs by their value at a point of a curve."""

    def __init__(
        self,
        parent: QWidget,
        results: StudyResults,
        keys: list[RunKey],
        point: tuple[str, int],
        height: float | None,
        open_run: Callable[[RunKey, int], object],
    ) -> None:
        """`point` is a curve and an index into it. The run nearest to `height` is selected."""
        (name, index), cell = point, results.plan.cell(keys[0])
        curve, step = cell.spec.CURVES[name], cell.spec.X_LABEL
        x = results.outcomes[keys[0]].x
        values = [results.outcomes[key].curves[name][index] for key in keys]
        self.runs = TableView("Runs")
        self.runs.setMinimumHeight(_LIST_HEIGHT)
        self.runs.show_rows(
            len(keys),
            [
                Column("Seed", lambda row: str(keys[row].seed), 10),
                Column(
                    f"{curve.label} at {step.lower()} {x[index]:,}",
                    lambda row: curve.format(values[row]),
                    numeric=True,
                ),
            ],
        )
        gaps = [0 if height is None else abs(value - height) for value in values]
        self.runs.select_rows([gaps.index(min(gaps))])
        self.runs.scrollTo(self.runs.currentIndex())
        self.at = QSpinBox(minimum=1, maximum=x[-1], value=x[index])
        self.at.setAccessibleName(step)
        body = QWidget()
        form = QFormLayout(body)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(self.runs)
        form.addRow(label(step), self.at)

        def act() -> None:
            open_run(keys[next(iter(self.runs.selected_rows()), 0)], self.at.value())

        intro = f"{cell.name}. The run is played again from its seed, and joins the document."
        super().__init__(parent, "Open a run", "Open", body, act, intro)
        self.runs.doubleClicked.connect(self.accept)
        self.runs.setFocus()
