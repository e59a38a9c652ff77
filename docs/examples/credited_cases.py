"""A learner that tries its cases out, and returns to those that did best in a situation like this.

`python credited_cases.py 60` compares it with the paper's learner over runs of 60 games.
"""

import math
import sys
from collections import defaultdict

import numpy as np

import qtviz


class Situation:
    """One way in which the enemy stands, and the leads of the windows that were played in it."""

    def __init__(self, distances):
        self.distances = distances
        self.windows, self.mean_lead = 0, 0.0
        self.leads = defaultdict(list)  # by case

    def promise(self, case):
        """A case's mean lead, drawn towards the usual one, and a bonus while it is little tried."""
        weight = len(self.leads[case]) + 1
        return (sum(self.leads[case]) + self.mean_lead) / weight + 4 / math.sqrt(weight)


class CreditedCases:
    """In a window it either learns, as Retaliate does, or tries a case without changing it."""

    def __init__(self, states, actions, rng):
        self.q, self.rng = np.zeros((states, actions)), rng
        self.situations, self.trying = [], False

    def choose(self, state):
        values = self.q[state]
        if not self.trying and self.rng.random() < 0.1:
            return self.rng.choice(len(values))
        return self.rng.choice(np.flatnonzero(values == values.max()))

    def learn(self, state, action, reward, next_state, terminated):
        if not self.trying:
            self.q[state, action] += 0.2 * (
                reward + self.q[next_state].max() - self.q[state, action]
            )

    def recognise(self, features):
        used = np.array([" to location " in name for name in features.keys()])  # noqa: SIM118
        distances = np.asarray(features)[used] / features.scales[used]
        gaps = [np.abs(known.distances - distances).mean() for known in self.situations]
        if gaps and min(gaps) < 0.12:
            return self.situations[np.argmin(gaps)]
        self.situations.append(Situation(distances))
        return self.situations[-1]

    def review(self, window, cases):
        here = self.recognise(window.features)
        here.windows += 1
        here.mean_lead += (window.lead - here.mean_lead) / here.windows
        if self.trying:
            here.leads[cases.in_use].append(window.lead)
        elif window.lead >= here.mean_lead:
            self.trying = True
            return "store"
        if not here.leads:
            return None
        # The more familiar the situation, the fewer windows go to learning new tables.
        self.trying = self.rng.random() > min(0.5, 10 / here.windows)
        best = max(here.leads, key=here.promise)
        return next(case for case in cases if case.id == best)


if __name__ == "__main__":
    conditions = {
        "paper": {},
        "random retrieval": {"retrieval": "random"},
        "credited cases": {"learner": CreditedCases},
        "refined": {"preset": "refined"},
    }
    games, seeds = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 30
    results = qtviz.run_study(conditions=conditions, measures=["share"], games=games, seeds=seeds)
    columns = ["condition", "mean", "difference", "difference_low", "difference_high"]
    print(results.summary[columns].to_string(index=False))
