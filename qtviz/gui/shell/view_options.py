"""Sets a panel's controls by name, as a user would with the mouse."""

from PySide6.QtWidgets import QAbstractButton, QDoubleSpinBox, QLineEdit, QWidget

from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.controls import Choice
from qtviz.runs.errors import SettingError

_SWITCHES = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


def options_of(panel: Panel) -> dict[str, QWidget]:
    """The controls among a panel's public attributes, by the names of those."""
    return {
        name.replace("_", "-"): control
        for name, control in vars(panel).items()
        if not name.startswith("_")
        if isinstance(control, Choice | QDoubleSpinBox)
        or (isinstance(control, QLineEdit) and control.isClearButtonEnabled())
        or (isinstance(control, QAbstractButton) and control.isCheckable())
    }


def set_option(panel: Panel, name: str, value: str) -> None:
    """Raises a `SettingError` that lists the names or the values that there are."""
    options = options_of(panel)
    control, wanted = options.get(name.replace("_", "-")), value.casefold()
    if isinstance(control, Choice):
        captions = control.options
        for each, caption in captions.items():
            if wanted in (str(each).casefold(), caption.casefold()):
                control.choose(each)
                control.activated.emit(control.currentIndex())
                return
        allowed = " or ".join(
            repr(each if isinstance(each, str) else text) for each, text in captions.items()
        )
    elif isinstance(control, QAbstractButton):
        if wanted in _SWITCHES:
            if control.isChecked() != _SWITCHES[wanted]:
                control.click()
            return
        allowed = "on or off"
    elif isinstance(control, QDoubleSpinBox):
        number, valid = control.locale().c().toDouble(value)
        if valid and control.minimum() <= number <= control.maximum():
            control.setValue(number)
            return
        allowed = f"a number from {control.minimum():g} to {control.maximum():g}"
    elif isinstance(control, QLineEdit):
        control.setText(value)
        return
    else:
        known = "; ".join(
            f"{key} ({each.accessibleName() or key})" for key, each in options.items()
        )
        raise SettingError(
            f"The {panel.key} view has no option {name!r}. It has {known or 'none'}."
        )
    raise SettingError(f"The option {name} cannot be {value!r}: it must be {allowed}.")
