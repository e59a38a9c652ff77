"""The Gymnasium workspace with the recorded episodes of someone's own agent."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

import qtviz
from qtviz.gui.workspaces.table_modes import MODES
from tests.gui.driving import naming

DOWN, RIGHT = 1, 2


def opened(user, folder, q=None):
    """Three episodes on a small lake: right and right, right and right, down and into a hole."""
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False, desc=["SFG", "HFF"])
    with qtviz.RecordEpisodes(lake, folder / "own.qtviz", q=q) as env:
        for actions in ([RIGHT, RIGHT], [RIGHT, RIGHT], [DOWN]):
            state, _ = env.reset()
            for action in actions:
                following, reward, *_ = env.step(action)
                if isinstance(q, dict):
                    q.setdefault(state, np.zeros(4))
                if q is not None:
                    q[state][action] += reward / 2
                state = following
    return user.open(folder / "own.qtviz")


def offered(workspace):
    return {key for key, panel in workspace.panels.items() if not panel.isHidden()}


def test_without_a_table_the_world_shows_what_the_agent_usually_did(user, tmp_path):
    workspace = opened(user, tmp_path)
    assert offered(workspace) == {"world", "returns", "branches", "why-action"}
    shown = workspace.world.map
    assert shown.maps[0].values[0, 0] == pytest.approx(2 / 3)
    assert np.flatnonzero(shown.maps[0].best[0, 0]).tolist() == [RIGHT]
    assert "Q-value" not in shown.scale.title + user.why_text()
    assert "best" not in shown.describe(shown.cell_box(0, 0).center())
    assert workspace.returns.curves.series[0].y.tolist() == [1, 1, 0]
    assert user.window.transport.position.text() == "Episode 3, step 1"
    user.drag(shown, shown.cell_box(0, 2).center(), shown.cell_box(1, 2).center())
    assert shown.scene.plan.rows == ("SFG", "HFF")
    user.answering(naming(tmp_path / "steps.csv"))
    user.command("Steps…")
    assert "choice" not in pd.read_csv(tmp_path / "steps.csv")
    for panel in (workspace.table, workspace.retrieval):
        panel.bring_forward()
        user.settle()
        assert panel.figure.message


@pytest.mark.parametrize("make", [lambda: np.zeros((6, 4)), dict])
def test_with_a_table_it_shows_the_values_but_gives_no_reasons(user, tmp_path, make):
    workspace = opened(user, tmp_path, make())
    user.press("Left")
    assert offered(workspace) == {"world", "returns", "branches", "why-action", "qtable"}
    assert workspace.world.map.maps[0].values[0, 1] == 1
    assert workspace.table.heatmap.shown.values[1, RIGHT] == 1
    text = user.why_text()
    assert "went from 0.5 to 1" in text
    assert not any(word in text for word in ("explo", "γ"))
    for mode in MODES:
        user.choose(workspace.table.mode, mode)
