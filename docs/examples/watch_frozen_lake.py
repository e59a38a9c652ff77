"""Q-learning on Gymnasium's FrozenLake, watched live.

Run this, and `qtviz frozen-lake.qtviz` beside it. The first marked line records every step. The
second adds checkpoints, from which the Case base tells when the agent converged.
"""

import gymnasium
import numpy as np

import qtviz

random = np.random.default_rng(0)
q = np.zeros((16, 4))
lake = gymnasium.make("FrozenLake-v1")
lake = qtviz.RecordEpisodes(lake, "frozen-lake.qtviz", q=q)  # one

for episode in range(6000):
    state, _ = lake.reset(seed=episode)
    epsilon, over = max(0.05, 1 - episode / 4000), False
    while not over:
        action = random.integers(4) if random.random() < epsilon else q[state].argmax()
        after, reward, ended, cut_short, _ = lake.step(int(action))
        q[state, action] += 0.1 * (reward + 0.99 * q[after].max() - q[state, action])
        state, over = after, ended or cut_short
    if episode % 100 == 0:
        lake.recorder.add(q, episode=episode, epsilon=epsilon)  # two
