"""The agent's retrieval beside one line of NumPy, and beside CBRkit."""

import numba
import numpy as np
import pytest

from qtviz.qcases.kernels.retrieval import shortlist, weigh
from tests.benchmarks.peers.child import peer

QUERIES = 40


@numba.njit(_nrt=False)
def as_the_agent(queries, slopes, weights, shared, columns, sums, ones, ids, best, merits):
    """The agent calls from compiled code, and so does not pay for the way in from Python."""
    for query in queries:
        weigh(query, slopes, weights, shared, columns, sums)
        shortlist(sums, ones, ids, 0.75, best, merits)


@pytest.mark.parametrize("count", [500, 10_000, 100_000])
def test_retrieval(versus, count):
    random = np.random.default_rng(0)
    values, query, weights = random.random((count, 18)), random.random(18), np.full(18, 1 / 18)
    columns, slopes, shared = np.ascontiguousarray(values.T), np.ones(18), np.empty((18, 0))
    sums, ones, ids = np.empty(count), np.ones(count), np.arange(count)
    best, merits = np.empty(5, np.int64), np.empty(5)

    def ours():
        weigh(query, slopes, weights, shared, columns, sums)
        shortlist(sums, ones, ids, 0.75, best, merits)
        return best[0]

    def one_line(query=query):
        return ((1 - np.abs(values - query) * slopes) @ weights).argmax()

    assert ours() == one_line()
    with peer("cbrkit_retrieval", values=values, query=query) as cbrkit:
        assert np.allclose(cbrkit.answer(), np.column_stack([best, sums[best]]), rtol=1e-12)
        peers = {"one line of NumPy": one_line, cbrkit.label: cbrkit.work}
        versus(f"Retrieval among {count:,} cases, called from Python", ours, peers)
    queries = random.random((QUERIES, 18))
    state = (slopes, weights, shared, columns, sums, ones, ids, best, merits)
    as_the_agent(queries, *state)
    assert best[0] == one_line(queries[-1])
    versus(
        f"Retrieval among {count:,} cases, called as the agent does",
        lambda: as_the_agent(queries, *state),
        {"one line of NumPy": lambda: [one_line(query) for query in queries]},
        per=QUERIES,
    )
