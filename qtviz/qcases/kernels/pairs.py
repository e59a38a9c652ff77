"""The pairs among each state's rows. State i has the rows `bounds[i]:bounds[i + 1]`."""

import numpy as np

from qtviz.qcases.kernels.rows import centred_sums, cosine
from qtviz.runs.kernels.jit import entry, vectorised
from qtviz.runs.rows import Floats, Ints


@vectorised
def _distances_from(columns: Floats, row: int, stop: int, squared: bool, out: Floats) -> None:
    """The distances from one row to the next ones up to `stop`. `columns` is transposed."""
    out[: stop - row - 1] = 0.0
    for action in range(len(columns)):
        own, others = columns[action, row], columns[action][row + 1 : stop]
        for i in range(len(others)):
            gap = abs(own - others[i])
            out[i] += gap * gap if squared else gap


@entry
def farthest_pairs(
    columns: Floats,
    radii: Floats,
    bounds: Ints,
    first: int,
    stop: int,
    squared: bool,
    buffer: Floats,
    farthest: Floats,
    pairs: Ints,
) -> None:
    """Raise each state's `farthest`, and set its pair, from rows `first` to `stop` and later ones.

    Distances are city-block or, if `squared`, Euclidean. A state's rows come in falling order of
    their distance `radii` from some centre, so that most pairs are ruled out unmeasured.
    """
    state = 0
    for row in range(first, stop):
        while bounds[state + 1] <= row:
            state += 1
        end = row + 1
        while end < bounds[state + 1] and radii[row] + radii[end] > farthest[state]:
            end += 1
        _distances_from(columns, row, end, squared, buffer)
        record = farthest[state] * abs(farthest[state]) if squared else farthest[state]
        for i in range(end - row - 1):
            if buffer[i] > record:
                record = buffer[i]
                farthest[state] = np.sqrt(record) if squared else record
                pairs[state, 0], pairs[state, 1] = row, row + 1 + i


@entry
def compare_rows(rows: Floats, firsts: Ints, seconds: Ints, out: Floats) -> None:
    """Each pair's mean difference and cosine, or NaN if they have too few cells in common."""
    for i in range(len(firsts)):
        common, gap, xy, xx, yy = centred_sums(rows[firsts[i]], rows[seconds[i]], 0)
        enough = common >= min(2, rows.shape[1])
        out[0, i] = gap / common if enough else np.nan
        out[1, i] = cosine(xy, xx, yy) if enough else np.nan
