import sys
import time
from bisect import bisect_right

import gymnasium
import numpy as np
import pytest

import qtviz
from qtviz.gym.game import GYM, begin
from qtviz.gym.settings import GymSettings
from qtviz.gym.why import why
from qtviz.gym.world import world_at
from qtviz.runs.runner import Runner
from qtviz.session.document import document_for
from qtviz.session.live import FOREVER, LiveRun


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


@pytest.mark.parametrize("env", ["Taxi-v4", "CartPole-v1", "Acrobot-v1"])
def test_another_thread_while_flat_out(figure, env):
    """Stands in for the window: it wakes, and gives up the GIL ten times as it handles an event."""
    qtviz.play_gym(env, episodes=1)
    run, delays = begin(GymSettings.of(env=env, games=10**7)), []
    document, usual = document_for(run, None), sys.getswitchinterval()
    sys.setswitchinterval(0.0001)  # as the window does
    worker = LiveRun(document, run.id)
    try:
        worker.play_to(FOREVER)
        while not document.contents.runs[run.id].steps and not worker.errors:
            time.sleep(0.05)
        for _ in range(400):
            due = time.monotonic() + 0.005
            time.sleep(0.005)
            for _ in range(10):
                time.sleep(0)
            delays.append(time.monotonic() - due)
    finally:
        worker.join()
        sys.setswitchinterval(usual)
    assert not worker.errors
    middle, high = np.quantile(delays, [0.5, 0.99]) * 1e3
    figure(f"Another thread's event, {env} flat out", f"{middle:.1f} ms; 99% within {high:.1f} ms")


def test_seek_and_resume(versus):
    run, random = qtviz.play_gym("corners", episodes=100_000).run, np.random.default_rng(0)

    def seek():
        step = int(random.integers(run.steps))
        return world_at(run, step + 1), why(run, step)

    versus("Seek (world, why) in 100,000 episodes", seek)
    branch = run.forked(run.steps - 5, "branch")
    versus("Resume after 100,000 episodes", lambda: Runner(GYM, branch).advance(1))
