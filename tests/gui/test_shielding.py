import inspect
import pkgutil
import subprocess
import sys
from importlib import import_module

import qtviz.gui
from qtviz.gui.widgets.error_guard import overrides

FAULTY = """
import sys
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from qtviz.gui.app import application
from qtviz.gui.widgets.heatmap import Heatmap
from qtviz.gui.widgets.plot import Layer

app, seen = application(), set()
sys.excepthook = lambda kind, *_: seen.add(kind.__name__)
heatmap = Heatmap("")
layer = Layer(heatmap.view, lambda painter, to_pixels: 1 / 0)
heatmap.cell_at = lambda point: [][0]
heatmap.show()
place, none = QPointF(50, 50), Qt.MouseButton.NoButton
move = QMouseEvent(QEvent.Type.MouseMove, place, place, none, none, Qt.KeyboardModifier.NoModifier)
app.postEvent(heatmap.viewport(), move)
QTimer.singleShot(200, lambda: (heatmap.deleteLater(), app.quit()))
app.exec()
print(*sorted(seen))
"""


def test_errors_while_painting_and_pointing_are_reported_instead_of_crashing():
    done = subprocess.run([sys.executable, "-c", FAULTY], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["IndexError", "ZeroDivisionError"])


def test_every_override_of_a_qt_method_is_shielded():
    modules = [each.name for each in pkgutil.walk_packages(qtviz.gui.__path__, "qtviz.gui.")]
    methods = [
        method
        for module in modules
        for _, cls in inspect.getmembers(import_module(module), inspect.isclass)
        if cls.__module__ == module
        for method in overrides(cls).values()
    ]
    assert len(methods) > 40
    assert [method.__qualname__ for method in methods if not hasattr(method, "__wrapped__")] == []
