import time
from bisect import bisect_right

import gymnasium
import numpy as np
import pytest

import qtviz
from qtviz.gym.game import GYM
from qtviz.gym.why import why
from qtviz.gym.world import world_at
from qtviz.runs.runner import Runner


def plain_loop(env, steps, states, encode):
    """Q-learning as tutorials write it. It records nothing."""
    random, q = np.random.default_rng(0), np.zeros((states, env.action_space.n))
    state = encode(env.reset(seed=0)[0])
    for _ in range(steps):
        explore = random.random() < 0.05
        action = int(random.integers(q.shape[1]) if explore else np.argmax(q[state]))
        observation, reward, terminated, truncated, _ = env.step(action)
        after = encode(observation)
        target = reward + (0 if terminated else 0.99 * np.max(q[after]))
        q[state, action] += 0.5 * (target - q[state, action])
        state = encode(env.reset()[0]) if terminated or truncated else after


def encoder_of(run):
    if edges := run.about["edges"]:
        weights = [(len(edges[0]) + 1) ** power for power in range(len(edges))]
        return lambda values: sum(
            bisect_right(each, value) * weight
            for each, value, weight in zip(edges, values.tolist(), weights, strict=True)
        )
    if run.settings.env == "Blackjack-v1":
        return lambda hand: (hand[0] * 11 + hand[1]) * 2 + hand[2]
    return int


def cpu_seconds(job):
    """The least of three, in all threads."""
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


@pytest.mark.parametrize(
    ("env", "agent", "episodes", "in_python"),
    [
        ("FrozenLake-v1", "q-learning", 100_000, False),
        ("CliffWalking-v1", "sarsa", 100_000, False),
        ("Taxi-v4", "q-learning", 100_000, False),
        ("corners", "cbretaliate", 100_000, False),
        ("FrozenLake-v1", "q-learning", 3000, True),
        ("CliffWalking-v1", "sarsa", 3000, True),
        ("CartPole-v1", "cbretaliate", 800, True),
        ("Blackjack-v1", "q-learning", 10_000, True),
    ],
)
def test_recorded_play(versus, env, agent, episodes, in_python):
    given = gymnasium.make(env) if in_python and env.startswith(("Frozen", "Cliff")) else env

    def play():
        return qtviz.play_gym(given, agent=agent, episodes=episodes).run

    run, steps = play(), 20_000
    assert run.about["exact"] != in_python
    scenario = run.about["scenario"]
    context = next(iter(scenario["contexts"].values()))
    name = scenario["env"] if env == "corners" else env
    peer = gymnasium.make(name, **scenario["options"], **context["options"])
    states, encode = len(run.about["cases"]["states"]), encoder_of(run)
    plain = cpu_seconds(lambda: plain_loop(peer, steps, states, encode)) / steps
    versus(
        f"A recorded step: {agent} in {env}, {'in Python' if in_python else 'compiled'}",
        cpu_seconds(play) / run.steps,
        {"a plain NumPy and Gymnasium loop": plain},
    )


def test_seek_and_resume(versus):
    run, random = qtviz.play_gym("corners", episodes=100_000).run, np.random.default_rng(0)

    def seek():
        step = int(random.integers(run.steps))
        return world_at(run, step + 1), why(run, step)

    versus("Seek (world, why) in 100,000 episodes", seek)
    branch = run.forked(run.steps - 5, "branch")
    versus("Resume after 100,000 episodes", lambda: Runner(GYM, branch).advance(1))
