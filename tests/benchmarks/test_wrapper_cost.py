"""What recording every step adds to a plain Q-learning loop."""

import time
from collections import defaultdict

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordEpisodeStatistics

import qtviz

STEPS = 40_000


def microseconds_a_step(env, q):
    """CPU time of all threads, with the closing of the file."""
    random, over, start = np.random.default_rng(0), False, time.process_time()
    state, _ = env.reset(seed=0)
    for _ in range(STEPS):
        state = env.reset()[0] if over else state
        row = q[state]
        action = random.integers(len(row)) if random.random() < 0.1 else row.argmax()
        after, reward, terminated, truncated, _ = env.step(action)
        row[action] += 0.1 * (reward + 0.99 * q[after].max() * (not terminated) - row[action])
        state, over = after, terminated or truncated
    env.close()
    return (time.process_time() - start) / STEPS * 1e6


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Taxi-v4", "Blackjack-v1"])
def test_wrapper(figure, tmp_path, name):
    path = tmp_path / "agent.qtviz"
    wrappers = {
        "bare": lambda env, q: env,
        "RecordEpisodeStatistics": lambda env, q: RecordEpisodeStatistics(env),
        "RecordEpisodes": lambda env, q: qtviz.RecordEpisodes(env, path, force=True),
        "with q": lambda env, q: qtviz.RecordEpisodes(env, path, q=q, force=True),
    }
    costs = defaultdict(list)
    for label, wrap in [*wrappers.items()] * 3:
        env = gymnasium.make(name)
        if isinstance(env.observation_space, gymnasium.spaces.Discrete):
            q = np.zeros((env.observation_space.n, env.action_space.n))
        else:
            q = defaultdict(lambda: np.zeros(2))
        costs[label].append(microseconds_a_step(wrap(env, q), q))
    assert qtviz.read_matches(path)[0].run.steps == STEPS
    figure(
        f"A step of Q-learning on {name}",
        "; ".join(f"{label} {min(each):.1f} µs" for label, each in costs.items()),
    )
