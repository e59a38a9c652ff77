"""What keeping a file whole at every moment costs."""

import statistics
import time
from contextlib import suppress

import numpy as np
import pytest

import qtviz
from qtviz.domination.game import DominationSettings, begin
from qtviz.session.document import FileDocument, WindowDocument, document_for
from qtviz.session.loop import BudgetSpent, RunLoop


def test_commits_up_to_the_budget_then_closing_and_opening(figure, tmp_path, monkeypatch):
    path, run = tmp_path / "long.qtviz", begin(DominationSettings(games=10**7))
    commit, per_byte = FileDocument.commit, []

    def timed_commit(document):
        size, start = document.stored_bytes(), time.thread_time()
        commit(document)
        if (added := document.stored_bytes() - size) > 1e6:
            per_byte.append((time.thread_time() - start) / added)

    monkeypatch.setattr(FileDocument, "commit", timed_commit)
    began = time.perf_counter()
    with document_for(run, path) as document:
        with suppress(BudgetSpent):
            RunLoop(document, run).finish()
        played = time.perf_counter()
        qtviz.read_matches(path)
        read = time.perf_counter()
    closed = time.perf_counter()
    WindowDocument.open(path).close()
    opened = time.perf_counter()
    path.unlink()
    first, last = (statistics.median(part) * 1e9 for part in (per_byte[:10], per_byte[-10:]))
    figure("CPU time of commits, at the start and at 2 GB", f"{first:.1f} and {last:.1f} ms a MB")
    figure("Play 2 GB, and close the file", f"{played - began:.0f} s and {closed - read:.1f} s")
    figure("Read 2 GB that a killed writer left", f"{read - played:.1f} s")
    figure("Open 2 GB in the window", f"{opened - closed:.1f} s")


@pytest.mark.parametrize("shape", [(16, 4), (500, 6), (10_000, 8)])
def test_recorder(versus, tmp_path, shape):
    table = np.random.default_rng(0).random(shape)

    def record():
        with qtviz.Recorder(tmp_path / "agent.qtviz", force=True) as recorder:
            for episode in range(200):
                table[0] = episode
                recorder.add(table, episode=episode)

    versus(f"Record a table of {shape[0]:,} × {shape[1]}", record, per=200)
