import numpy as np
import pytest

import qtviz
from qtviz.gym.episodes import episodes_of, returns_by_round, round_episodes
from qtviz.gym.schema import context_names


def test_each_context_counts_equally_in_a_mean_of_returns():
    run = qtviz.play_gym(episodes=120, switch_every=5).run
    played = episodes_of(run)
    assert round_episodes(run) == 5 * len(context_names(run))
    recent = [played.returns[played.contexts == each][-5:] for each in np.unique(played.contexts)]
    expected = np.mean([each.mean() for each in recent])
    assert returns_by_round(run, np.array([120]), 1) == pytest.approx([expected])
