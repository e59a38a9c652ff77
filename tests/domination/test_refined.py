import numpy as np
import pytest

from qtviz.agents.advice import Advice
from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Outcome
from qtviz.domination.schema import Event
from qtviz.domination.scores import game_results
from qtviz.domination.settings import DominationSettings
from qtviz.domination.teams import SCRIPTED
from qtviz.qcases.base import CaseBase
from qtviz.qcases.clustering import build_tree
from qtviz.qcases.log import Removal, case_base
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.tables import QTables
from qtviz.runs.record import InputKind
from tests.domination.oracle import Oracle
from tests.domination.playing import play, play_to, start

QUICK = {"score_limit": 50, "games": 6, "window": 4}
REFINED = {"preset": "refined", **QUICK}
SWITCHES = {
    "nearest_bots": "dealt",
    "step_size": "EXPLOIT",
    "bonus": "swayed",
    "living_cases": "REVISED",
    "feature_weights": "RETRIEVED",
}


@pytest.mark.parametrize("name", SWITCHES)
def test_each_change_works_alone_and_can_be_left_out(name):
    alone = play(**QUICK, **{name: DominationSettings.REFINED[name]})
    assert Oracle(alone).replay()[SWITCHES[name]]
    without = play(**REFINED, **{name: getattr(DominationSettings(), name)})
    assert Oracle(without).replay()["RETRIEVED"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["STORED", "REVISED", "RETRIEVED", "dealt", "swayed"]),
        ({"local_weights": True, "relearn_every": 20, "switch_every": 13}, ["inherited"]),
        ({"case_megabytes": 0.002, "threshold": 0.8}, ["evicted", "REVISED"]),
        ({"case_limit": 1}, ["evicted", "REVISED"]),
        ({"retrieval": "random", "bots": 4, "locations": 4}, ["RETRIEVED", "REVISED"]),
    ],
)
def test_the_refined_agent_does_what_the_oracle_does(settings, expected):
    seen = Oracle(play(**REFINED, **settings)).replay()
    assert all(seen[name] for name in expected), seen


def test_changes_inputs_and_advice_reach_the_refined_agent():
    cases, random = case_base(play(**REFINED)), np.random.default_rng(0)
    advice = Advice(
        weights=random.random(18),
        forbidden=random.random((27, 10)) < 0.3,
        table=random.normal(size=(27, 10)),
        case_weights=random.choice([0, 0.95, 1.05], len(cases)),
    )
    runner = start(cases, advice, **{**REFINED, "games": 9}, seed=1)
    for cursor, values in [
        (40, {"storing": False, "bonus": 3}),
        (90, {"storing": True, "retrieving": False, "nearest_bots": False}),
        (140, {"learning": False, "storing": False}),
        (160, {"learning": True, "storing": True, "retrieving": True, "step_size": "constant"}),
    ]:
        run = play_to(runner, cursor)
        runner.change(**values)
        runner.give(InputKind.PLAY, 21)
        runner.give(InputKind.REMOVE_CASE, int(case_base(run).ids[-1]))
    run = runner.finish()
    seen = Oracle(run, cases=cases, advice=advice).replay()
    assert all(seen[outcome.name] for outcome in Outcome), seen
    assert run.record["steps"].row(40)["actions"][0] == 21


def test_a_revision_replaces_its_case_and_is_no_event():
    record = play(**REFINED).record
    reviews, removals, events = (record[name].read() for name in ("reviews", "removals", "events"))
    revisions = reviews[reviews["outcome"] == Outcome.REVISED]
    replaced = zip(revisions["step"], revisions["ranked"][:, 0], strict=True)
    assert removals.tolist() == [(step, id_, Removal.SUPERSEDED) for step, id_ in replaced] != []
    stores = reviews["step"][reviews["outcome"] == Outcome.STORED]
    assert events["step"][events["kind"] == Event.STORE].tolist() == stores.tolist()
    assert Event.EVICTION not in events["kind"]


def test_refined_halves_the_regret_and_beats_the_best_fixed_action():
    def share(**settings):
        runs = (play(games=30, seed=seed, **settings) for seed in range(12))
        return np.mean([game_results(run).shares for run in runs])

    best = ("123", "223", "122", "123", "123", "123")
    replies = [f"{name}={action}" for name, action in zip(SCRIPTED, best, strict=True)]
    yardstick, refined = share(agent="per-opponent", replies=replies), share(preset="refined")
    assert yardstick - refined < (yardstick - share()) / 2
    assert refined > share(agent="fixed-123")


def test_refined_tables_cluster_by_opponent():
    opponents = ("hugger", "first-half", "second-half", "greedy")
    runs = (
        play(preset="refined", opponents=[opponents[seed // 4]], games=30, seed=seed)
        for seed in range(16)
    )
    base = CaseBase.of(QTables.from_dense([table_at(run, run.steps).values for run in runs]))
    settings = AnalysisSettings(preset="refined", clusters=4)
    labels = (
        build_tree(base, settings).cut(settings.clusters, settings.threshold).labels.reshape(4, 4)
    )
    assert (labels == labels[:, :1]).all()
