"""Starts the application, and ends it in an order that does not crash."""

import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, Qt, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from qtviz.gui.model.prompts import preferences
from qtviz.gui.shell.file_actions import DEMO
from qtviz.gui.shell.window import Window
from qtviz.gui.widgets.style import apply_theme
from qtviz.gui.widgets.theme import DARK, THEMES, Theme
from qtviz.runs.resources import resource
from qtviz.session.compiling import COMPILER, KERNEL_PACKAGES
from qtviz.session.document import WindowDocument

# A worker that runs Python gives way after this long; the default, 5 ms, makes frames stutter.
_SWITCH_SECONDS = 0.0001
_LAPTOP_WIDTH = 1400


def application() -> QApplication:
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(["qtviz"])
    app.setStyle("Fusion")
    app.setDesktopFileName("qtviz")
    app.setWindowIcon(QIcon(str(resource("icons", "qtviz.svg"))))
    return app


@contextmanager
def opened_window(theme: Theme, *, remembering: bool) -> Iterator[Window]:
    """A window that is torn down at the end: plots left to interpreter exit can crash it."""
    app, switch = application(), sys.getswitchinterval()
    apply_theme(theme)
    sys.setswitchinterval(_SWITCH_SECONDS)
    window = Window(remembering=remembering)
    try:
        yield window
    finally:
        window.shut_down()
        window.close()
        window.deleteLater()
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        sys.setswitchinterval(switch)


@contextmanager
def unseen_window(theme: Theme) -> Iterator[tuple[Window, list[BaseException]]]:
    """A window to draw exports with, and its errors so far. The first is raised at the end."""
    errors: list[BaseException] = []
    qInstallMessageHandler(_unless_about_being_offscreen)
    with opened_window(theme, remembering=False) as window:
        window.app.failed.connect(errors.append)
        window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        yield window, errors
    if errors:
        raise errors[0]


def _unless_about_being_offscreen(kind: object, context: object, message: str) -> None:
    if not message.startswith("This plugin does not support"):
        print(message, file=sys.stderr)


def settle(window: Window) -> None:
    """Handle events until nothing on screen is still to change."""
    calm = 0
    while calm < 3:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.AllEvents)
        calm = 0 if window.busy else calm + 1
        time.sleep(0.001)


def launch(paths: Sequence[Path] = (), document: WindowDocument | None = None) -> None:
    """Open the window on some files, on a document or on the demo, until it is closed."""
    COMPILER.start(*KERNEL_PACKAGES)
    app, hook = application(), sys.excepthook
    theme = THEMES.get(str(preferences().value("theme")), DARK)
    try:
        with opened_window(theme, remembering=True) as window:
            sys.excepthook = lambda kind, error, trace: _report(window, error)
            if document:
                window.files.install(document, "Untitled")
            elif not paths:
                window.files.install(WindowDocument.open(DEMO, as_copy=True), "Demo", DEMO)
                if not window.welcome.seen:
                    window.welcome.greet()
            small = window.screen().availableSize().width() < _LAPTOP_WIDTH
            window.showMaximized() if small else window.show()
            window.files.open(paths)
            window.files.offer_recovery()
            interrupt = signal.signal(signal.SIGINT, lambda *_: window.close())
            app.exec()
            signal.signal(signal.SIGINT, interrupt)
    finally:
        sys.excepthook = hook
        COMPILER.stop()


def _report(window: Window, error: BaseException) -> None:
    """An error in a slot shows in the window, and the app goes on."""
    sys.__excepthook__(type(error), error, error.__traceback__)
    window.app.failed.emit(error)
