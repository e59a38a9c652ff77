"""States in which the cases agree: scores that are computed once, and verdicts at a threshold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.settings import InvariantForm
from qtviz.qcases.tables import DamagedCases
from qtviz.runs.table import Rows

Status = Literal["invariant", "avoid-only", "varies", "no-evidence"]

FORMS: tuple[InvariantForm, ...] = ("best", "shape", "value", "policy")

VERDICT = np.dtype([("state", "<i4"), ("action", "<i4"), ("support", "<i4"), ("margin", "<f8")])
"""An action that every row ranks best, or that lags in every row that tried it.

`margin` is its mean lead over the mean of the tried actions, and `support` the evidence for it.
"""

SHAPE_THRESHOLD = 0.8
THIN_SUPPORT = 5
"""An invariant with fewer rows behind it is to be doubted."""

_PLAIN_FIELDS: dict[str, tuple[type, int]] = {
    "support": (np.int64, 1),
    "runs": (np.int64, 1),
    "contrasts": (np.float64, 1),
    "means": (np.float64, 2),
    "tried": (np.bool_, 2),
    "best": (np.bool_, 2),
    "avoided": (np.bool_, 2),
    "voted": (np.int64, 1),
}
"""Each one's type and number of axes."""
_SHUFFLED_SHARE = 0.05
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class FormScores:
    """How well each state's rows agree in one form. A state without evidence has −inf."""

    scores: NDArray[np.float64]
    """Best: the share of rows that agree on a best action or on nearly tied ones. Shape: the mean
    cosine. Value: the similarity that the required share of pairs reaches. Policy: the share of
    rows that have the commonest best action."""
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
    verdicts: Rows
    """Of dtype VERDICT."""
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
    best: NDArray[np.bool_]
    """Shape (states, actions): the actions that the score of the `best` form is about."""
    avoided: NDArray[np.bool_]
    """Shape (states, actions): the actions that all of those rows tried and found to lag."""
    voted: NDArray[np.int64]
    """The action that most cases rank best, or UNKNOWN."""

    def default_threshold(self, form: InvariantForm) -> float:
        """1 for best and policy, and 0.8 for shape. Value similarities depend on the span, so
        there rows may differ by half a typical row's contrast, or less if over 5% of shuffled
        states would pass.
        """
        if form != "value":
            return SHAPE_THRESHOLD if form == "shape" else 1.0
        found = self.forms[form]
        judged, shuffled = np.isfinite(found.scores), found.shuffled[np.isfinite(found.shuffled)]
        if not judged.any():
            return 1.0
        by_chance = np.quantile(shuffled, 1 - _SHUFFLED_SHARE) if len(shuffled) else 0.0
        return float(max(by_chance, 1 - np.median(self.contrasts[judged]) / 2))

    def judge(self, form: InvariantForm = "best", threshold: float | None = None) -> Invariants:
        """The verdicts at a threshold, by default the form's own. Instant."""
        level = self.default_threshold(form) if threshold is None else threshold
        found = self.forms[form]
        by_chance = float((found.shuffled >= level - _ROUNDING).sum(axis=1).mean())
        judged, invariant = np.isfinite(found.scores), found.scores >= level - _ROUNDING
        return Invariants(self, form, level, judged, invariant, by_chance)

    def to_data(self) -> dict[str, Any]:
        """The scores as JSON data, with null for −inf."""

        def plain(array: NDArray[Any]) -> Any:
            return np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist()

        arrays = {name: plain(getattr(self, name)) for name in _PLAIN_FIELDS}
        forms = {
            form: {name: plain(array) for name, array in vars(found).items()}
            for form, found in self.forms.items()
        }
        return {**arrays, "forms": forms, "verdicts": self.verdicts.tolist()}

    @classmethod
    def from_data(cls, data: Any, shape: tuple[int, int]) -> StateScores:
        """The inverse of `to_data`. Raises `DamagedCases` unless it fits tables of this shape."""
        states, actions = shape

        def scores(values: Any, *shape: int) -> NDArray[np.float64]:
            array = np.array(values, float).reshape(shape)
            return np.where(np.isnan(array), -np.inf, array)

        try:
            forms = {
                form: FormScores(
                    scores(found["scores"], states),
                    np.array(found["worst_pairs"], np.int64).reshape(states, 2),
                    scores(found["worst"], states),
                    scores(found["shuffled"], -1, states),
                )
                for form in FORMS
                for found in [data["forms"][form]]
            }
            arrays: dict[str, NDArray[Any]] = {
                name: np.array(data[name], kind).reshape(shape[:axes])
                for name, (kind, axes) in _PLAIN_FIELDS.items()
            }
            np.ravel_multi_index([arrays["voted"] + 1], [actions + 1])
            verdicts = np.array(list(map(tuple, data["verdicts"])), VERDICT)
            np.ravel_multi_index((verdicts["state"], verdicts["action"]), (states, actions))
        except (KeyError, IndexError, TypeError, ValueError, OverflowError):
            raise DamagedCases("The stored invariants are not those of these tables.") from None
        return cls(forms, verdicts, **arrays)


@dataclass(frozen=True, eq=False)
class Invariants:
    """Which states are invariant in one form at one threshold."""

    scores: StateScores
    form: InvariantForm
    threshold: float
    judged: NDArray[np.bool_]
    invariant: NDArray[np.bool_]
    shuffled_level: float
    """How many states pass on average when each row's actions are shuffled."""

    def in_form(self, form: InvariantForm) -> Invariants:
        """These, or the verdicts in another form at its default threshold."""
        return self if form == self.form else self.scores.judge(form)

    @cached_property
    def avoid_only(self) -> NDArray[np.bool_]:
        """The states whose rows agree only on what to avoid. Only the `best` form tells them."""
        avoiding = self.scores.avoided.any(axis=1) & (self.form == "best")
        return np.asarray(avoiding & ~self.invariant)

    @property
    def agreed(self) -> NDArray[np.bool_]:
        """The states that are invariant or agree on what to avoid."""
        return self.invariant | self.avoid_only

    @property
    def statuses(self) -> tuple[Status, ...]:
        names: tuple[Status, ...] = ("no-evidence", "varies", "avoid-only", "invariant")
        codes = self.judged.astype(int) + self.agreed + self.invariant
        return tuple(names[code] for code in codes.tolist())

    @cached_property
    def best(self) -> NDArray[np.bool_]:
        """Shape (states, actions): the invariant states' best actions, if their rows agree on any.

        In the other forms, a state can be invariant without that.
        """
        shared = self.scores.forms["best"].scores >= 1 if self.form != "best" else True
        return self.scores.best & (self.invariant & shared)[:, None]

    @cached_property
    def avoided(self) -> NDArray[np.bool_]:
        """Shape (states, actions): what all rows avoid in the `agreed` states."""
        return self.scores.avoided & self.agreed[:, None]

    @property
    def thin(self) -> NDArray[np.bool_]:
        """The `agreed` states that rest on only a few rows."""
        return self.agreed & (self.scores.support < THIN_SUPPORT)

    @property
    def ranking(self) -> NDArray[np.int64]:
        """All states: by verdict, then by their worst pair, their score and their support."""
        found = self.scores.forms[self.form]
        keys = -self.scores.support, -found.scores, -found.worst, ~self.agreed, ~self.invariant
        return np.lexsort(keys)
