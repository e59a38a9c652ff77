"""The dialog that starts a run with what the analysis found."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QVBoxLayout, QWidget

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.widgets.controls import checkbox, fill
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.widgets.text import label
from qtviz.gui.workspaces.run_dialog import StartDialog, starter_of, usual_settings
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.hooks import Purpose
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run

_USUAL_USES = ("cases", "weights")


class WarmStartDialog(StartDialog):
    def __init__(
        self,
        parent: QWidget,
        app: AppModel,
        game: str,
        purpose: Purpose,
        analyse: Callable[[Progress], Analysis],
    ) -> None:
        starter, ticked = starter_of(game), _USUAL_USES if purpose == "findings" else ()
        self._boxes = {
            use: checkbox(text, lambda: None, checked=use in ticked)
            for use, text in starter.uses.items()
        }
        holder = QWidget()
        heading = label("What the new run takes from the analysis on screen:", "muted")
        fill(QVBoxLayout(holder), heading, *self._boxes.values(), None)
        form = SettingsForm(usual_settings(app, game, purpose))
        form.open_on(holder, "Findings")
        intro = "The decision tree plays as the agent called policy." * (purpose == "policy")
        super().__init__(parent, app, game, "Start a run with the findings", form, intro)
        self.workspace, self._analyse = starter.workspace, analyse

    def run_maker(self, settings: Any) -> Callable[[Progress], Run[Any]]:
        uses = [use for use, box in self._boxes.items() if box.isChecked()]
        return lambda progress: self._starter.warm_start(settings, self._analyse(progress), uses)
