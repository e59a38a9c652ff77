"""Keeps an error in a graphics item's paint from crashing the process."""

import traceback
from collections.abc import Callable
from functools import wraps
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPainter

Paint = Callable[[Any, QPainter], None]


def guarded(paint: Paint) -> Callable[..., None]:
    """PySide segfaults if `paint` raises, so the error is raised again from the event loop."""

    @wraps(paint)
    def safely(item: Any, painter: QPainter, *_: object) -> None:
        try:
            paint(item, painter)
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # they hold a painter that is about to die
            QTimer.singleShot(0, lambda error=error: _raise(error))

    return safely


def _raise(error: Exception) -> None:
    raise error
