"""A few lines under a form that explain the control under the pointer or with the focus."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QSizePolicy, QWidget

from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.text import tip

_LINES = 3
_ENTER_EVENTS = (QEvent.Type.Enter, QEvent.Type.FocusIn)


@catches_errors
class HelpLine(QLabel):
    """Its size is fixed, so that the form does not jump. The tooltip has any text that is cut."""

    def __init__(self, invitation: str) -> None:
        super().__init__(invitation, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._invitation = invitation
        self.setProperty("tone", "muted")
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setIndent(9)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(_LINES * self.fontMetrics().lineSpacing() + self.indent())

    def cover(self, control: QWidget, text: str) -> None:
        control.setToolTip(tip(text))
        for part in (control, *control.findChildren(QWidget)):
            part.setWhatsThis(text)
            part.installEventFilter(self)

    def cover_choices(self, control: QWidget, meanings: Mapping[str, str]) -> None:
        """Explain each entry of a list, or each tick box, whose text begins with such a name."""
        texts = {name: f"{name}: {meaning}" for name, meaning in meanings.items()}
        for box in control.findChildren(QCheckBox):
            if text := texts.get(box.text().partition(" ")[0]):
                self.cover(box, text)
        if texts and isinstance(control, QComboBox):
            for signal in (control.textHighlighted, control.textActivated):
                signal.connect(lambda name: self.setText(texts.get(name, control.whatsThis())))
            for index in range(control.count()):
                about = tip(meanings.get(control.itemText(index), ""))
                control.setItemData(index, about, Qt.ItemDataRole.ToolTipRole)

    def invite(self) -> None:
        self.setText(self._invitation)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _ENTER_EVENTS and isinstance(watched, QWidget):
            self.setText(watched.whatsThis())
        return False
