"""The banner for errors and questions, and the status bar with the progress of jobs."""

import traceback
from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QStatusBar

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.widgets.controls import IconButton, button, fill, row
from qtviz.gui.widgets.text import label
from qtviz.runs.errors import QtvizError
from qtviz.runs.formatting import counted
from qtviz.session.compiling import COMPILER, KERNEL_PACKAGES
from qtviz.version import __version__

_MESSAGE_MS = 8000
_LONGEST_MESSAGE = 700


class Banner(QFrame):
    """A message that stays until it is dismissed, and blocks nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._answers = row()
        parts = self.message, self._answers, IconButton("close", "Dismiss", self.hide)
        self._layout = fill(QHBoxLayout(self), *parts, stretch=self.message, margins=(12, 5, 5, 5))
        self.hide()

    def tell(
        self, message: str, answers: Mapping[str, Callable[[], object]], tone: str = ""
    ) -> None:
        cut = len(message) > _LONGEST_MESSAGE
        self.message.setText(message[:_LONGEST_MESSAGE] + "…" * cut)
        old, self._answers = self._answers, row(*(button(*each) for each in answers.items()))
        self._layout.replaceWidget(old, self._answers)
        old.hide()
        old.deleteLater()
        self.setProperty("tone", tone)
        self.style().polish(self)
        self.show()

    def hide_error(self) -> None:
        if self.property("tone") == "error":
            self.hide()

    def show_error(self, error: BaseException) -> None:
        details = f"qtviz {__version__}\n{''.join(traceback.format_exception(error))}"
        message = str(error)
        if not isinstance(error, QtvizError):
            message = f"Something went wrong in qtviz; your work is still open. {error!r}"
        copy = {"Copy details": lambda: QGuiApplication.clipboard().setText(details)}
        self.tell(message, copy, "error")


class Status(QStatusBar):
    def __init__(self, app: AppModel) -> None:
        super().__init__(sizeGripEnabled=False)
        self._app = app
        self.activity = label("", "muted")
        self.activity.setIndent(16)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumWidth(140)
        self.bar.setAccessibleName("Progress")
        self.cancel = IconButton("close-circle-outline", "Cancel (Esc)", app.jobs.cancel_all, 13)
        for widget in (self.activity, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        self.setMinimumHeight(24)
        self.setContentsMargins(4, 0, 8, 0)
        app.status_message.connect(lambda text: self.showMessage(text, _MESSAGE_MS))
        app.jobs.idle.connect(self.refresh)
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        self.refresh()

    def refresh(self) -> None:
        slow = self._app.jobs.slow
        share: float | None = None
        if compiling := COMPILER.unfinished:
            names = ", ".join(KERNEL_PACKAGES[package] for package in compiling)
            text = f"First launch: compiling {names}…"
            share = 1 - len(compiling) / len(KERNEL_PACKAGES)
        elif slow:
            text, share = f"{slow[0].label}…", slow[0].share
        else:
            text = "; ".join(
                f"{player.run.name}: {len(player.run.record['games']):,} of "
                + counted(player.run.settings_at(player.run.steps).games, player.game.game_name)
                for player in self._app.players
                if player.simulating
            )
        room = self.width() // 2
        self.activity.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideLeft, room))
        self.bar.setVisible(share is not None)
        self.bar.setRange(0, 100 if share else 0)
        self.bar.setValue(round(100 * (share or 0)))
        self.cancel.setVisible(bool(slow))
