"""Users' own features, similarities, rules and learners, in domination."""

import pickle
import re
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import qtviz
from qtviz.agents.plugins import NO_PLUGINS
from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Mode, Outcome
from qtviz.domination.features import features_at
from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.settings import DominationSettings
from qtviz.domination.why import why
from qtviz.runs.kernels.streams import below, restart, uniform
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner
from tests.domination.playing import play_to, with_rows
from tests.records import rows_of

SHORT = {"games": 4, "score_limit": 120, "seed": 3}


def documented(name):
    """A class of the manual."""
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text("utf-8")
    names = {"np": np}
    exec(re.search(rf"^class {name}:.*?(?=^match =)", page, re.M | re.S)[0], names)
    return names[name]


CBRetaliate, Patient = documented("CBRetaliate"), documented("Patient")


class BuiltInDraws:
    """The random numbers of the built-in learner, whose stream starts again at every step."""

    def __init__(self, seed):
        self.seed, self.step, self.streams = seed, 0, np.zeros(1, np.uint64)

    def random(self):
        restart(self.streams, self.seed, self.step)
        self.step += 1
        return uniform(self.streams, 0)

    def choice(self, options):
        options = range(options) if isinstance(options, int) else options
        return options[below(self.streams, 0, len(options))]


class Dyna:
    """Starts optimistic, remembers every step, and changes several cells at a time."""

    def __init__(self, states, actions, rng):
        self.q, self.rng, self.seen = np.ones((states, actions), np.float32), rng, []

    def choose(self, state):
        return np.argmax(self.q[state] + self.rng.random(self.q.shape[1]))

    def learn(self, *step):
        self.seen.append(step)
        for index in [-1, *self.rng.integers(len(self.seen), size=2)]:
            state, action, reward, after, _ = self.seen[index]
            self.q[state, action] += 0.2 * (
                reward + 0.5 * self.q[after].max() - self.q[state, action]
            )


def paper_rule(window, cases):
    if window.won:
        return "store"
    return cases[0] if window.lost and cases and cases[0].similarity > 0.75 else None


def paper_similarity(now, case):
    local = np.maximum(0, 1 - abs(now - case) * (1 / np.where(now.scales, now.scales, 1e-300)))
    return sum(local * now.weights)


def enemy_x(situation):
    return situation.positions[1, :, 0].mean()


def differing(one, other, without=()):
    ours, theirs = rows_of(one.run), rows_of(other.run)
    return [name for name in ours if name not in without and ours[name] != theirs.get(name)]


def acted_on(run):
    reviews = run.record["reviews"].read()
    return reviews[reviews["case"] >= 0]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_manuals_cbretaliate_plays_as_the_built_in_one_does(seed):
    settings = {"games": 6, "seed": seed, "case_limit": 20}
    built_in = qtviz.play_domination(**settings)
    own = qtviz.play_domination(learner=CBRetaliate(27, 27, BuiltInDraws(seed)), **settings)
    assert set(own.decisions["choice"]) == {"own"}
    assert own.decisions.drop(columns="choice").equals(built_in.decisions.drop(columns="choice"))
    assert differing(built_in, own, without=["steps", "updates", "reviews", "queries"]) == []
    ours, theirs = acted_on(own.run), acted_on(built_in.run)
    assert set(ours["outcome"]) == {Outcome.STORED, Outcome.RETRIEVED}
    for field in ("step", "outcome", "case", "ranked"):
        assert np.array_equal(ours[field], theirs[field])
    assert ours["similarities"] == pytest.approx(theirs["similarities"], abs=1e-12)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"preset": "refined", "switch_every": 30},
        {"opponent": "cbretaliate,greedy", "case_limit": 3, "relearn_every": 4},
        {"retrieval": "random", "retrieve_once": True, "bots": 2, "locations": 4},
    ],
)
def test_the_built_in_similarity_as_a_plugin_gives_the_same_record(settings):
    built_in = qtviz.play_domination(**SHORT, **settings)
    assert len(built_in.run.record["reviews"]) > 10
    own = qtviz.play_domination(similarity=paper_similarity, **SHORT, **settings)
    assert differing(built_in, own) == []


def test_the_built_in_rule_as_a_plugin_plays_the_same():
    built_in, own = (qtviz.play_domination(rule=rule, **SHORT) for rule in (None, paper_rule))
    assert differing(built_in, own, without=["reviews", "queries"]) == []
    assert acted_on(own.run).tobytes() == acted_on(built_in.run).tobytes()


def test_a_feature_is_averaged_over_the_window_and_scaled_by_its_range():
    features = {"decision": lambda s: s.decision, "ahead": (lambda s: s.scores[0] > s.scores[1], 2)}
    match = qtviz.play_domination(features=features, **SHORT)
    run, cases = match.run, match.cases()
    assert [one.name for one in cases.features[18:]] == ["decision", "ahead"]
    assert cases.feature_values[:, 18].tolist() == (cases.origins["decision"] + 1 - 4.5).tolist()
    played = run.record["steps"].column("decision")
    retrievals = [row for row in acted_on(run) if row["outcome"] == Outcome.RETRIEVED]
    assert retrievals
    for row in retrievals:
        review = why(run, row["step"]).review
        assert [one.scale for one in review.features[18:]] == [played[: row["step"] + 1].max(), 2]
        assert features_at(run, row["step"] + 1).tolist() == review.query.tolist()
        for candidate in review.candidates:
            assert candidate.weights.tolist() == [1 / 20] * 20
            assert candidate.contributions.sum() == pytest.approx(candidate.similarity)


def test_a_feature_counts_under_the_refined_preset_and_cases_carry_it_to_the_next_run():
    first = qtviz.play_domination(features={"x": enemy_x}, preset="refined", **SHORT)
    assert first.run.record["weights"].row(0)["weights"][-1] == pytest.approx(1 / 10)
    found = qtviz.analyze(first.cases())
    again = partial(qtviz.play_domination, cases=found, use=["cases", "weights"], preset="refined")
    second = again(features={"x": enemy_x}, games=1)
    assert second.cases(0).features[-1] == first.cases().features[-1]
    assert second.cases(0).features[-1].scale > 1
    with pytest.raises(qtviz.QtvizError, match="the feature 'x', which this run lacks"):
        again(games=1)


def test_a_similarity_decides_what_is_retrieved():
    def closest_score(now, case):
        assert dict(now.items()) == dict(now)
        assert "own score" in pickle.loads(pickle.dumps(now))
        assert now["team size"] == now[0] == 3
        assert type(now - case) is np.ndarray
        assert isinstance(now.max(), float)
        return 1 - abs(now["own score"] - case["own score"]) / 1000

    run = qtviz.play_domination(similarity=closest_score, **SHORT).run
    scores, stored = (
        run.record["cases"].column("features")[:, 1],
        run.record["cases"].column("step"),
    )
    retrievals = [row for row in acted_on(run) if row["outcome"] == Outcome.RETRIEVED]
    assert len({row["case"] for row in retrievals}) > 1
    for row in retrievals:
        gaps = abs(scores[stored < row["step"]] - features_at(run, row["step"] + 1)[1])
        assert (row["case"], row["similarities"][0]) == (gaps.argmin(), 1 - gaps.min() / 1000)


def test_a_rule_can_retrieve_any_case_and_revise_the_best():
    told = {}

    def contrary(window, cases):
        if len(cases) < 8:
            return "store"
        case = cases[-1] if window.lost else cases[0]
        told[window.step] = case.id, case.similarity, case.table, cases.in_use
        return case if window.lost else "revise"

    run = qtviz.play_domination(rule=contrary, **SHORT).run
    outcomes, rows = set(), acted_on(run)
    for before, row in pairwise(rows[7:]):
        (id_, similarity, table, in_use), review = told[row["step"]], why(run, row["step"]).review
        assert (review.rule, in_use) == ("contrary", before["case"])
        if review.outcome == Outcome.RETRIEVED:
            assert (review.case, review.candidates[-1].similarity) == (id_, similarity)
            assert np.array_equal(review.after.values, table)
        else:
            assert run.record["removals"].between(row["step"], row["step"] + 1)["id"] == [id_]
        outcomes.add(review.outcome)
    assert outcomes == {Outcome.RETRIEVED, Outcome.REVISED}


def test_the_record_holds_a_learners_table_at_every_step():
    tables = []

    class Watched(Dyna):
        def choose(self, state):
            tables.append(self.q.copy())
            return super().choose(state)

    run = qtviz.play_domination(learner=Watched, rule=paper_rule, **SHORT).run
    assert run.name.startswith("Watched against")
    assert tables[0].min() == 1
    assert Outcome.RETRIEVED in acted_on(run)["outcome"]
    for step, table in enumerate(tables[:-1]):
        assert np.array_equal(table_at(run, step).values, table)
    reason = why(run, 5)
    changed = (tables[5] != tables[6]).sum()
    assert (reason.mode, reason.update, reason.choice.own.other_cells) == (
        Mode.OWN,
        None,
        changed - 1,
    )


def test_switches_hold_for_a_learner_that_retrieves_for_itself():
    match = qtviz.play_domination(learner=CBRetaliate, **SHORT)
    frozen = match.fork(150, learning=False, retrieving=False, storing=False)
    assert acted_on(match.run)["step"].max() > 150 > acted_on(frozen.run)["step"].max()
    end = table_at(frozen.run, frozen.run.steps).values
    assert np.array_equal(end, table_at(match.run, 150).values)
    assert differing(frozen, frozen.fork(frozen.run.steps - 20)) == []


KINDS = {
    "features": {"features": {"x": enemy_x, "y": lambda s: s.game}},
    "rule": {"rule": Patient(4), "similarity": paper_similarity, "relearn_every": 5},
    "learner": {"learner": CBRetaliate, "features": {"x": enemy_x}, "case_limit": 4},
    "dyna": {"learner": Dyna, "rule": Patient, "opponent": "retaliate"},
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_fork_repeats_its_parent_and_a_saved_one_needs_the_plugins_again(kind, tmp_path):
    match = qtviz.play_domination(**KINDS[kind], **SHORT, out=tmp_path / "own.qtviz")
    assert differing(match, qtviz.play_domination(**KINDS[kind], **SHORT)) == []
    for step in (0, 1, 77, int(acted_on(match.run)["step"][-3]) + 1):
        assert differing(match, match.fork(step)) == []
    (saved,) = qtviz.read_matches(tmp_path / "own.qtviz")
    assert saved.run.plugins is None
    assert differing(match, saved) == []
    with pytest.raises(qtviz.QtvizError, match=r"played with the .* pass the same plug-ins"):
        saved.fork(100)
    plugins = {
        k: v for k, v in KINDS[kind].items() if k in ("features", "rule", "similarity", "learner")
    }
    assert differing(match, saved.fork(100, **plugins)) == []
    with pytest.raises(qtviz.QtvizError, match="cannot go on with"):
        saved.fork(100, **{**plugins, "features": {"other": enemy_x}})


def test_forced_actions_and_removed_cases_are_replayed():
    plugins = NO_PLUGINS.taking({"learner": CBRetaliate})
    runner = Runner(DOMINATION, begin(DominationSettings.of(**SHORT), plugins=plugins))
    play_to(runner, 90)
    runner.give(InputKind.PLAY, 13)
    runner.give(InputKind.REMOVE_CASE, 0)
    run = runner.finish()
    assert (why(run, 90).mode, why(run, 90).action) == (Mode.FORCED, 13)
    assert differing(qtviz.Match(run), qtviz.Match(run).fork(run.steps - 30)) == []


def test_a_learner_that_does_not_repeat_itself_cannot_continue():
    unseeded = np.random.default_rng(0)
    match = qtviz.play_domination(
        learner=lambda states, actions: Dyna(states, actions, unseeded), games=1
    )
    with pytest.raises(qtviz.PluginError, match=r"'Dyna' .* learned another Q-table"):
        match.fork(50)


def spoiled(function, answer):
    """It answers so, or raises that, once the run has played 60 steps."""

    def spoilt(*arguments):
        if CLOCK[0] <= 60:
            return function(*arguments)
        if isinstance(answer, Exception):
            raise answer
        return answer

    return spoilt


CLOCK = [0]


def tick(situation):
    CLOCK[0] += 1
    return 0


def learner_with(**methods):
    return type("Mine", (CBRetaliate,), methods)


def diverge(self, *step):
    self.q[0, 0] = np.inf if CLOCK[0] > 60 else 0


@pytest.mark.parametrize(
    ("plugins", "message"),
    [
        ({"features": {"x": spoiled(enemy_x, KeyError("k"))}}, "feature 'x' raised KeyError: 'k'"),
        ({"features": {"x": spoiled(enemy_x, np.nan)}}, "feature 'x' returned nan"),
        ({"features": {"x": spoiled(enemy_x, "3")}}, "feature 'x' returned '3'"),
        ({"features": {"x": spoiled(enemy_x, np.ones(2))}}, "feature 'x' returned array"),
        ({"similarity": spoiled(paper_similarity, 1.5)}, "similarity 'spoilt' returned 1.5, but"),
        ({"rule": spoiled(paper_rule, True)}, "rule 'spoilt' returned True"),
        ({"rule": Patient, "similarity": spoiled(paper_similarity, None)}, "similarity 'spoilt'"),
        (
            {"learner": learner_with(choose=spoiled(CBRetaliate.choose, 27))},
            "'Mine.choose' returned",
        ),
        ({"learner": learner_with(learn=diverge)}, "learner 'Mine' has inf in its Q-table"),
    ],
)
def test_a_failing_plugin_is_named_and_what_was_played_is_kept(plugins, message, tmp_path):
    CLOCK[0], path = 0, tmp_path / "kept.qtviz"
    plugins = {**plugins, "features": {"tick": tick, **plugins.get("features", {})}}
    with pytest.raises(qtviz.PluginError, match=message) as caught:
        qtviz.play_domination(**plugins, opponent="cbretaliate", seed=3, out=path)
    kept, (saved,) = caught.value.match, qtviz.read_matches(path)
    assert kept.run.steps >= 60
    assert CLOCK[0] - kept.run.steps in (0, 1)
    assert differing(kept, saved) == []
    assert differing(kept, qtviz.Match(kept.run.until(kept.run.steps))) == []
    assert why(saved.run, saved.run.steps - 1).choice


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"features": [enemy_x]}, "dict of functions"),
        ({"features": {"x": 3}}, "must be a function"),
        ({"features": {"x": (enemy_x, -1)}}, "scale of 0 or more"),
        ({"features": {"own score": enemy_x}}, "already"),
        ({"features": {"x": enemy_x}, "agent": "retaliate"}, "the agent is retaliate"),
        ({"similarity": "cosine"}, "must be a function"),
        ({"similarity": paper_similarity, "local_weights": True}, "local_weights"),
        ({"rule": paper_rule, "threshold": 0.5}, "threshold is a setting of the built-in rule"),
        ({"learner": "sarsa"}, "class of your own"),
        ({"learner": Dyna, "alpha": 0.5}, "alpha is a setting"),
        ({"learner": Dyna, "features": {"x": enemy_x}}, "would never use"),
        ({"learner": CBRetaliate, "rule": paper_rule}, "leave one out"),
        ({"learner": learner_with(choose=None)}, "has no method choose"),
        ({"learner": learner_with(__init__=lambda *_: None)}, "Q-table in self.q"),
        ({"learner": learner_with(__init__=lambda self: None)}, "'Mine' raised TypeError"),
    ],
)
def test_plugins_that_cannot_work_are_refused_before_play(keywords, message, tmp_path):
    with pytest.raises(qtviz.QtvizError, match=message):
        qtviz.play_domination(**keywords, out=tmp_path / "none.qtviz")
    assert not (tmp_path / "none.qtviz").exists()


def test_a_run_without_plugins_cannot_gain_one():
    with pytest.raises(qtviz.QtvizError, match="rule cannot change during a run"):
        qtviz.play_domination(games=1).fork(10, rule=paper_rule)


def test_a_damaged_record_of_plugins_is_refused():
    run = qtviz.play_domination(**KINDS["learner"], games=1).run
    for name in ("samples", "transitions"):
        with pytest.raises(ValueError, match=name):
            DOMINATION.check(with_rows(run, name, run.record[name].read(1)))
    for names in ({"features": ["y"]}, {"features": ["x"], "rule": 3}, [1]):
        with pytest.raises(ValueError, match=r"plug-ins|malformed"):
            DOMINATION.check(replace(run, about={**run.about, "plugins": names}))
