"""Ten thousand checkpoints of one run: measuring them, and moving through them in the window."""

import statistics
import time

import numpy as np
import pytest
from PySide6.QtCore import QTimer

import qtviz
from qtviz.gui.app import opened_window, settle
from qtviz.gui.widgets.theme import DARK
from qtviz.qcases.convergence import measure_convergence
from qtviz.qcases.game import tables_run
from tests.benchmarks.conftest import format
from tests.benchmarks.test_explorer import until

COUNT = 10_000


def checkpoints(shape):
    random = np.random.default_rng(0)
    steps = random.normal(size=(COUNT, *shape)) / np.arange(1, COUNT + 1).reshape(
        -1, *[1] * len(shape)
    )
    tables = np.cumsum(steps, axis=0)
    base = qtviz.case_base(
        tables, features={"episode": range(COUNT), "return": random.normal(size=COUNT)}
    )
    base.origins["run"] = 0
    return tables.reshape(COUNT, -1, shape[-1]), base


@pytest.mark.parametrize("shape", [(4, 12, 4), (5, 5, 5, 4, 6)], ids=["cliff", "taxi"])
def test_convergence(versus, figure, shape):
    tables, base = checkpoints(shape)
    size = f"{COUNT:,} checkpoints of {tables.shape[1]} × {tables.shape[2]}"

    def with_numpy():
        best = tables == tables.max(axis=2, keepdims=True)
        changed = (best[1:] != best[:-1]).any(axis=2).sum(axis=1)
        largest = np.abs(np.diff(tables, axis=0)).max(axis=(1, 2))
        return changed, largest, np.sqrt(((tables - tables[-1]) ** 2).mean(axis=(1, 2)))

    assert np.array_equal(measure_convergence(base).changed_states[1:], with_numpy()[0])
    versus(f"Convergence of {size}", lambda: measure_convergence(base), {"NumPy": with_numpy})

    run, beats, clicks = tables_run(base, "long"), [], []
    with opened_window(DARK, remembering=False) as window:
        window.resize(1920, 1080)
        window.show()
        workspace = window.pages.switch_to("cases")
        settle(window)
        pulse = QTimer(window, interval=1)
        pulse.timeout.connect(lambda: beats.append(time.perf_counter()))
        pulse.start()
        until(lambda: beats)
        window.app.add(run, "cases")
        settle(window)
        opening = time.perf_counter() - beats[0]
        for episode in range(100, COUNT, 400):
            start, title = time.perf_counter(), f"Best actions after episode {episode:,}"
            workspace.convergence.curves.picked.emit(0, episode, 0)
            until(lambda title=title: workspace.values.maps.heading.title.startswith(title))
            clicks.append(time.perf_counter() - start)
    figure(f"Open {size} on their curves", format(opening))
    figure("…click a checkpoint and redraw its policy", format(statistics.median(clicks)))
    figure("…the longest wait for input", format(np.diff(beats).max()))
