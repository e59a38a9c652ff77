"""Compiles the arena's and the learners' kernels ahead of their first use."""

from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.settings import DominationSettings
from qtviz.runs.runner import Runner


def warm() -> None:
    """Every setting shares one signature, so a single step compiles it all."""
    Runner(DOMINATION, begin(DominationSettings())).advance(1)
