"""Sets a panel's view options, the same that a bookmark keeps, from text on a command line."""

from typing import Any

from pydantic_core import to_jsonable_python
from PySide6.QtWidgets import QWidget

from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.controls import Choice
from qtviz.runs.errors import SettingError

_SWITCHES = {"on": True, "off": False, "true": True, "false": False}


def set_option(panel: Panel, name: str, text: str) -> None:
    """Raises a `SettingError` that lists the names or the values that there are."""
    known = {
        key: now
        for key, now in panel.view_options().items()
        if isinstance(getattr(panel, key, None), QWidget)
    }
    if (name := name.replace("-", "_")) not in known:
        raise SettingError(
            f"The {panel.key} view has no option {name!r}. It has {', '.join(known) or 'none'}."
        )
    values: dict[str, Any] = {text: text}
    if isinstance(control := getattr(panel, name), Choice):
        offered = control.options.items()
        values = {each if isinstance(each, str) else caption: each for each, caption in offered}
    elif isinstance(known[name], bool):
        values = _SWITCHES
    matching = [value for key, value in values.items() if key.casefold() == text.casefold()]
    if not matching:
        allowed = " or ".join(map(repr, values))
        raise SettingError(f"The option {name} cannot be {text!r}: it must be {allowed}.")
    panel.set_view_option(name, to_jsonable_python(values.get(text, matching[0])))
