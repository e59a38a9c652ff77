"""Collects garbage on the GUI thread: on a worker, a collection could destroy Qt objects."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_TICKS_PER_GENERATION = (1, 10, 240)
_IMPORT_SIZED = 20_000


class GarbageCollector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ticks = self._modules = 0
        self._was_enabled = gc.isenabled()
        gc.disable()
        self._timer = QTimer(self, interval=250)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        gc.unfreeze()
        if self._was_enabled:
            gc.enable()

    def _collect(self) -> None:
        self._ticks += 1
        imported, self._modules = len(sys.modules) > self._modules, len(sys.modules)
        if imported and gc.get_count()[0] > _IMPORT_SIZED:
            # What imports make stays, and scanning it would stall the window. Nothing else may set
            # this off, because whatever is frozen with it is never collected.
            gc.freeze()
        due = [age for age, ticks in enumerate(_TICKS_PER_GENERATION) if self._ticks % ticks == 0]
        gc.collect(due[-1])
