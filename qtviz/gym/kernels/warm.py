"""Compiles the loop and the learners' kernels ahead of their first use."""

from qtviz.gym.game import GYM, begin
from qtviz.gym.settings import GymSettings
from qtviz.runs.runner import Runner


def warm() -> None:
    """A step from a table, one in Python, and one that continues in Python compile it all."""
    Runner(GYM, begin(GymSettings())).advance(1)
    runner = Runner(GYM, begin(GymSettings.of(env="Blackjack-v1")))
    runner.advance(1)
    Runner(GYM, runner.run).advance(1)
