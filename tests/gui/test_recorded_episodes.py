"""The Gymnasium workspace on the episodes of someone's own agent."""

from collections import defaultdict

import gymnasium
import numpy as np
import pandas as pd
import pytest

import qtviz
from tests.gui.driving import naming

RIGHT, DOWN = 2, 1
TO_THE_GOAL = [RIGHT, RIGHT, DOWN, DOWN, DOWN, RIGHT]


def lake(path, **arguments):
    return qtviz.RecordEpisodes(
        gymnasium.make("FrozenLake-v1", is_slippery=False), path, **arguments
    )


def walk(env, q=None):
    state, _ = env.reset()
    for action in TO_THE_GOAL:
        after = env.step(action)[0]
        if q is not None:
            q[state][action] -= 0.25
        state = after


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.qtviz"


def test_a_step_tells_only_what_was_seen(user, path):
    q = defaultdict(lambda: np.full(4, -1.0))
    with lake(path, q=q) as env:
        walk(env, q)
        walk(env, q)
    workspace = user.open(path)
    text = user.why_text()
    assert "At row 3, column 2, the action was right" in text
    assert "went from −1.25 to −1.5" in text
    assert "reasons are not known" in text
    assert not any(word in text for word in ("explor", "ε", "α"))
    values = workspace.world.map.maps[0].values
    assert values[0, 0] == -1
    assert np.isnan(values[3, 0])
    user.player.seek(1)
    user.settle()
    assert "had no Q-value, and then got −1.25" in user.why_text()
    assert not workspace.retrieval.isVisible()
    workspace.branches.refresh()
    assert "Fork" not in workspace.branches.curves.message


def test_without_a_table_the_world_shows_what_the_agent_did(user, path):
    with lake(path) as env:
        walk(env)
    workspace = user.open(path)
    world = workspace.world.map
    assert world.maps[0].best[0, 2].tolist() == [False, True, False, False]
    assert "most often taken" in world.note()
    assert world.describe(world.cell_box(1, 0).center()).endswith("Not visited lately")
    assert "Q-value" not in world.scale.title
    assert not workspace.table.isVisible()
    for panel in workspace.panels.values():
        panel.refresh()
    user.answering(naming(sheet := path.with_suffix(".csv")))
    user.command("Steps…")
    assert pd.read_csv(sheet)["reward"].sum() == 1
    assert "choice" not in pd.read_csv(sheet)


def test_the_window_follows_from_before_the_first_step(user, path):
    with lake(path, q=np.zeros((16, 4))) as env:
        workspace = user.open(path)
        assert workspace.world.map.heading.title == "Before the first step"
        walk(env)
        user.until(lambda: user.player.cursor == len(TO_THE_GOAL))
        user.settle()
        assert workspace.world.map.heading.title == "Episode 1: return 1 in 6 steps"
