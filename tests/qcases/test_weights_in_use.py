"""Learned weights retrieve cases that play well, judged by each one's exact return."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import stats

import qtviz
from qtviz.qcases.effects import feature_effects
from qtviz.qcases.retrieval import rank
from tests.qcases import mdps

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def retrieved_returns(base, process_of):
    """For each case in turn as the query, the return of the best other cases in its environment.

    Shape (cases, 2): under equal weights, and under weights learned without that case.
    """
    policies, rows = base.tables.dense().argmax(axis=2), qtviz.analyze(base).cases
    returns = []
    for query, row in enumerate(rows.itertuples()):
        others, process = np.delete(np.arange(len(base)), query), process_of(row)
        rest = base.take(others)
        for weights in (None, feature_effects(rest).weights.shares):
            found = rank(rest, base.feature_values[query], weights).similarities
            best = others[found >= found.max() - 1e-12][:4]
            returns.append(np.mean([process.mean_return(policies[case], 100) for case in best]))
    return np.reshape(returns, (-1, 2))


gymnasium_process = cache(mdps.from_gymnasium)


def cliff(row):
    slippery = str(getattr(row, "slippery", False)) == "True"
    return gymnasium_process("CliffWalking-v1", 0.99, is_slippery=slippery)


def taxi(row):
    return gymnasium_process("Taxi-v4", 0.99, is_rainy=str(row.rainy) == "True")


def lake(row):
    cells = list("SFFFFHFHFFFHHFFF")
    cells[4 * int(row.goal_row) + int(row.goal_col)] = "G"
    rows = tuple("".join(cells[first : first + 4]) for first in range(0, 16, 4))
    slippery = str(row.slippery) == "True"
    return gymnasium_process("FrozenLake-v1", 0.99, desc=rows, is_slippery=slippery)


@pytest.mark.parametrize(
    ("folders", "features", "process_of"),
    [
        (["cliff_dry"], "cliff_dry", cliff),
        (["cliff_dry", "cliff_slippery"], "cliff", cliff),
        (["taxi"], "taxi", taxi),
        (["lake"], "lake", lake),
    ],
)
def test_on_trained_agents(real_data, folders, features, process_of):
    agents = real_data / "agents"
    base = qtviz.read_cases(*(agents / f for f in folders), features=agents / f"{features}.csv")
    returns = retrieved_returns(base, process_of)
    # Queries with the same settings draw on the same few agents, so they count as one.
    rows = qtviz.analyze(base).cases.assign(gain=returns[:, 1] - returns[:, 0])
    settings = [each.name for each in base.features if each.name not in ("seed", "noise")]
    gains = rows.groupby(settings)["gain"].mean()
    print(f"{features}: mean return with equal and learned weights", returns.mean(axis=0))
    assert stats.ttest_1samp(gains, 0).confidence_interval().high >= 0


PLANS = {"east": ["S...G", ".#X..", "....."], "south": ["S....", ".#X..", "..G.."]}


def test_in_a_maze_the_real_features_are_found_and_beat_the_decoys():
    mazes = {key: mdps.maze(PLANS[key[0]], slip=key[1]) for key in product(PLANS, (0.0, 0.4))}
    tables = [mdps.train(maze, 8, 2000, seed)[0] for seed, maze in enumerate(mazes.values())]
    goals, slips = (np.repeat(column, 8) for column in zip(*mazes, strict=True))
    decoys = np.random.default_rng(0).choice(["a", "b"], (6, 32))
    features = {"goal": goals, "slip": slips} | {f"decoy{n}": x for n, x in enumerate(decoys)}
    base = qtviz.case_base(np.concatenate(tables), features=features)
    assert feature_effects(base).above_chance.tolist() == [True, True] + [False] * 6
    equal, learned = retrieved_returns(base, lambda row: mazes[row.goal, row.slip]).mean(axis=0)
    assert learned > equal
