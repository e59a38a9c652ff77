from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

import qtviz
from qtviz.qcases import convergence
from qtviz.qcases.convergence import measure_convergence
from qtviz.qcases.groups import group_by
from qtviz.qcases.learning_curves import group_curves, group_runs, summary_of


def one_run(tables, **features):
    return qtviz.case_base(tables, features={"run": [0] * len(tables), **features})


def best(row):
    known = {action: value for action, value in enumerate(row) if not np.isnan(value)}
    return {
        action
        for action, value in known.items()
        if np.isclose(value, max(known.values()), 1e-12, 0)
    }


def oracle(tables):
    """The three measures at each checkpoint of one run."""
    changed, largest = [np.nan], [np.nan]
    for before, after in pairwise(tables):
        changed.append(sum(best(old) != best(new) for old, new in zip(before, after, strict=True)))
        largest.append(np.nanmax(np.abs(after - before)))
    return changed, largest, [np.sqrt(np.nanmean((each - tables[-1]) ** 2)) for each in tables]


def measures(found, cases=slice(None)):
    return np.array([found.changed_states, found.largest_change, found.distance])[:, cases]


def test_interleaved_runs_with_ties_and_gaps_match_the_oracle(monkeypatch):
    monkeypatch.setattr(convergence, "_BLOCK_VALUES", 1)
    random = np.random.default_rng(0)
    tables, runs = random.integers(-1, 2, (60, 7, 3)).astype(float), random.integers(0, 3, 60)
    tables[random.random(tables.shape) < 0.2] = np.nan
    found = measure_convergence(qtviz.case_base(tables, features={"run": runs}))
    for run in range(3):
        np.testing.assert_allclose(measures(found, runs == run), oracle(tables[runs == run]))
        assert found.clock.times[runs == run].tolist() == list(range(1, (runs == run).sum() + 1))


def test_q_learning_on_the_cliff_settles_when_its_policy_is_optimal():
    moves = pytest.importorskip("gymnasium.envs.toy_text").CliffWalkingEnv().P
    random, q, tables = np.random.default_rng(0), np.zeros((48, 4)), []
    for _ in range(150):
        for state, action in random.integers(0, (37, 4), (100, 2)).tolist():
            ((_, following, reward, ended),) = moves[state][action]
            q[state, action] = reward + (not ended) * q[following].max()
        tables.append(q.copy())
    found = measure_convergence(one_run(tables, step=range(100, 15001, 100)))
    np.testing.assert_allclose(measures(found), oracle(np.array(tables)))
    assert q[36].max() == -13
    wrong = [n for n, each in enumerate(tables) if list(map(best, each)) != list(map(best, q))]
    step = 100 * (wrong[-1] + 2)
    assert (
        summary_of(found) == f"The policy last changed at step {step:,}, and held to step 15,000."
    )


def gaps(*leads):
    """Checkpoints of one state, whose second action leads by so much, and of one that is sure."""
    return [[[1, 1 + lead], [0, 10]] for lead in leads]


@pytest.mark.parametrize(
    ("tables", "told"),
    [
        (gaps(*[1] * 5), "The table never changed from checkpoint 1 to 5."),
        (gaps(1, 2, 3, 3, 3), "The policy never changed from checkpoint 1 to 5."),
        (
            gaps(-1, 1, 1, 1, 1),
            "The policy last changed at checkpoint 2, and held to checkpoint 5.",
        ),
        (gaps(-1, 1, 1, 1, 3), "held to checkpoint 5. Q-values still moved by up to 2 at the last"),
        (gaps(1, 1, 1, -1), "has not settled: it changed in 1 state at the very end"),
        (
            gaps(-1, 1, 1),
            "may not have settled: it last changed at checkpoint 2 of 3, in 1 state.",
        ),
        (gaps(*[-1] * 90, *[1] * 10), "may not have settled"),
        ([[[0, 0]]] * 3 + [[[0, 1e-9]]], "has not settled"),
        (
            [[[1, 1, 5], [0, 0, 10]]] + [[[1, 1 + e, 0], [0, 0, 10]] for e in [1e-5, -1e-5] * 3],
            "settled at checkpoint 2 of 7. It has since switched only between actions whose "
            "final values are within 0.001.",
        ),
    ],
)
def test_the_answer_says_only_what_happened(tables, told):
    assert told in summary_of(measure_convergence(one_run(tables)))


def test_a_run_that_ends_early_makes_no_jump_in_the_mean():
    lengths, levels = [4, 8, 10], [100.0, 1.0, 3.0]
    runs = np.repeat(range(3), lengths)
    episodes = np.concatenate([np.arange(length) * 10 for length in lengths])
    features = {"run": runs, "episode": episodes, "score": np.take(levels, runs) + episodes}
    found = measure_convergence(qtviz.case_base(np.ones((22, 2, 2)), features=features))
    mean, rest = group_curves(found.clock.times, found.logged["score"], found.runs)
    assert mean.times.tolist() == [0, 10, 20, 30]
    assert mean.values == pytest.approx(np.mean(levels) + mean.times)
    interval = stats.t.interval(0.95, 2, np.mean(levels), stats.sem(levels))
    assert [edge[0] for edge in mean.band] == pytest.approx(interval)
    assert [(c.times[0], c.times[-1], c.values[-1]) for c in rest] == [(30, 70, 71), (30, 90, 93)]


def test_runs_are_grouped_only_by_what_keeps_them_whole():
    tables = gaps(-1, 1, 1, 1, 1, 1) + gaps(-1, -1, 1, 1, 1, 1) + gaps(1, -1, 1, -1, 1, -1)
    features = {
        "run": np.repeat(range(3), 6),
        "algo": ["q"] * 12 + ["sarsa"] * 6,
        "loss": range(18, 0, -1),
        "Mean return": range(18),
        "episode": list(range(50, 301, 50)) * 3,
    }
    base = qtviz.case_base(tables, features=features)
    found = measure_convergence(base)
    assert (list(found.logged), found.run_features) == (["Mean return", "loss"], ("run", "algo"))
    by_algo, by_loss = (group_runs(found, group_by(base, n, base.ids)) for n in ("algo", "loss"))
    between = "between episode 100 and 150"
    assert summary_of(found, by_loss) == f"The policy settled in 2 of 3 runs, {between}."
    assert summary_of(found, by_algo).endswith(
        f"2 runs with q, {between}; in 0 of 1 run with sarsa."
    )


@pytest.mark.parametrize(
    ("names", "unit", "times"),
    [
        (["q_ep5.npy", "q_ep20.npy", "q_ep100.npy"], "episode", [5, 20, 100]),
        (["q_ep100.npy", "q_ep20.npy", "q_ep5.npy"], "episode", [100, 20, 5]),
        (["0-q.npy", "50-q.npy", "100-q.npy"], "checkpoint", [0, 50, 100]),
        (["q.npy[0]", "q.npy[1]", "q.npy[2]"], "checkpoint", [1, 2, 3]),
        (["0", "1", "2"], "checkpoint", [1, 2, 3]),
    ],
)
def test_checkpoints_are_timed_by_their_names(names, unit, times):
    base = qtviz.case_base(gaps(1, 2, 4), names=names, features={"run": [0] * 3})
    found = measure_convergence(base)
    assert (found.clock.unit, found.clock.times.tolist()) == (unit, times)
    assert found.distance[np.argmax(times)] == 0


def test_independent_tables_and_a_games_cases_have_no_curves():
    assert measure_convergence(qtviz.case_base(np.random.default_rng(0).random((30, 5, 3)))) is None
    base = one_run(gaps(1, 2, 3))
    base.origins["game"] = 0
    assert measure_convergence(base) is None


def test_a_few_checkpoints_far_apart_are_recognised_as_one_run():
    random = np.random.default_rng(0)
    tables = np.tile(random.random((20, 3)), (7, 1, 1))
    for index in range(1, 7):
        tables[index, : 3 * index] = random.random((3 * index, 3))
    assert measure_convergence(qtviz.case_base(tables)).recognised_from == "tables"
    assert measure_convergence(qtviz.case_base(tables[[0, 3, 1, 5, 2, 6, 4]])) is None


def test_a_run_that_learned_nothing_has_not_settled():
    blank, learner = np.zeros((5, 2, 2)), gaps(-1, 1, 1, 1, 1)
    told = "Nothing was learned: all values are equal at checkpoint 5."
    assert summary_of(measure_convergence(one_run(blank))) == told
    both = qtviz.case_base([*blank, *np.array(learner)], features={"run": [0] * 5 + [1] * 5})
    assert summary_of(measure_convergence(both)) == (
        "The policy settled in 1 of 2 runs, at checkpoint 2. "
        "1 run learned nothing: all values are equal."
    )
