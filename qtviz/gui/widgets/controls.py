"""Small controls, each with the accessible name and tooltip that it needs."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import qtawesome
from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QIcon, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QWidget,
)

from qtviz.gui.widgets.eliding import Labels, one_line
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.text import tip
from qtviz.gui.widgets.theme import faded, theme

_SLACK = 4
"""A caption may reach this far into the padding before it is shortened."""


def icon(name: str, colour: str = "") -> QIcon:
    """A Material Design icon, such as "play"."""
    colours = {"color": colour or theme().text, "color_disabled": faded(theme().muted, 0.4)}
    result: QIcon = qtawesome.icon(f"mdi6.{name}", **colours)
    return result


class IconButton(QToolButton):
    def __init__(
        self, glyph: str, name: str, clicked: Callable[[], object] | None = None, size: int = 16
    ) -> None:
        super().__init__(autoRaise=True)
        self._size = size
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.set_icon(glyph, name)
        if clicked:
            self.clicked.connect(lambda: clicked())

    def set_icon(self, glyph: str, name: str) -> None:
        self._glyph = glyph
        self.setAccessibleName(name)
        self.setToolTip(tip(name))
        self.restyle()

    def restyle(self) -> None:
        self.setIcon(icon(self._glyph))
        self.setIconSize(QSize(self._size, self._size) * theme().scale)


def button(
    text: str, clicked: Callable[[], object], tone: str = "", help_: str = ""
) -> QPushButton:
    """The "primary" tone marks the one button that a newcomer should press."""
    result = QPushButton(text, autoDefault=False)
    result.setProperty("tone", tone)
    result.setToolTip(tip(help_))
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.clicked.connect(lambda: clicked())
    return result


def checkbox(text: str, toggled: Callable[[], object], *, checked: bool = False) -> QCheckBox:
    result = QCheckBox(text)
    result.setChecked(checked)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.toggled.connect(lambda: toggled())
    return result


@catches_errors
class Choice(QComboBox):
    """Values with captions. `chosen` is called only for the user's own choice."""

    def __init__(
        self,
        name: str,
        options: Mapping[Any, str] | Iterable[str] = (),
        chosen: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tip(name))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaxVisibleItems(24)
        self._options: dict[Any, str] = {}
        self._captions = Labels(())
        self.offer(options)
        if chosen:
            self.activated.connect(lambda: chosen())

    def offer(self, options: Mapping[Any, str] | Iterable[str]) -> None:
        """Replace the options, keeping the value if it is still among them."""
        offered = dict(options) if isinstance(options, Mapping) else {o: o for o in options}
        if list(offered.items()) != list(self._options.items()):
            value, self._options = self.value, offered
            self._captions = Labels(list(offered.values()))
            self.clear()
            self.addItems([one_line(caption) for caption in offered.values()])
            self.choose(value)

    @property
    def options(self) -> Mapping[Any, str]:
        return self._options

    @property
    def value(self) -> Any:
        return list(self._options)[self.currentIndex()] if self._options else None

    def choose(self, value: object) -> None:
        if value in self._options:
            self.setCurrentIndex(list(self._options).index(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Elide a long caption so that it still differs from the others."""
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = self.style().subControlRect(
            box, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        option.currentText = self._captions.fitted(
            option.currentText, self.fontMetrics(), field.width() + _SLACK
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


def fill(
    layout: QBoxLayout,
    *parts: QWidget | QLayout | None,
    stretch: QObject | None = None,
    margins: tuple[int, int, int, int] | None = None,
    spacing: int = -1,
) -> QBoxLayout:
    """Add parts to a layout. The spare room goes to the part `stretch`, and to any None."""
    if margins:
        layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is stretch))
        else:
            layout.addWidget(part, int(part is stretch))
    return layout


def row(*parts: QWidget | None, margin: int = 0) -> QWidget:
    """Widgets side by side; None is a gap that takes the spare room."""
    holder = QWidget()
    fill(QHBoxLayout(holder), *parts, margins=(margin, 0, margin, 0), spacing=6)
    return holder


def splitter(
    sizes: Mapping[QWidget, int], orientation: Qt.Orientation = Qt.Orientation.Horizontal
) -> QSplitter:
    result = QSplitter(orientation, childrenCollapsible=False)
    for widget in sizes:
        result.addWidget(widget)
    result.setSizes(list(sizes.values()))
    return result
