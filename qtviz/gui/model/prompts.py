"""Questions for the user. Runs and jobs go on while one is open."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog, QMessageBox, QWidget

from qtviz.gui.widgets.style import update_style
from qtviz.gui.widgets.text import tip
from qtviz.runs.folders import data_folder


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def open_prompt() -> QWidget | None:
    """The menu or the modal dialog that has the user's attention."""
    return QApplication.activePopupWidget() or QApplication.activeModalWidget()


def accepted(dialog: QDialog) -> bool:
    """Show a dialog until it is closed. It can be read until control returns to the event loop."""
    update_style(dialog)
    if dialog.testAttribute(Qt.WidgetAttribute.WA_Resized):
        window: QWidget = dialog
        while parent := window.parentWidget():  # past any dialog that opened this one
            window = parent
        dialog.resize(dialog.size().boundedTo(window.size()))
    outcome = dialog.exec()
    dialog.deleteLater()
    return outcome == QDialog.DialogCode.Accepted


def choice(parent: QWidget, title: str, question: str, *answers: str) -> str | None:
    """One of the answers, the first being the default; None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    buttons[0].setProperty("tone", "primary")
    box.addButton(QMessageBox.StandardButton.Cancel)
    accepted(box)
    clicked = box.clickedButton()
    return answers[buttons.index(clicked)] if clicked in buttons else None


def text(parent: QWidget, title: str, prompt: str, given: str = "") -> str | None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(tip(prompt))
    dialog.setTextValue(given)
    dialog.resize(460, dialog.height())
    return dialog.textValue() if accepted(dialog) else None


def save_path(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` maps suffixes, such as ".csv", to their descriptions. Overwriting is confirmed."""
    filters = {f"{description} (*{suffix})": suffix for suffix, description in kinds.items()}
    dialog = _file_dialog(parent, title, list(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(re.sub(r"[^\w -]", "-", name.replace(",", "")))
    return next(iter(_chosen(dialog)), None)


def open_paths(
    parent: QWidget, title: str, filters: list[str], *, many: bool = False
) -> list[Path]:
    dialog = _file_dialog(parent, title, filters)
    mode = QFileDialog.FileMode
    dialog.setFileMode(mode.ExistingFiles if many else mode.ExistingFile)
    return _chosen(dialog)


def folder(parent: QWidget, title: str) -> Path | None:
    dialog = _file_dialog(parent, title, [])
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    return next(iter(_chosen(dialog)), None)


def _file_dialog(parent: QWidget, title: str, filters: list[str]) -> QFileDialog:
    styled = QWidget(parent)  # the dialog takes its icons from its parent's style as it is made
    update_style(styled)
    dialog = QFileDialog(styled, title, str(preferences().value("folder", "")))
    dialog.destroyed.connect(styled.deleteLater)
    dialog.setNameFilters(filters)
    return dialog


def _chosen(dialog: QFileDialog) -> list[Path]:
    paths = [Path(name) for name in dialog.selectedFiles()] if accepted(dialog) else []
    if paths:
        preferences().setValue("folder", str(paths[0].parent))
    return paths
