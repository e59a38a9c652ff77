"""Compiles the arena's and the learners' kernels ahead of their first use."""

from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.settings import DominationSettings
from qtviz.qcases.competence import Evaluator
from qtviz.runs.runner import Runner


def warm() -> None:
    """Every setting shares one signature, so a step and a score compile it all."""
    run = begin(DominationSettings())
    Runner(DOMINATION, run).advance(1)
    Evaluator(run).random_play(games=2)
