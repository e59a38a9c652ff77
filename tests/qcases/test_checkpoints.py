"""Independent runs are not mistaken for the checkpoints of one."""

import numpy as np
import pytest

import qtviz
from qtviz.qcases.checkpoints import find_runs
from tests.qcases import populations


@pytest.mark.parametrize("episodes", [range(5, 45, 5), [1, 2, 4, 8, 16, 32, 64, 128]])
def test_runs_sorted_by_their_length_stay_independent(episodes):
    random = np.random.default_rng(0)
    for _ in range(50):
        tables = [populations.run(random, 1, length)[0] for length in episodes]
        assert find_runs(qtviz.case_base(tables)).total == len(tables)


@pytest.mark.parametrize(("word", "runs"), [("ep", 1), ("Update", 1), ("trial", 3), ("seed", 3)])
def test_only_words_for_time_make_numbered_names_one_run(word, runs):
    names = [f"q_{word}_{number}" for number in (1, 2, 3)]
    tables = np.random.default_rng(0).normal(size=(3, 2, 2))
    assert find_runs(qtviz.case_base(tables, names=names)).total == runs
