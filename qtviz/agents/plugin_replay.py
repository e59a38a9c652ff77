"""Gives a new learner or rule the memory of the one that played a run, by showing it that run.

What they answer on the way is ignored: the record says what happened.
"""

from collections.abc import Iterator
from inspect import isfunction
from typing import Any

import numpy as np

from qtviz.agents.advice import stored_advice
from qtviz.agents.own_learner import OwnLearner
from qtviz.agents.own_rule import OwnRule, Search
from qtviz.agents.qtable import table_at, weights_at
from qtviz.agents.schema import NONE, Outcome, table_shape
from qtviz.qcases.log import Removal, read_cases, scales_at
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run
from qtviz.runs.table import ChunkedTable


def replay(run: Run[Any], judge: OwnRule, learner: OwnLearner | None) -> None:
    """Raises `PluginError` if the learner then has another table than the run."""
    record, history = run.record, _CaseHistory(run)
    reviews = zip(_rows(record["reviews"]), _rows(record["queries"]), strict=True)
    remembers = learner or (judge.rule and not isfunction(judge.rule.code))

    def review_again(row: Any, query: Any) -> None:
        step, case = int(row["step"]), int(row["case"])
        if remembers:
            before = learner.table if learner else np.empty(0)
            points, par = row["points"].tolist()
            verdict = judge.ask(step, points, par, history.at(step, query["features"]))
            if learner:
                retrieved = history.table(case) if row["outcome"] == Outcome.RETRIEVED else None
                learner.after_review(before, verdict.outcome == Outcome.RETRIEVED, retrieved)
        if case != NONE:
            judge.in_use = case

    if learner is None:
        for pair in reviews if judge.rule else ():
            review_again(*pair)
        return
    learner.table, due = table_at(run, 0).values, next(reviews, None)
    for update, row in zip(_rows(record["updates"]), _rows(record["transitions"]), strict=True):
        step, next_state, terminated, forced, learned = row.tolist()
        state, action = divmod(int(update["cell"]), table_shape(run)[1])
        if not forced:
            learner.choose(state)
        if learned:
            learner.learn(state, action, float(update["reward"]), next_state, bool(terminated))
        if due and due[0]["step"] == step:
            review_again(*due)
            due = next(reviews, None)
    if not np.array_equal(learner.table, table_at(run, run.steps).values.ravel()):
        raise learner.plugin.error(
            f"was shown the run's {run.steps:,} steps again, and learned another Q-table from "
            "them. To continue a run it must be the same learner, and must draw the random "
            "numbers for its learning from the rng that it is given."
        )


def _rows(table: ChunkedTable) -> Iterator[Any]:
    for piece in table.pieces():
        yield from piece


class _CaseHistory:
    """The case base as each review met it."""

    def __init__(self, run: Run[Any]) -> None:
        cases, removals = run.record["cases"], run.record["removals"].read()
        self._run, self._values = run, cases.column("features")
        self._stored, self._last_seen = cases.column("step"), np.full(len(cases), run.steps)
        # The user removes a case before a step, and a review does so during one.
        self._last_seen[removals["id"]] = removals["step"] - (removals["reason"] == Removal.USER)
        given = stored_advice(run).get("case_weights", np.empty(0))
        self._case_weights = np.append(given, np.ones(len(cases) - len(given)))

    def at(self, step: int, query: Floats) -> Search:
        ids = np.flatnonzero((self._stored < step) & (step <= self._last_seen))
        scales, weights = scales_at(self._run, step + 1), weights_at(self._run, step)
        values, case_weights = self._values[ids], self._case_weights[ids]
        return Search(np.array(query), scales, weights, ids, values, case_weights, self.table)

    def table(self, id_: int) -> Floats:
        return np.asarray(read_cases(self._run, np.array([id_])).tables.dense()[0])
