"""Where the points go between the paper's learner and the best cases in its own base."""

import numpy as np
import pandas as pd

from qtviz.agents.advice import Advice
from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Outcome
from qtviz.domination.scores import game_results
from qtviz.qcases.base import CaseBase
from qtviz.qcases.competence import Evaluator
from qtviz.qcases.log import case_base
from qtviz.qcases.tables import QTables
from qtviz.runs.estimates import estimate
from tests.domination.playing import play

SEEDS = range(1000, 1010)


def centred(values, groups):
    return values - pd.Series(values).groupby(groups).transform("mean").to_numpy()


def measured(seed):
    run = play(games=60, seed=seed)
    base, evaluator = case_base(run), Evaluator(run)
    choosing, scores = (evaluator.scores(base, each).mean for each in (0, 1))
    own, best, places = evaluator.stored_in(base), choosing.argmax(axis=0), np.arange(6)
    own_score = scores[np.arange(len(base)), own]

    reviews = run.record["reviews"].read()
    stores, found = (reviews[reviews["outcome"] == o] for o in (Outcome.STORED, Outcome.RETRIEVED))
    lead = stores["points"][:, 0] - stores["points"][:, 1]
    now, held = (
        evaluator.testbed.situation_at(found["step"]),
        stores["step"].searchsorted(found["step"]),
    )
    dropped = QTables.from_dense(np.array([table_at(run, step).values for step in found["step"]]))
    dropped = evaluator.scores(CaseBase.of(dropped), 1).mean[np.arange(len(now)), now]
    live = 100 * game_results(run).shares
    then = list(zip(held, now, strict=True))

    def from_best(**settings):
        """A first game from each opponent's best table, twelve times over."""
        starts = [
            (Advice(table=base.tables.take([case]).dense()[0]), name)
            for case, name in zip(best, evaluator.names, strict=True)
        ]
        runs = [
            play(None, advice, opponents=name, games=1, seed=seed * 100 + each, **settings)
            for advice, name in starts
            for each in range(12)
        ]
        return 100 * np.mean([game_results(one).shares for one in runs])

    return {
        "the live run": live.mean(),
        "any case, frozen": scores.mean(),
        "a case stored against that opponent": np.mean(
            [own_score[own == p].mean() for p in places]
        ),
        "the best case, frozen": scores[best, places].mean(),
        "the best case, exploring": from_best(agent="retaliate", learning=False),
        "the best case, exploring and learning": from_best(agent="retaliate"),
        "retrievals from the right opponent, %": 100 * np.mean(own[found["case"]] == now),
        "at a retrieval: the table dropped": dropped.mean(),
        "at a retrieval: the case retrieved": scores[found["case"], now].mean(),
        "at a retrieval: any case": np.mean(
            [scores[:count, place].mean() for count, place in then]
        ),
        "at a retrieval: the best case": np.mean(
            [scores[choosing[:count, place].argmax(), place] for count, place in then]
        ),
        "correlation of a stored window's lead with the case's score": np.corrcoef(
            centred(lead, own), centred(own_score, own)
        )[0, 1],
        "retrievals that bring the case before them again, %": 100
        * np.mean(np.diff(found["case"]) == 0),
        **{
            f"points to be won against {n}": scores[best[p], p] - live[p::6].mean()
            for p, n in enumerate(evaluator.names)
        },
        **{
            f"retrievals against {n}, %": 100 * np.mean(now == p)
            for p, n in enumerate(evaluator.names)
        },
    }


def test_where_the_points_go(figure):
    for name, values in pd.DataFrame(map(measured, SEEDS)).items():
        _, mean, low, high = estimate(values.to_numpy())
        figure(f"Paper's learner, {name}", f"{mean:.2f} ({low:.2f} to {high:.2f})")
