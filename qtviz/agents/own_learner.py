"""A user's own learner, whose every answer is checked."""

from numbers import Integral

import numpy as np

from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.plugins import Plugin
from qtviz.runs.rows import Floats


class OwnLearner:
    def __init__(self, plugin: Plugin, shape: tuple[int, int]) -> None:
        self.plugin, self._shape = plugin, shape
        self._choose, self.learn = map(plugin.required_method, ("choose", "learn"))

    def choose(self, state: int) -> int:
        action, actions = self._choose(state), self._shape[1]
        if isinstance(action, bool) or not (
            isinstance(action, Integral) and 0 <= int(action) < actions
        ):
            raise self._choose.junk(action, f"an action from 0 to {actions - 1}")
        return int(action)

    @property
    def table(self) -> Floats:
        """A flat copy of its `q`. Setting this writes into `q`."""
        table = np.array(self._q(), np.float64, order="C").ravel()
        if not np.abs(table).max() <= LARGEST_VALUE:
            bad = table[~(np.abs(table) <= LARGEST_VALUE)][0]
            raise self.plugin.error(f"has {bad} in its Q-table, which must stay finite.")
        return table

    @table.setter
    def table(self, values: Floats) -> None:
        if not np.array_equal(self.table, values.ravel()):
            self.plugin.guarded(np.copyto, self._q(), values.reshape(self._shape))

    def after_review(self, before: Floats, asked: bool, retrieved: Floats | None) -> None:
        """Give it the table that was retrieved, unless it has changed its own itself.

        If it `asked` for a case in vain, as when retrieving is off, it keeps its table from before.
        """
        if retrieved is not None and np.array_equal(self.table, before):
            self.table = retrieved
        elif retrieved is None and asked:
            self.table = before

    def _q(self) -> Floats:
        q = self.plugin.guarded(getattr, self.plugin.code, "q", None)
        if not (isinstance(q, np.ndarray) and q.shape == self._shape and q.dtype.kind == "f"):
            found = f"{q.dtype} of shape {q.shape}" if isinstance(q, np.ndarray) else repr(q)
            raise self.plugin.error(
                f"must keep its Q-table in self.q, an array of floats of shape {self._shape}, "
                f"not {found:.60}."
            )
        return q
