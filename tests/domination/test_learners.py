from dataclasses import replace

import numpy as np
import pytest

from qtviz.agents.advice import Advice
from qtviz.agents.qtable import table_at, weights_at
from qtviz.agents.schema import Mode, Outcome
from qtviz.domination.features import features_at
from qtviz.domination.schema import AGENT, OPPONENT, Event, learner_run
from qtviz.domination.scores import game_results
from qtviz.domination.teams import SCRIPTED
from qtviz.domination.why import why
from qtviz.qcases.base import Feature
from qtviz.qcases.log import case_base
from qtviz.qcases.retrieval import rank
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import QtvizError, SettingError
from qtviz.runs.record import InputKind
from tests.domination.oracle import Oracle
from tests.domination.playing import play, play_to, start

QUICK = {"score_limit": 70, "games": 6, "window": 5}


@pytest.fixture(scope="module")
def learned():
    return case_base(play(**QUICK))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"agent": "retaliate", "games": 10, "score_limit": 200}, ["EXPLORE", "EXPLOIT"]),
        ({"window": 10, "threshold": 0.85}, ["STORED", "RETRIEVED", "NO_MATCH"]),
        (
            {"preset": "refined", "living_cases": False, "map": "warren", "case_limit": 4},
            ["RETRIEVED", "evicted"],
        ),
        ({"case_megabytes": 0.004, "window": 1, "games": 3}, ["evicted", "NOTHING"]),
        ({"local_weights": True, "relearn_every": 12, "switch_every": 9}, ["tuned", "relearned"]),
        ({"retrieval": "random", "threshold": 1, "bots": 2, "locations": 4}, ["RETRIEVED"]),
    ],
)
def test_the_agent_does_what_the_oracle_does(settings, expected):
    seen = Oracle(play(**{**QUICK, **settings})).replay()
    assert all(seen[name] for name in expected), seen


def test_an_opponent_learns_on_its_own_table_from_its_own_side():
    opponents = ("cbretaliate", "greedy", "retaliate", "cbretaliate")
    run = play(**QUICK, opponents=opponents, switch_every=23, opponent_preset="refined")
    assert table_at(learner_run(run, OPPONENT), run.steps).values.shape == (27, 10)
    for side in (AGENT, OPPONENT):
        seen = Oracle(run, side).replay()
        assert seen["STORED"] * seen["RETRIEVED"]


def test_changes_and_inputs_take_effect_at_their_step():
    runner = start(**QUICK)
    for cursor, values in [
        (40, {"alpha": 0.7, "gamma": 0.3, "epsilon": 0.5}),
        (70, {"learning": False, "opponents": ("spread",)}),
        (100, {"learning": True, "storing": False, "threshold": 0.5}),
        (150, {"storing": True, "retrieving": False}),
    ]:
        run = play_to(runner, cursor)
        runner.change(**values)
        runner.give(InputKind.PLAY, 5)
        runner.give(InputKind.REMOVE_CASE, int(case_base(run).ids[0]))
    run = runner.finish()
    assert Oracle(run).replay()["FORCED"] == 4
    assert (why(run, 70).mode, why(run, 70).action) == (Mode.FORCED, 5)
    assert [why(run, step, OPPONENT).team for step in (69, 70)] == ["first-half", "spread"]


def test_advice_and_starting_cases_are_followed(learned):
    random = np.random.default_rng(1)
    advice = Advice(
        weights=random.random(18),
        forbidden=random.random((27, 27)) < 0.5,
        table=random.normal(size=(27, 27)) * (random.random((27, 27)) < 0.1),
        case_weights=random.choice([0, 0.9, 1.2], len(learned)),
    )
    run = play(learned, advice, **QUICK, seed=2, case_limit=len(learned) + 8)
    seen = Oracle(run, cases=learned, advice=advice).replay()
    assert seen["RETRIEVED"] * seen["evicted"] * seen["EXPLORE"]
    assert set(case_base(run, 0).origins["run"]) == {0}
    assert set(run.record["cases"].column("run")[len(learned) :]) == {1}
    assert weights_at(run, 0) == pytest.approx(advice.weights / advice.weights.sum())


def test_the_bench_repeats_each_recorded_retrieval():
    run = play(**QUICK, relearn_every=15)
    reviews = run.record["reviews"].read()
    for review in reviews[reviews["outcome"] == Outcome.RETRIEVED]:
        step = int(review["step"])
        base = case_base(run, step)
        ranking = rank(base, features_at(run, step + 1), weights_at(run, step))
        assert base.ids[ranking.order[0]] == review["case"]
        assert ranking.similarities.max() == pytest.approx(review["similarities"][0], abs=1e-14)
    assert len(run.record["weights"]) > 1
    assert np.isnan(features_at(run, 0)).all()


def test_events_mark_what_happened():
    run = play(**QUICK, case_limit=5, switch_every=20)
    record, events = run.record, run.record["events"].read()
    steps, games, reviews = (record[name].read() for name in ("steps", "games", "reviews"))
    expected = {
        Event.STORE: record["cases"].column("step"),
        Event.RETRIEVAL: reviews["step"][reviews["outcome"] == Outcome.RETRIEVED],
        Event.OPPONENT_CHANGE: range(20, run.steps, 20),
        Event.LOSS: games["step"][games["score"][:, 0] < games["score"][:, 1]],
        Event.CAPTURE: np.flatnonzero((steps["state"] != steps["states"].T).any(axis=0)),
        Event.EVICTION: record["removals"].column("step"),
    }
    for kind, at in expected.items():
        assert events["step"][events["kind"] == kind].tolist() == list(at) != []


def test_exploration_ties_and_lots_are_even():
    run = play(agent="retaliate", learning=False, games=100)
    steps = run.record["steps"].read()
    assert np.mean(steps["modes"][:, 0] == Mode.EXPLORE) == pytest.approx(0.1, abs=0.01)
    for mode in (Mode.EXPLORE, Mode.EXPLOIT):
        counts = np.bincount(steps["actions"][steps["modes"][:, 0] == mode, 0], minlength=27)
        assert abs(counts - counts.mean()).max() < 4 * counts.mean() ** 0.5
    base = case_base(play(**QUICK)).take(range(6))
    drawn = (
        play(base, games=100, storing=False, retrieval="random").record["reviews"].column("case")
    )
    counts = np.bincount(drawn[drawn >= 0], minlength=6)
    assert abs(counts - counts.mean()).max() < 4 * counts.mean() ** 0.5


@pytest.mark.parametrize("map_", ["citadel", "canals", "warren"])
def test_retaliate_beats_the_random_teams_share(map_):
    def share(agent, seed):
        opponent = SCRIPTED[seed % len(SCRIPTED)]
        run = play(agent=agent, opponents=[opponent], map=map_, seed=seed, games=30)
        return game_results(run).shares.mean()

    gains = np.array([share("retaliate", seed) - share("random", seed) for seed in range(18)])
    assert gains.mean() > 3 * gains.std(ddof=1) / len(gains) ** 0.5


def test_imported_cases_with_missing_parts_can_start_a_run(learned):
    values = learned.tables.dense()
    values[:, 0], features = np.nan, learned.feature_values[:, ::-1].copy()
    features[:, 0] = np.nan
    odd = replace(
        learned,
        tables=QTables.from_dense(values),
        features=learned.features[::-1],
        feature_values=features,
    )
    run = play(odd, **QUICK, storing=False)
    assert (case_base(run).feature_values[:, :-1] == learned.feature_values[:, :-1]).all()
    assert Event.RETRIEVAL in run.record["events"].column("kind")
    assert np.isfinite(table_at(run, run.steps).values).all()


@pytest.mark.parametrize(
    ("settings", "advice", "message"),
    [
        ({"bots": 4}, {}, "tables of 27 × 27, but this run's are 27 × 81"),
        ({"preset": "refined"}, {}, "27 × 10"),
        ({"case_limit": 2}, {}, "case_limit is 2"),
        ({"case_megabytes": 0.001}, {}, "case_megabytes is 0.001"),
        ({"agent": "retaliate"}, {}, "Only cbretaliate"),
        ({"opponents": ["policy"]}, {}, "started with a policy"),
        ({}, {"weights": [1, 2]}, r"weights has shape \(2,\); this run needs \(18,\)"),
        ({}, {"weights": np.zeros(18)}, "all 0"),
        ({}, {"weights": np.full(18, np.nan)}, "cannot hold nan"),
        ({}, {"weights": "heavy"}, "array of numbers"),
        ({}, {"forbidden": np.ones((27, 27))}, "every action in U U U"),
        ({}, {"table": np.full((27, 27), np.inf)}, "cannot hold inf"),
        ({}, {"policy": np.full(27, 27)}, "actions 0 to 26"),
        ({}, {"policy": np.full(27, 0.5)}, "actions 0 to 26"),
        ({}, {"case_weights": [1]}, "case_weights has shape"),
    ],
)
def test_what_does_not_fit_is_refused(learned, settings, advice, message):
    with pytest.raises(SettingError, match=message):
        start(learned, Advice(**advice), **settings)


def test_cases_with_other_or_infinite_features_are_refused(learned):
    with pytest.raises(SettingError, match="'mood', which this run lacks"):
        start(replace(learned, features=(Feature("mood"), *learned.features[1:])))
    with pytest.raises(QtvizError, match="starting cases.*infinite"):  # noqa: RUF043
        start(replace(learned, feature_values=learned.feature_values + np.inf))
