"""Small decision processes with known answers, and populations of Q-learners trained on them."""

from typing import NamedTuple

import numpy as np

MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]


class Process(NamedTuple):
    """The first four have shape (states, actions, outcomes)."""

    chances: np.ndarray
    successors: np.ndarray
    rewards: np.ndarray
    ends: np.ndarray
    starts: np.ndarray
    gamma: float = 0.95

    def backup(self, values, gamma):
        future = gamma * values[self.successors] * ~self.ends
        return (self.chances * (self.rewards + future)).sum(axis=2)

    def optimal(self):
        """Which actions are optimal, by value iteration."""
        q = np.zeros(self.chances.shape[:2])
        for _ in range(int(30 / (1 - self.gamma))):
            q = self.backup(q.max(axis=1), self.gamma)
        return q >= q.max(axis=1, keepdims=True) - 1e-9

    def mean_return(self, policy, steps=200):
        values = np.zeros(len(policy))
        for _ in range(steps):
            values = self.backup(values, 1.0)[np.arange(len(policy)), policy]
        return values[self.starts].mean()


def from_outcomes(outcomes, starts, gamma=0.95):
    """`outcomes[state][action]` lists (chance, successor, reward, end), as Gymnasium's `P` does."""
    rows = [outcomes[state] for state in range(len(outcomes))]
    table = np.zeros((len(rows), len(rows[0]), 16, 4))
    for state, action in np.ndindex(table.shape[:2]):
        table[state, action, : len(rows[state][action])] = rows[state][action]
    chances, successors, rewards, ends = np.moveaxis(table[:, :, table.any(axis=(0, 1, 3))], 3, 0)
    return Process(chances, successors.astype(int), rewards, ends > 0, np.array(starts), gamma)


def from_gymnasium(name, gamma, **options):
    import gymnasium

    env = gymnasium.make(name, **options).unwrapped
    return from_outcomes(env.P, np.flatnonzero(env.initial_state_distrib), gamma)


def maze(plan, slip=0.0, step=-1.0, wind=None):
    """S is the start, G the goal (+10), X a pit (−50) and # a wall. Wind blows up each column."""
    cells, width = "".join(plan), len(plan[0])

    def outcome(state, move, chance):
        row, column = divmod(state, width)
        row = np.clip(row + MOVES[move][0] - (wind[column] if wind else 0), 0, len(plan) - 1)
        there = row * width + np.clip(column + MOVES[move][1], 0, width - 1)
        there = state if cells[there] == "#" else there
        return chance, there, {"G": 10, "X": -50}.get(cells[there], step), cells[there] in "GX"

    turns = {0: 1 - slip, 1: slip / 2, 3: slip / 2}
    outcomes = [
        [
            [outcome(state, (move + turn) % 4, p) for turn, p in turns.items() if p]
            for move in range(4)
        ]
        for state in range(len(cells))
    ]
    return from_outcomes(outcomes, [cells.index("S")])


def random_process(seed, states=20, actions=4, outcomes=3):
    random, shape = np.random.default_rng(seed), (states, actions, outcomes)
    chances = random.dirichlet(np.ones(outcomes), shape[:2])
    rewards = np.broadcast_to(random.random((states, actions, 1)), shape)
    successors = random.integers(states, size=shape)
    return Process(chances, successors, rewards, np.zeros(shape, bool), np.arange(states), 0.8)


def train(process, agents, steps, seed=0, start=0.0, epsilon=0.3, decay=0.6):
    """The tables and visit counts of independent Q-learners, with falling step sizes."""
    random, each = np.random.default_rng(seed), np.arange(agents)
    q = np.zeros((agents, *process.chances.shape[:2])) + start
    visits, limits = np.zeros(q.shape, int), process.chances.cumsum(axis=2)
    state = random.choice(process.starts, agents)
    for restart in random.choice(process.starts, (steps, agents)):
        rows, draws = q[each, state], random.random((3, agents))
        allowed = (rows == rows.max(axis=1, keepdims=True)) | (draws[0, :, None] < epsilon)
        action = (allowed * random.random(rows.shape)).argmax(axis=1)
        drawn = state, action, (limits[state, action] > draws[1, :, None]).argmax(axis=1)
        after, over, cell = process.successors[drawn], process.ends[drawn], (each, state, action)
        target = process.rewards[drawn] + process.gamma * q[each, after].max(axis=1) * ~over
        visits[cell] += 1
        q[cell] += (target - q[cell]) / visits[cell] ** decay
        state = np.where(over | (draws[2] < 0.005), restart, after)
    return q, visits
