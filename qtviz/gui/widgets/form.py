"""A form made from a settings model, so that it can never disagree with the model."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Generic, NamedTuple

from PySide6.QtCore import QLocale, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QSpinBox,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.help_line import HelpLine
from qtviz.gui.widgets.text import label
from qtviz.runs.run import S
from qtviz.runs.settings import group_of

_LARGEST_SPIN = 2**31 - 1
_BASICS = "Basics"


class Editor(NamedTuple):
    """The widget for one setting. Values are JSON data, or text for the model to convert."""

    widget: QWidget
    read: Callable[[], Any]
    write: Callable[[Any], object]


EditorFactory = Callable[[Callable[[], None]], Editor]
"""Takes the function to call after each edit."""


@catches_errors
class DecimalBox(QDoubleSpinBox):
    """Keeps every digit that is typed, and shows no trailing zeros."""

    def __init__(self, low: float, high: float, step: float) -> None:
        super().__init__(decimals=12, minimum=low, maximum=high, singleStep=step)
        self.setLocale(QLocale.c())
        self.setKeyboardTracking(False)

    def textFromValue(self, value: float) -> str:
        return f"{value:.12f}".rstrip("0").rstrip(".")


class SettingsForm(QWidget, Generic[S]):
    """Grouped settings go on tabs of their own. `settings()` checks what was entered."""

    edited = Signal()

    def __init__(
        self,
        settings: S,
        *,
        only: Collection[str] | None = None,
        editors: Mapping[str, EditorFactory] | None = None,
        extras: Mapping[str, QWidget] | None = None,
    ) -> None:
        """`editors` replace the usual ones, by setting; `extras` are further rows, by caption."""
        super().__init__()
        self._given = settings
        self._writing = False
        self.editors: dict[str, Editor] = {}
        self.help = HelpLine("Point at a setting, or move to it, to read what it does.")
        schemas = type(settings).model_json_schema()["properties"]
        pages: dict[str, QFormLayout] = {}
        fields = sorted(type(settings).model_fields.items(), key=lambda item: _rank(item[0]))
        for name, field in fields:
            if only is not None and name not in only:
                continue
            changed = (
                partial(self._fill_from, name) if settings.filled_by(name) else self._report_edit
            )
            make = (editors or {}).get(name)
            editor = self.editors[name] = make(changed) if make else _editor(schemas[name], changed)
            caption = label(field.title or name)
            caption.setBuddy(editor.widget)
            editor.widget.setAccessibleName(caption.text())
            editor.widget.setAccessibleDescription(field.description or "")
            for widget in (caption, editor.widget):
                self.help.cover(widget, f"{caption.text()}: {field.description or ''}")
            self.help.cover_choices(editor.widget, schemas[name]["meanings"])
            pages.setdefault(group_of(field) or _BASICS, QFormLayout()).addRow(
                caption, editor.widget
            )
        for text, widget in (extras or {}).items():
            pages.setdefault(_BASICS, QFormLayout()).addRow(label(text), widget)
        self._lay_out(pages)
        self.show_settings(settings)

    def open_on(self, page: QWidget, title: str) -> None:
        """Put a page of the owner's before the tabs of a form that has several."""
        self._tabs.setCurrentIndex(self._tabs.insertTab(0, page, title))

    def show_settings(self, settings: S) -> None:
        self._given, self._writing = settings, True
        values = settings.model_dump(mode="json")
        for name, editor in self.editors.items():
            editor.write(values[name])
        self._writing = False

    def settings(self) -> S:
        """Raises `SettingError`, naming the setting, if an entry cannot be used."""
        return self._given.changed(**{name: editor.read() for name, editor in self.editors.items()})

    def changes(self) -> dict[str, Any]:
        """The settings that differ from those last shown."""
        return {
            name: value for name, value in self.settings() if value != getattr(self._given, name)
        }

    def _report_edit(self) -> None:
        if not self._writing:
            self.edited.emit()

    def _fill_from(self, chosen: str) -> None:
        """A preset or a scenario sets exactly those settings that depend on it."""
        values = self._given.of(**{chosen: self.editors[chosen].read()}).model_dump(mode="json")
        self._writing = True
        for name in self.editors.keys() & self._given.filled_by(chosen):
            self.editors[name].write(values[name])
        self._writing = False
        self.edited.emit()

    def _lay_out(self, pages: Mapping[str, QFormLayout]) -> None:
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        if len(pages) == 1:
            column.addLayout(next(iter(pages.values())))
        else:
            tabs = self._tabs = QTabWidget(documentMode=True, usesScrollButtons=False)
            for group in sorted(pages, key=lambda group: group != _BASICS):
                page = QWidget()
                page.setLayout(pages[group])
                tabs.addTab(page, group)
            tabs.currentChanged.connect(self.help.invite)
            column.addWidget(tabs)
        column.addWidget(self.help)


def _rank(name: str) -> int:
    """Orders the settings: the players first, the number of games and the seed last."""
    return {"preset": 1, "games": 2, "seed": 3}.get(name, 0)


def choice_editor(options: Mapping[Any, str], changed: Callable[[], None]) -> Editor:
    box = Choice("", options, changed)
    return Editor(box, lambda: box.value, box.choose)


def _editor(schema: Mapping[str, Any], changed: Callable[[], None]) -> Editor:
    forms = [form for form in schema.get("anyOf", [schema]) if form.get("type") != "null"]
    optional, form = len(forms) < len(schema.get("anyOf", ())), forms[0]
    automatic, captions = {None: "automatic"} if optional else {}, schema["captions"]
    kind = form.get("type") if len(forms) == 1 else None
    low = form.get("minimum", form.get("exclusiveMinimum", -_LARGEST_SPIN))
    high = form.get("maximum", form.get("exclusiveMaximum", _LARGEST_SPIN))
    if "enum" in form and len(forms) == 1:
        named = {value: captions.get(str(value), str(value)) for value in form["enum"]}
        return choice_editor(automatic | named, changed)
    if kind == "boolean" and optional:
        return choice_editor(automatic | {True: "yes", False: "no"}, changed)
    if kind == "boolean":
        check = QCheckBox()
        check.toggled.connect(lambda: changed())
        return Editor(check, check.isChecked, check.setChecked)
    if examples := schema.get("examples"):
        return (_checkbox_list if kind == "array" else _combo_editor)(examples, changed)
    if kind in ("integer", "number") and not optional and high <= _LARGEST_SPIN:
        spin: Any = (
            QSpinBox(minimum=low, maximum=high)
            if kind == "integer"
            else DecimalBox(low, high, 0.05 if high <= 1 else 1)
        )
        spin.setKeyboardTracking(False)
        spin.setSuffix(f" {schema['unit']}".rstrip())
        spin.setSpecialValueText(captions.get(str(low), ""))
        spin.valueChanged.connect(lambda: changed())
        return Editor(spin, spin.value, spin.setValue)
    return _line_editor(kind == "array", optional, changed)


def _combo_editor(options: list[str], changed: Callable[[], None]) -> Editor:
    box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    box.addItems(options)
    box.currentTextChanged.connect(lambda: changed())
    return Editor(box, box.currentText, box.setCurrentText)


def _line_editor(several: bool, optional: bool, changed: Callable[[], None]) -> Editor:
    line = QLineEdit(placeholderText="automatic" if optional else "")
    line.editingFinished.connect(changed)

    def read() -> Any:
        if optional and not line.text():
            return None
        return line.text().replace(",", " ").split() if several else line.text()

    def write(value: Any) -> None:
        line.setText("" if value is None else ", ".join(map(str, value)) if several else str(value))

    return Editor(line, read, write)


def _checkbox_list(options: list[str], changed: Callable[[], None]) -> Editor:
    """Tick boxes for a sequence, whose order is the order of ticking."""
    holder, chosen = QWidget(), list[str]()
    grid = QGridLayout(holder)
    grid.setContentsMargins(0, 2, 0, 2)
    boxes = {option: QCheckBox(option) for option in options}

    def write(values: list[str]) -> None:
        chosen[:] = values
        for option, box in boxes.items():
            box.setChecked(option in chosen)
            turns = ", ".join(str(turn + 1) for turn, each in enumerate(chosen) if each == option)
            box.setText(f"{option} ({turns})" if turns and len(chosen) > 1 else option)

    def toggle(option: str) -> None:
        write(
            [each for each in chosen if each != option] if option in chosen else [*chosen, option]
        )
        changed()

    for index, (option, box) in enumerate(boxes.items()):
        grid.addWidget(box, *divmod(index, 3), Qt.AlignmentFlag.AlignLeft)
        box.clicked.connect(lambda _=False, option=option: toggle(option))
    return Editor(holder, lambda: list(chosen), write)
