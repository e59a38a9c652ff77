"""Asks how to export a panel, and does it."""

from contextlib import nullcontext
from pathlib import Path

from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QCheckBox, QFormLayout, QSpinBox, QWidget

from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.player import Player
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.shell import figures
from qtviz.gui.shell.video_export import MAX_FRAMES, VideoExport
from qtviz.gui.widgets.controls import Choice, row
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.text import label
from qtviz.runs.output import checked_suffix

_CLIPBOARD, _GIF = "clipboard", ".gif"
_GIF_KIND = {_GIF: "Animated GIF"}
_DEFAULT_STEPS = 30


class ExportDialog(CheckedDialog):
    def __init__(self, app: AppModel, workspace: Workspace, panel: Panel | None = None) -> None:
        self._app, self._workspace = app, workspace
        offered = [each for each in workspace.panels.values() if each.in_front or each is panel]
        shown = {each.key: each.windowTitle() for each in offered}
        self.view = Choice("View", shown, self._update_form)
        self.view.choose(panel and panel.key)
        films = _GIF_KIND if workspace.player else {}
        kinds = figures.KINDS | {_CLIPBOARD: "Copy to the clipboard"} | films
        self.kind = Choice("Format", kinds, self._update_form)
        self.pixels = QSpinBox(minimum=100, maximum=figures.LARGEST_SIDE, suffix=" pixels")
        self.white = QCheckBox("On white")
        self.white.setChecked(True)
        self.first, self.last = _step_range(workspace.player)
        self._step_range = row(self.first, label("to"), self.last, None)
        body = QWidget()
        self._form = QFormLayout(body)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow("&View", self.view)
        self._form.addRow("&Format", self.kind)
        self._form.addRow("&Width", self.pixels)
        self._form.addRow("Steps", self._step_range)
        self._form.addRow("", self.white)
        super().__init__(workspace, "Export a view", "Export", body, self._export)
        self._update_form()

    @property
    def _panel(self) -> Panel:
        return self._workspace.panels[self.view.value]

    def _update_form(self) -> None:
        kind = self.kind.value
        self._form.setRowVisible(self.pixels, kind not in (".svg", ".pdf"))
        self._form.setRowVisible(self._step_range, kind == _GIF)
        self.pixels.setValue(self._panel.figure.width() * (1 if kind == _GIF else 3))

    def _export(self) -> None:
        kind, panel, white = self.kind.value, self._panel, self.white.isChecked()
        scale = self.pixels.value() / panel.figure.width()

        def image() -> QImage:
            with figures.on_white(panel) if white else nullcontext():
                return figures.image_of(panel.figure, scale)

        if kind == _CLIPBOARD:
            QGuiApplication.clipboard().setImage(image())
            self._app.status_message.emit(f"Copied {panel.windowTitle()} to the clipboard")
            return
        kinds = {kind: (figures.KINDS | _GIF_KIND)[kind]}
        path = prompts.save_path(self, "Export a view", panel.key, kinds)
        if path and kind == _GIF:
            steps = range(self.first.value(), self.last.value() + 1)
            VideoExport(self._app, self._workspace, steps, path, image)
        elif path:
            export_view(self._app, panel, path, scale, white=white)


def export_view(app: AppModel, panel: Panel, path: Path, scale: float, *, white: bool) -> None:
    with figures.on_white(panel) if white else nullcontext():
        figure = figures.capture(panel.figure, checked_suffix(path, figures.KINDS), scale)
    app.write(path, lambda path, _: figures.write_figure(figure, path))


def _step_range(player: Player | None) -> tuple[QSpinBox, QSpinBox]:
    """The first and last step of a film, by default those just before the cursor."""
    steps, cursor = (player.run.steps, player.cursor) if player else (0, 0)
    first = QSpinBox(minimum=1, maximum=max(1, steps), value=cursor - _DEFAULT_STEPS)
    last = QSpinBox(minimum=1, maximum=max(1, steps), value=first.value() + _DEFAULT_STEPS)
    for box, name in ((first, "First step"), (last, "Last step")):
        box.setAccessibleName(name)
        box.setToolTip(f"Counted from the start of the run; {MAX_FRAMES:,} at most")
    return first, last
