"""States in which the cases agree: scores that are computed once, and verdicts at a threshold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.settings import InvariantForm
from qtviz.runs.table import Rows

Status = Literal["invariant", "varies", "no-evidence"]

FORMS: tuple[InvariantForm, ...] = ("shape", "value", "policy")

VERDICT = np.dtype([("state", "<i4"), ("action", "<i4"), ("support", "<i4"), ("margin", "<f8")])
"""An action that is above, or below, the mean of the tried actions in every row that tried it.

`margin` is by how much on average, and `support` counts the different values seen for it.
"""

_SHAPE_THRESHOLD = 0.8
_SHUFFLED_SHARE = 0.05
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class FormScores:
    """How well each state's rows agree in one form. A state without evidence has −inf."""

    scores: NDArray[np.float64]
    """Shape: the mean cosine. Value: the similarity that the required share of pairs reaches.
    Policy: the share of rows that have the commonest best action."""
    worst_pairs: NDArray[np.int64]
    """Shape (states, 2): the ids of the two cases that agree least, or UNKNOWN."""
    worst: NDArray[np.float64]
    """That pair's similarity."""
    shuffled: NDArray[np.float64]
    """Shape (shuffles, states): the scores with each row's actions in a random order."""


@dataclass(frozen=True, eq=False)
class StateScores:
    """All that invariants need from the tables. Arrays have an entry per state."""

    forms: Mapping[InvariantForm, FormScores]
    support: NDArray[np.int64]
    """The rows that count as evidence."""
    runs: NDArray[np.int64]
    """The independent runs that those rows come from; 0 if their origin is unknown."""
    contrasts: NDArray[np.float64]
    """The mean magnitude of those rows' centred values, as a share of the span."""
    means: NDArray[np.float64]
    """Shape (states, actions): the mean of those rows, centred. This is the invariant itself."""
    tried: NDArray[np.bool_]
    """Shape (states, actions): the actions that any of those rows tried."""
    verdicts: Rows
    """Of dtype VERDICT."""

    def default_threshold(self, form: InvariantForm) -> float:
        """0.8 for shape and 1 for policy. Value similarities depend on the span, so there rows may
        differ by half a typical row's contrast, or less if over 5% of shuffled states would pass.
        """
        if form != "value":
            return _SHAPE_THRESHOLD if form == "shape" else 1.0
        found = self.forms[form]
        evident, shuffled = np.isfinite(found.scores), found.shuffled[np.isfinite(found.shuffled)]
        if not evident.any():
            return 1.0
        by_luck = np.quantile(shuffled, 1 - _SHUFFLED_SHARE) if len(shuffled) else 0.0
        return float(max(by_luck, 1 - np.median(self.contrasts[evident]) / 2))

    def judge(self, form: InvariantForm = "shape", threshold: float | None = None) -> Invariants:
        """The verdicts at a threshold, by default the form's own. Instant."""
        level = self.default_threshold(form) if threshold is None else threshold
        found = self.forms[form]
        by_luck = float((found.shuffled >= level - _ROUNDING).sum(axis=1).mean())
        evident, invariant = np.isfinite(found.scores), found.scores >= level - _ROUNDING
        return Invariants(self, form, level, evident, invariant, by_luck)


@dataclass(frozen=True, eq=False)
class Invariants:
    """Which states are invariant in one form at one threshold."""

    scores: StateScores
    form: InvariantForm
    threshold: float
    evident: NDArray[np.bool_]
    invariant: NDArray[np.bool_]
    shuffled_level: float
    """How many states pass on average when each row's actions are shuffled."""

    @property
    def statuses(self) -> tuple[Status, ...]:
        names: tuple[Status, ...] = ("no-evidence", "varies", "invariant")
        return tuple(names[code] for code in (self.evident.astype(int) + self.invariant).tolist())

    @property
    def ranking(self) -> NDArray[np.int64]:
        """All states: those whose worst pair agrees best first, those without evidence last."""
        found = self.scores.forms[self.form]
        return np.lexsort((-found.scores, -found.worst))
