"""Reads and sets the controls that choose how a view is drawn, with values that suit JSON."""

from typing import Any

from pydantic_core import to_jsonable_python
from PySide6.QtWidgets import QAbstractButton, QLineEdit

from qtviz.gui.widgets.controls import Choice


def control_value(control: object) -> Any:
    """The value of a choice, a checkable button or a search box; None for anything else."""
    if isinstance(control, Choice):
        return _as_json(control.value)
    if isinstance(control, QAbstractButton) and control.isCheckable():
        return control.isChecked()
    if isinstance(control, QLineEdit) and control.isClearButtonEnabled():
        return control.text()
    return None


def set_control_value(control: object, value: Any) -> None:
    """Set a control as a user would, so that its view follows."""
    if value == control_value(control):
        return
    if isinstance(control, Choice):
        if value in (offered := list(map(_as_json, control.options))):
            control.setCurrentIndex(offered.index(value))
            control.activated.emit(control.currentIndex())
    elif isinstance(control, QAbstractButton) and isinstance(value, bool):
        control.click()
    elif isinstance(control, QLineEdit) and isinstance(value, str):
        control.setText(value)


def _as_json(value: object) -> Any:
    return to_jsonable_python(value, inf_nan_mode="null", fallback=str)
