import numpy as np
import pytest
from scipy.stats import ttest_rel

from qtviz.runs.what_if import WhatIf


def compared(taken, other):
    arms = (np.column_stack([np.zeros(len(ends)), ends]) for ends in (taken, other))
    return WhatIf(*arms, ("A", "B"), "lead", "move")


@pytest.mark.parametrize(("shift", "verdict"), [(1, "higher"), (-1, "lower"), (0, "not clearly")])
def test_the_difference_is_paired_and_the_sentence_follows_its_interval(shift, verdict):
    luck, noise = np.random.default_rng(0).normal(size=(2, 50))
    taken, other = 100 * luck + shift + noise - noise.mean() + 0.01, 100 * luck
    found, expected = compared(taken, other), ttest_rel(taken, other).confidence_interval()
    assert (found.difference.low, found.difference.high) == pytest.approx(tuple(expected))
    assert f"After 1 move, the lead is {verdict}" in found.sentence


def test_continuations_that_all_agree_get_no_interval():
    assert "the same with A as with B (in all 2 pairs" in compared([3, 4], [3, 4]).sentence
    assert "lower with A than with B: −1200 (in all" in compared([0, 1], [1200, 1201]).sentence
