"""Asking a user's similarity how alike situations are, and their rule what to do about a window."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from qtviz.agents.plugin_arguments import Case, Features, JudgedWindow, RankedCases
from qtviz.agents.schema import NONE, Outcome
from qtviz.qcases.kernels.retrieval import weigh
from qtviz.qcases.retrieval import slopes_for
from qtviz.runs.plugins import Plugin
from qtviz.runs.rows import Floats, Ints

_ANSWERS = {"store": Outcome.STORED, "revise": Outcome.REVISED}
_NO_LOCAL_WEIGHTS = np.empty((0, 0))


class Search(NamedTuple):
    """A query and the case base that it meets, in arrays that nothing else will change."""

    query: Floats
    scales: Floats
    weights: Floats
    ids: Ints
    values: Floats
    """Shape (cases, features)."""
    case_weights: Floats
    table: Callable[[int], Floats]
    """A case's Q-table, by its id."""


class Verdict(NamedTuple):
    outcome: Outcome
    position: int
    """That of the case to retrieve or revise among the search's, or `NONE`."""
    cases: RankedCases


class OwnRule:
    """Either of the two plug-ins may be absent."""

    def __init__(
        self, rule: Plugin | None, similarity: Plugin | None, names: Sequence[str], tie_wins: bool
    ) -> None:
        self.rule, self.similarity, self._tie_wins = rule, similarity, tie_wins
        self._positions = {name: position for position, name in enumerate(names)}
        self.in_use: int | None = None
        """The id of the case last stored, revised or retrieved."""

    def similarities(self, search: Search) -> Floats:
        """Each case's: the user's, or else SIM."""
        if similarity := self.similarity:
            now, cases = self._named(search, search.query), self._named(search, search.values)
            return np.array([similarity.share(now, case) for case in cases.rows()], np.float64)
        sums, columns = np.empty(len(search.ids)), np.ascontiguousarray(search.values.T)
        slopes = slopes_for(search.scales)
        weigh(search.query, slopes, search.weights, _NO_LOCAL_WEIGHTS, columns, sums)
        return sums

    def ask(self, step: int, points: float, par: float, search: Search) -> Verdict:
        assert self.rule is not None
        named, won = (
            partial(self._named, search),
            points > par or (points == par and self._tie_wins),
        )
        cases = RankedCases(
            ids=search.ids,
            values=search.values,
            case_weights=search.case_weights,
            named=named,
            compare=partial(self.similarities, search),
            table=search.table,
            in_use=self.in_use,
        )
        answer: Any = self.rule(JudgedWindow(step, points, par, won, named(search.query)), cases)
        if answer is None:
            return Verdict(Outcome.NOTHING, NONE, cases)
        if isinstance(answer, Case):
            if answer.id not in cases.ids[cases.order]:
                raise self.rule.error(f"returned case {answer.id}, which has left the case base.")
            return Verdict(Outcome.RETRIEVED, int(np.argmax(cases.ids == answer.id)), cases)
        if not (isinstance(answer, str) and answer in _ANSWERS):
            raise self.rule.junk(answer, '"store", "revise", one of the cases or None')
        if answer == "revise" and not cases:
            raise self.rule.error('returned "revise", but there is no case to revise.')
        return Verdict(_ANSWERS[answer], int(cases.order[0]) if answer == "revise" else NONE, cases)

    def _named(self, search: Search, values: Floats) -> Features:
        return Features.of(values, self._positions, search.scales, search.weights)
