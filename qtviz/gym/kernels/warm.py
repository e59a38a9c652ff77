"""Compiles the loop and the learners' kernels ahead of their first use."""

from qtviz.gym.game import GYM, begin
from qtviz.gym.settings import GymSettings
from qtviz.qcases.competence import Evaluator
from qtviz.runs.runner import Runner


def warm() -> None:
    """A step from a table, one in Python, and one that continues in Python compile the loop."""
    exact = begin(GymSettings())
    Runner(GYM, exact).advance(1)
    runner = Runner(GYM, begin(GymSettings.of(env="Blackjack-v1")))
    runner.advance(1)
    Runner(GYM, runner.run).advance(1)
    for run in (exact, runner.run):
        Evaluator(run).random_play(games=2)
