"""Tables as the rows of a matrix, in memory that grows with their listed cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.modes import Mode, values_in_mode
from qtviz.qcases.tables import QTables
from qtviz.runs.progress import Progress


@dataclass(frozen=True, eq=False)
class TableVectors:
    """A cell's value is its entry in `listed` plus its state's in `backgrounds`."""

    listed: Any
    """Sparse, of shape (cases, states × actions)."""
    backgrounds: Any
    """Sparse, of shape (cases, states)."""
    squares: NDArray[np.float64]
    """Each table's squared length."""

    @classmethod
    def of(
        cls, tables: QTables, mode: Mode, progress: Progress, *, unit_rows: bool = False
    ) -> "TableVectors":
        """With `unit_rows`, each state's row is scaled to length 1, unless it is all zeros."""
        from scipy.sparse import csr_array, vstack

        states, actions = tables.shape
        listed, row_values, lengths = [], [], []
        for part in tables.parts(progress):
            rows, count = values_in_mode(part, mode), len(part)
            owners, squares = part.row_owners(rows.bounds), rows.row_squares
            offsets, backgrounds = rows.offsets, rows.backgrounds
            if unit_rows:
                scales = np.where(squares > 0, squares, np.inf) ** -0.5
                offsets = offsets * np.repeat(scales, np.diff(rows.bounds))
                backgrounds, squares = backgrounds * scales, np.sign(squares)
            listed.append(csr_array((offsets, part.cells, part.starts), (count, states * actions)))
            row_values.append(csr_array((backgrounds, (owners, rows.row_states)), (count, states)))
            lengths.append(np.bincount(owners, squares, count).astype(np.float64))
        return cls(vstack(listed), vstack(row_values), np.concatenate(lengths))

    @property
    def actions(self) -> int:
        return int(self.listed.shape[1] // self.backgrounds.shape[1])

    @property
    def used_states(self) -> NDArray[np.int64]:
        """Those that any table lists."""
        return np.flatnonzero(np.bincount(self.backgrounds.indices))

    def dense(self, states: NDArray[np.int64]) -> NDArray[np.float32]:
        """These states' rows, of shape (cases, states, actions)."""
        cells = (states[:, None] * self.actions + np.arange(self.actions)).ravel()
        listed = self.listed[:, cells].astype(np.float32).toarray()
        rows = listed.reshape(-1, len(states), self.actions)
        rows += self.backgrounds[:, states].astype(np.float32).toarray()[..., None]
        return np.asarray(rows)

    def sketch(self, width: int) -> NDArray[np.float32]:
        """Each cell added to a random one of `width` columns, with a random sign.

        That keeps distances on average, with a relative error of about √(2 / width).
        """
        from scipy.sparse import csr_array

        random, cells = np.random.default_rng(0), np.arange(self.listed.shape[1])
        signs, columns = random.choice([-1.0, 1.0], len(cells)), random.permutation(cells) % width
        by_cell = csr_array((signs, (cells, columns)), (len(cells), width))
        by_state = csr_array(
            (signs, (cells // self.actions, columns)), (self.backgrounds.shape[1], width)
        )
        sums = self.listed @ by_cell + self.backgrounds @ by_state
        return np.asarray(sums.astype(np.float32).toarray())

    def shortened(self, width: int) -> NDArray[np.float64]:
        """Rows of 2 × `width` sums of cells, which are never farther apart than their tables.

        That is by city-block distance. A state's cells that no table lists are equal, so their sum
        loses nothing; those sums are the second half.
        """
        from scipy.sparse import csr_array

        used, ranks = np.unique(self.listed.indices, return_inverse=True)
        count, states = self.backgrounds.shape
        listed = csr_array(
            (self.listed.data, ranks % width, self.listed.indptr), (count, 2 * width)
        )
        owners, every = used // self.actions, np.arange(states)
        copies = np.append(np.ones(len(used)), self.actions - np.bincount(owners, minlength=states))
        columns = np.append(np.arange(len(used)) % width, width + every % width)
        by_state = csr_array((copies, (np.append(owners, every), columns)), (states, 2 * width))
        return np.asarray(listed.toarray() + (self.backgrounds @ by_state).toarray())
