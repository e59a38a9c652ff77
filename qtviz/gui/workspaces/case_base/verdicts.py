"""How the panels mark and word what the cases agree on, so that all do it alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.gui.widgets.heatmap import Marks
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.invariants import THIN_SUPPORT, Invariants
from qtviz.qcases.wording import agreement
from qtviz.runs.formatting import counted, number


class MarkedVerdict(NamedTuple):
    text: str
    colour: str
    states: NDArray[np.bool_]
    crossed: bool = False
    """Whether the actions that its states avoid are crossed out."""


def marked_verdicts(invariants: Invariants) -> list[MarkedVerdict]:
    """The verdicts that occur, with their counts; "invariant (0)" if none does."""
    colours, invariant, thin = theme(), invariants.invariant, invariants.thin
    kinds = [
        MarkedVerdict("invariant", colours.finding, invariant & ~thin),
        MarkedVerdict(
            f"invariant on under {THIN_SUPPORT} rows", colours.highlight, invariant & thin
        ),
        MarkedVerdict("agree only on what to avoid", colours.theirs, invariants.avoid_only, True),
    ]
    found = [kind for kind in kinds if kind.states.any()] or kinds[:1]
    return [kind._replace(text=f"{kind.text} ({kind.states.sum():,})") for kind in found]


def verdict_marks(invariants: Invariants, states: NDArray[np.int64], columns: int) -> list[Marks]:
    """For a heatmap of these states. Its `columns` may hold several tables, one column apart."""
    avoided, marks = np.pad(invariants.avoided[states], ((0, 0), (0, 1))), []
    for text, colour, found, crossed in marked_verdicts(invariants):
        if crossed:
            cells = np.tile(avoided & found[states, None], (columns + 1) // avoided.shape[1])
            marks.append(Marks(text, colour, cells=np.argwhere(cells).tolist(), shape="cross"))
        else:
            marks.append(Marks(text, colour, np.flatnonzero(found[states]).tolist()))
    return marks


def describe_verdict(invariants: Invariants, state: int, actions: Sequence[str]) -> str:
    """A state's status with the evidence for it."""
    scores, rows = invariants.scores, counted(invariants.scores.support[state], "row")
    if not invariants.judged[state]:
        return f"No evidence of an invariant: {rows}"
    score = number(scores.forms[invariants.form].scores[state], 6)
    runs = f" from {counted(scores.runs[state], 'run')}" if scores.runs[state] else ""
    status = "Invariant" if invariants.invariant[state] else "Varies"
    status = "Agree only on what to avoid" if invariants.avoid_only[state] else status
    evidence = f"{status}: {invariants.form} agreement {score}, on {rows}{runs}"
    agreed = agreement(invariants, state, actions)
    return f"{evidence}\nThe cases {agreed}" if agreed else evidence
