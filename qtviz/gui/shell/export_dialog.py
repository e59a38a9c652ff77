"""Asks how to export a panel or the window, shows a preview, and does it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from qtviz.gui.figure_style import FONT_SIZES, FigureStyle, parse_size
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.panel import Panel
from qtviz.gui.model.player import Player
from qtviz.gui.model.workspace import Workspace
from qtviz.gui.shell import figures, video_files
from qtviz.gui.shell.video_export import SPEEDS, USUAL_SPEED, VideoExport, pauses_of
from qtviz.gui.widgets.controls import Choice, checkbox, fill, row
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import LIGHT, theme
from qtviz.runs.errors import QtvizError
from qtviz.runs.formatting import counted
from qtviz.runs.output import checked_suffix

_CLIPBOARD, _WINDOW = "clipboard", "window"
_DEFAULT_STEPS = 30
_SIZES = ("252 × 190 pt", "516 × 290 pt", "89 × 67 mm", "183 × 110 mm", "960 × 540 pt")
"""One and two columns of a paper, in both common measures, and a slide."""
_PIXELS_WIDE = {".mp4": 1920, ".gif": 800}
_USUAL_PIXELS_WIDE = 2100
_PREVIEW = QSize(380, 300)
_PREVIEW_DELAY_MS = 150


class ExportDialog(CheckedDialog):
    """The figure has the window's analysis settings, selection and view options."""

    def __init__(self, app: AppModel, workspace: Workspace, panel: Panel | None = None) -> None:
        self._app, self._workspace = app, workspace
        offered = [each for each in workspace.panels.values() if each.in_front or each is panel]
        shown = {each.key: each.windowTitle() for each in offered}
        self.view = Choice("View", shown | {_WINDOW: "The whole window"}, self._fill_form)
        self.view.choose(panel and panel.key)
        videos = video_files.KINDS if workspace.player else {}
        kinds = figures.KINDS | {_CLIPBOARD: "Copy to the clipboard"} | videos
        self.kind = Choice("Format", kinds, self._fill_form)
        self.page_size = QComboBox(editable=True)
        self.page_size.setToolTip("Width × height, in pt, mm, cm or in")
        self.page_size.addItems(["", *_SIZES])
        self.font_size = QDoubleSpinBox(
            minimum=FONT_SIZES[0] - 0.5, maximum=FONT_SIZES[1], singleStep=0.5, decimals=1
        )
        self.font_size.setSuffix(" pt")
        self.font_size.setSpecialValueText("Automatic")
        self.title = QLineEdit(placeholderText="The view's own; a space for none")
        self.pixels = QSpinBox(minimum=100, maximum=figures.LARGEST_SIDE, suffix=" pixels wide")
        self.white = checkbox("On white", self._schedule_preview, checked=True)
        self.first, self.last = _step_range(workspace.player)
        self._step_range = row(self.first, label("to"), self.last, None)
        self.speed = QDoubleSpinBox(minimum=SPEEDS[0], maximum=SPEEDS[1], decimals=1)
        self.speed.setSuffix(" steps a second")
        self.speed.setValue(USUAL_SPEED)
        self.captions = checkbox("Pause at bookmarks, with their notes", lambda: None, checked=True)
        self.preview, self.remark = label(), label("", "muted", wrap=True)
        self.preview.setFixedSize(_PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.remark.setFixedWidth(_PREVIEW.width())
        self._form = QFormLayout()
        for caption, control in (
            ("&View", self.view),
            ("&Format", self.kind),
            ("&Size", self.page_size),
            ("F&ont size", self.font_size),
            ("&Title", self.title),
            ("&Resolution", self.pixels),
            ("Steps", self._step_range),
            ("S&peed", self.speed),
            ("", self.captions),
            ("", self.white),
        ):
            self._form.addRow(caption, control)
        body, shown_beside = QWidget(), fill(QVBoxLayout(), self.preview, self.remark, None)
        fill(QHBoxLayout(body), self._form, shown_beside, margins=(0, 0, 0, 0), spacing=16)
        super().__init__(workspace, "Export a view", "Export", body, self._export)
        self.setMinimumWidth(2 * _PREVIEW.width() + 40)
        self._timer = QTimer(self, singleShot=True, interval=_PREVIEW_DELAY_MS)
        self._timer.timeout.connect(self._show_preview)
        self.finished.connect(self._timer.stop)
        self.page_size.editTextChanged.connect(self._schedule_preview)
        self.font_size.valueChanged.connect(self._schedule_preview)
        self.title.textChanged.connect(self._schedule_preview)
        self._fill_form()

    @property
    def _panel(self) -> Panel | None:
        return self._workspace.panels.get(self.view.value)

    def _fill_form(self) -> None:
        kind, panel = self.kind.value, self._panel
        video = kind in video_files.KINDS
        for control in (self.page_size, self.font_size, self.title, self.white):
            self._form.setRowVisible(control, panel is not None)
        self._form.setRowVisible(self.pixels, kind not in (".svg", ".pdf"))
        self._form.setRowVisible(self._step_range, video)
        self._form.setRowVisible(self.speed, video)
        self._form.setRowVisible(
            self.captions, video and bool(pauses_of(self._app, self._workspace, panel))
        )
        self.pixels.setValue(_PIXELS_WIDE.get(kind, _USUAL_PIXELS_WIDE))
        if panel:
            size = panel.figure.size().expandedTo(QSize(160, 110))
            self.page_size.setItemText(0, f"{size.width()} × {size.height()} pt")
        self._schedule_preview()

    def _style(self) -> FigureStyle:
        printed = self.kind.value not in video_files.KINDS
        if self._panel is None:
            window = self._workspace.window()
            return FigureStyle(window.width(), window.height())
        font_size = self.font_size.value() if self.font_size.value() >= FONT_SIZES[0] else None
        title = self.title.text().strip() if self.title.text() else None
        return FigureStyle(*parse_size(self.page_size.currentText()), font_size, title, printed)

    def _renderer(self, kind: str, pixels_wide: float) -> Callable[..., figures.Figure]:
        """It needs nothing more of the dialog, which a video outlives."""
        style, colours = self._style(), LIGHT if self.white.isChecked() else theme()
        scale = pixels_wide / style.width
        if panel := self._panel:
            return partial(figures.render, panel, style, kind, scale, colours)
        return partial(figures.render_window, self._workspace.window(), style, kind, scale)

    def _schedule_preview(self) -> None:
        if hasattr(self, "_timer"):
            self._timer.start()

    def _show_preview(self) -> None:
        try:
            style, density = self._style(), self.devicePixelRatio()
            size = QSize(style.width, style.height).scaled(
                _PREVIEW, Qt.AspectRatioMode.KeepAspectRatio
            )
            figure = self._renderer(".png", size.width() * density)()
        except QtvizError as error:
            self.remark.setText(str(error))
            return
        picture = QPixmap.fromImage(figure.image)
        picture.setDevicePixelRatio(density)
        self.preview.setPixmap(picture)
        sides = (side * 25.4 / figures.POINTS_PER_INCH for side in (style.width, style.height))
        remark = "{:.0f} × {:.0f} mm, with labels of {:g} pt.".format(*sides, figure.font_size)
        if figure.shortened:
            remark += f" {counted(len(figure.shortened), 'text')} cannot be shown whole."
        self.remark.setText(remark)

    def _export(self) -> None:
        kind = self.kind.value
        draw = self._renderer(kind if kind in figures.KINDS else ".png", self.pixels.value())
        if kind == _CLIPBOARD:
            QGuiApplication.clipboard().setImage(draw().image)
            self._app.status_message.emit("Copied the view to the clipboard")
            return
        video_files.check_encoder(kind)
        kinds = {kind: (figures.KINDS | video_files.KINDS)[kind]}
        if (path := prompts.save_path(self, "Export a view", self.view.value, kinds)) is None:
            return
        checked_suffix(path, kinds)
        if kind in figures.KINDS:
            save_figure(self._app, draw(), path)
            return
        VideoExport(
            self._app,
            self._workspace,
            range(self.first.value(), self.last.value() + 1),
            path,
            lambda rings: draw(rings).image,
            self.speed.value(),
            pauses_of(self._app, self._workspace, self._panel) if self.captions.isChecked() else (),
        )


def save_figure(app: AppModel, figure: figures.Figure, path: Path) -> None:
    app.write(path, lambda path, _: figures.write_figure(figure.picture, path))


def _step_range(player: Player | None) -> tuple[QSpinBox, QSpinBox]:
    """The first and last step of a video, by default those just before the cursor."""
    steps, cursor = (player.run.steps, player.cursor) if player else (0, 0)
    first = QSpinBox(minimum=1, maximum=max(1, steps), value=cursor - _DEFAULT_STEPS)
    last = QSpinBox(minimum=1, maximum=max(1, steps), value=first.value() + _DEFAULT_STEPS)
    for box, name in ((first, "First step"), (last, "Last step")):
        box.setAccessibleName(name)
        box.setToolTip("Counted from the start of the run")
    return first, last
