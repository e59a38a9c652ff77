"""Q-learning on Gymnasium's FrozenLake, watched live. Needs the `gymnasium` extra.

Run this, and `qtviz frozen-lake.qtviz` beside it. The two marked lines are all that qtviz adds.
"""

import gymnasium
import numpy as np

import qtviz

lake = gymnasium.make("FrozenLake-v1")
random = np.random.default_rng(0)
q = np.zeros((16, 4))
recorder = qtviz.Recorder("frozen-lake.qtviz", actions=["left", "down", "right", "up"])  # one

for episode in range(6000):
    state, _ = lake.reset(seed=episode)
    epsilon, over = max(0.05, 1 - episode / 4000), False
    while not over:
        action = random.integers(4) if random.random() < epsilon else q[state].argmax()
        after, reward, ended, cut_short, _ = lake.step(int(action))
        q[state, action] += 0.1 * (reward + 0.99 * q[after].max() - q[state, action])
        state, over = after, ended or cut_short
    if episode % 100 == 0:
        recorder.add(q.reshape(4, 4, 4), episode=episode, epsilon=epsilon)  # two
