import os
import subprocess
import sys

import numpy as np
import pytest

from qtviz.agents.qtable import table_at
from qtviz.domination.frames import frames_of
from qtviz.domination.game import DOMINATION
from qtviz.domination.why import why
from qtviz.runs.runner import Runner
from tests.domination.playing import play

UNCOMPILED = """
import time
from qtviz.domination.game import DOMINATION, DominationSettings, begin
from qtviz.runs.runner import Runner
runner = Runner(DOMINATION, begin(DominationSettings(games=1000, **{settings})))
start = time.perf_counter()
steps = runner.advance(500)
print((time.perf_counter() - start) / steps)
"""


def name(agent, size, preset="paper"):
    return f"{agent} ({preset}), {size} bots and locations"


@pytest.mark.parametrize("size", [3, 5])
@pytest.mark.parametrize(
    ("agent", "preset"),
    [("retaliate", "paper"), ("cbretaliate", "paper"), ("cbretaliate", "refined")],
)
def test_recorded_play(versus, figure, agent, preset, size):
    settings = {"agent": agent, "preset": preset, "bots": size, "locations": size}
    played = name(agent, size, preset)
    command = [sys.executable, "-W", "ignore", "-c", UNCOMPILED.format(settings=settings)]
    uncompiled = float(
        subprocess.check_output(command, env={**os.environ, "NUMBA_DISABLE_JIT": "1"})
    )
    run = play(games=500, **settings)
    versus(
        f"A recorded decision: {played}",
        lambda: play(games=500, **settings),
        {"the same code, JIT off": uncompiled * run.steps},
        per=run.steps,
    )
    size_in_bytes = sum(len(table) * table.dtype.itemsize for table in run.record.tables.values())
    figure(f"Its record: {played}", f"{size_in_bytes / run.steps:.0f} bytes a decision")


@pytest.mark.parametrize("games", [500, 5000])
@pytest.mark.parametrize(("agent", "size"), [("cbretaliate", 3), ("retaliate", 5)])
def test_seek_and_resume(versus, agent, size, games):
    run, random = (
        play(agent=agent, bots=size, locations=size, games=games),
        np.random.default_rng(0),
    )

    def seek():
        step = int(random.integers(run.steps // 2, run.steps))
        return table_at(run, step + 1), frames_of(run, step).at(1), why(run, step)

    versus(f"Seek (table, arena, why) in {games:,} games: {name(agent, size)}", seek)
    versus(f"Resume after {games:,} games: {name(agent, size)}", lambda: Runner(DOMINATION, run))
