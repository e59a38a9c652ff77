from dataclasses import replace

import numpy as np
import pytest

import qtviz
from qtviz.qcases import effects
from qtviz.qcases.base import Feature
from qtviz.qcases.checkpoints import find_runs
from qtviz.qcases.contrasts import Contrasts
from qtviz.qcases.effects import feature_effects
from tests.qcases import populations
from tests.qcases.samples import KINDS, awkward, base_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def residual_squares(values, *factors):
    """Of an ordinary least-squares fit to the centred rows of length 1; and its freedom."""
    present = np.maximum((~np.isnan(values)).sum(axis=2, keepdims=True), 1)
    rows = np.nan_to_num(values - np.nansum(values, axis=2, keepdims=True) / present)
    lengths = np.linalg.norm(rows, axis=2, keepdims=True)
    points = np.divide(rows, lengths, out=rows * 0, where=lengths > 1e-12).reshape(len(rows), -1)
    design = np.hstack([np.ones((len(rows), 1)), *(f[:, None] == np.unique(f) for f in factors)])
    fit, _, rank, _ = np.linalg.lstsq(design, points)
    return np.square(points - design @ fit).sum(), len(rows) - rank


def omega_squared(values, factor, *others):
    (total, _), (before, more) = residual_squares(values), residual_squares(values, *others)
    after, freedom = residual_squares(values, factor, *others)
    noise = after / freedom
    return max((before - after - (more - freedom) * noise) / (total + noise), 0)


@pytest.mark.parametrize("kind", KINDS)
def test_effects_are_omega_squared(kind):
    random = np.random.default_rng(1)
    values, visits = awkward(kind, 1, count=40)
    first, second = random.integers(2, size=40), random.integers(3, size=40)
    values = values + (values != 0) * (first + second / 2)[:, None, None] * np.arange(
        values.shape[2]
    )
    runs = {"run": np.arange(40)}
    alone = feature_effects(base_of(values, visits, {"first": first} | runs))
    assert alone.effects[0] == pytest.approx(omega_squared(values, first), abs=1e-5)
    assert not alone.adjusted
    both = feature_effects(base_of(values, visits, {"first": first, "second": second} | runs))
    expected = omega_squared(values, first, second), omega_squared(values, second, first), 0
    assert both.effects == pytest.approx(expected, abs=1e-5)
    assert both.adjusted
    assert kind == "wide" or both.effects.any()


def test_collinear_features_are_measured_alone_and_that_is_said():
    base = populations.independent(np.random.default_rng(0), 40)
    twins = replace(
        base,
        features=(base.features[0], Feature("twin")),
        feature_values=base.feature_values[:, [0, 0]],
    )
    found = feature_effects(twins)
    assert found.above_chance.all()
    assert "measured alone" in found.method
    assert "adjusted" in feature_effects(base).method


def test_features_that_can_explain_nothing_or_anything_have_no_effect():
    values = np.random.default_rng(0).normal(size=(20, 3, 2))
    features = {"constant": [1] * 20, "name": list("abcdefghijklmnopqrst"), "absent": [None] * 20}
    found = qtviz.analyze(qtviz.case_base(values, features=features))
    assert found.weights["effect"].tolist() == [0, 0, 0]
    assert not found.weights["above_chance"].any()
    assert found.weights["weight"].tolist() == pytest.approx([1 / 3] * 3)
    equal = qtviz.case_base(np.tile(values[0], (20, 1, 1)), features={"half": [0, 1] * 10})
    assert not feature_effects(equal).above_chance.any()


def test_a_sketch_of_wide_tables_gives_nearly_the_same_effects(monkeypatch):
    random = np.random.default_rng(0)
    half = np.arange(30) % 2
    values = random.normal(size=(30, 900, 4)) + half[:, None, None] * random.normal(size=(900, 4))
    base = base_of(values * (random.random(values.shape) < 0.8), features={"half": half})
    exact = feature_effects(base).effects
    monkeypatch.setattr(effects, "_WIDEST", 1024)
    sketched = feature_effects(base).effects
    assert sketched != exact
    assert sketched == pytest.approx(exact, rel=0.1)


def test_contrasts_are_an_orthonormal_basis_whose_first_rows_are_the_runs():
    runs, turns = np.array([0, 1, 0, 0, 2, 1, 0, 0]), np.array([0, 1, 0, 2, 3, 1, 2, 4])
    basis = Contrasts(runs, turns, np.arange(8.0)[:, None] ** 2).observations(np.eye(8))
    assert basis @ basis.T == pytest.approx(np.eye(8))
    assert np.array_equal(basis[:3] > 0, runs == np.arange(3)[:, None])


@pytest.mark.parametrize(
    ("scenario", "power"),
    [
        ("60 independent runs", 0.9),
        ("one run, 30 checkpoints", None),
        ("10 named runs of 20 checkpoints", 0.8),
        ("20 unnamed runs of 5", None),
        ("a goal that moves 60 times", 0.9),
    ],
)
def test_luck_is_rarely_a_finding_and_real_effects_are(scenario, power):
    false, true = populations.false_and_true_findings(scenario, range(20))
    assert false <= 1 / 20
    assert power is None or true >= power


def test_checkpoints_taken_as_independent_would_be_fooled():
    base = populations.recorded(np.random.default_rng(0), 60)
    assert not feature_effects(base).above_chance.any()
    fooled = replace(
        base,
        features=(*base.features, Feature("run")),
        feature_values=np.column_stack([base.feature_values, np.arange(60)]),
    )
    assert feature_effects(fooled).above_chance.any()


def test_training_time_is_a_real_effect_unless_nothing_is_learned():
    random = np.random.default_rng(0)
    learning, idle = populations.run(random, 40, 400), random.normal(size=(40, 36, 4))
    for tables, expected in ((learning, True), (idle, False)):
        base = qtviz.case_base(tables, features={"episode": np.arange(40)})
        base.origins["run"] = 0
        assert feature_effects(base).above_chance.tolist() == [expected]


def test_runs_are_named_or_recognised():
    random = np.random.default_rng(0)
    tables = np.concatenate([populations.run(random, 6, 300) for _ in range(4)])
    truth = np.repeat(np.arange(4), 6)

    def found(order=slice(None), **labels):
        runs = find_runs(qtviz.case_base(tables[order], **labels))
        return runs.codes.tolist(), runs.recognised_from

    assert found() == (truth.tolist(), "tables")
    assert found(features={"Run": ["x", "y"] * 12}) == ([0, 1] * 12, "")
    by_time = np.arange(24).reshape(4, 6).T.ravel()
    names = [f"ep{50 * (case % 6)}_seed{case // 6}.npy" for case in by_time]
    assert found(by_time, names=names) == ([0, 1, 2, 3] * 6, "names")
    names = [f"eps0.{case}_ep500_s1.npy" for case in range(24)]
    assert found(random.permutation(24), names=names) == (list(range(24)), "")


AGENTS = [
    (["cliff_dry"], "cliff_dry", [{"algo"}, {"alpha"}]),
    (["cliff_dry", "cliff_slippery"], "cliff", [{"slippery"}, {"algo"}, {"alpha"}]),
    (["taxi"], "taxi", [{"gamma"}, {"rainy", "algo"}, {"rainy", "algo"}]),
    (["lake"], "lake", [{"slippery"}, {"goal_row"}, {"goal_col"}]),
]


@pytest.mark.parametrize(("folders", "features", "expected"), AGENTS)
def test_the_known_effects_of_trained_agents(real_data, folders, features, expected):
    agents = real_data / "agents"
    base = qtviz.read_cases(*(agents / f for f in folders), features=agents / f"{features}.csv")
    weights = qtviz.analyze(base, invariants=False).weights.sort_values("weight", ascending=False)
    found = weights["feature"][weights["above_chance"]].tolist()
    assert len(found) == len(expected)
    assert all(name in allowed for name, allowed in zip(found, expected, strict=True))
