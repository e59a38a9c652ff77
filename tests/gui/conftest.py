import gc
import threading

import pytest

from qtviz.chess import case_quality, external
from qtviz.gui.app import application, opened_window
from qtviz.gui.shell.window import Window
from qtviz.gui.widgets.theme import DARK
from qtviz.session.compiling import COMPILER, KERNEL_PACKAGES
from tests.chess.engines import greedy_engine
from tests.gui.driving import Driver


@pytest.fixture(scope="session")
def qapp():
    return application()


@pytest.fixture(autouse=True)
def kernels_compile_in_this_process(monkeypatch):
    monkeypatch.setattr(COMPILER, "_children", dict.fromkeys(KERNEL_PACKAGES))


@pytest.fixture(autouse=True)
def demo_opens_paused_at_its_end(request, monkeypatch):
    """So that tests need not wait for it, unless they ask for `playing_demo`."""
    if "playing_demo" not in request.fixturenames:
        monkeypatch.setattr(Window, "play_demo", lambda window: None)


@pytest.fixture
def playing_demo():
    pass


@pytest.fixture(autouse=True)
def installed_engine(data_folder, monkeypatch):
    """A quick stand-in for whatever chess engine is on the PATH."""
    path = greedy_engine(data_folder)
    monkeypatch.setattr(external, "_KNOWN_ENGINES", [path])
    monkeypatch.setattr(case_quality, "SAMPLE", 10)
    monkeypatch.setattr(case_quality, "_BASELINE_GAMES", 6)
    monkeypatch.setattr(case_quality, "_MOST_GAMES", 10)
    return path


@pytest.fixture
def window(qtbot):
    """The real window, empty. A test fails if it shows an error unasked or leaks a thread."""
    threads = set(threading.enumerate())
    with opened_window(DARK, remembering=True) as opened:
        opened.errors = []
        opened.app.failed.connect(opened.errors.append)
        opened.resize(1366, 768)
        opened.show()
        qtbot.waitExposed(opened)
        errors = opened.errors
        yield opened
    if errors:
        raise errors[0]
    # An environment's thread ends when its simulation is dropped, which a traceback can delay.
    for thread in set(threading.enumerate()) - threads:
        if thread.name.startswith("qtviz environment"):
            gc.collect()
            thread.join(5)
    leaked = [
        t for t in set(threading.enumerate()) - threads if t.name.startswith(("qtviz", "engine"))
    ]
    assert not leaked


@pytest.fixture
def user(qtbot, window):
    return Driver(qtbot, window)
