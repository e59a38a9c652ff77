import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from qtviz.qcases import tables
from qtviz.qcases.analysis import analyze, learned_weights
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.heatmaps import Centroids, centroid_map, spread_map
from qtviz.qcases.invariants import FORMS
from qtviz.qcases.rules import case_agreement
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.similarity import matrix_window
from qtviz.runs.errors import Cancelled
from qtviz.runs.progress import silent
from tests.qcases.samples import awkward, base_of, scattered

RANDOM = np.random.default_rng(0)
AWKWARD = {
    "none": np.zeros((0, 3, 2)),
    "one": RANDOM.normal(size=(1, 3, 2)),
    "two": RANDOM.normal(size=(2, 3, 2)),
    "identical": np.tile(RANDOM.normal(size=(3, 2)), (9, 1, 1)),
    "zeros": np.zeros((5, 3, 2)),
    "all missing": np.full((3, 3, 2), np.nan),
    "some missing": awkward("missing", 0)[0],
    "one action": RANDOM.normal(size=(4, 3, 1)),
    "500×6": RANDOM.normal(size=(4, 500, 6)),
}


def planted(seed):
    random = np.random.default_rng(seed)
    truth = random.permutation(90) % 3
    kinds = random.normal(size=(3, 12, 20))
    kinds[:, [2, 7]] = kinds[0, [2, 7]]
    values = (
        kinds[truth] + 0.05 * random.normal(size=(90, 12, 20)) + random.normal(size=(90, 12, 1))
    )
    features = {"noise": random.random(90), "telling": truth, "constant": np.ones(90)}
    return base_of(values, features=features), truth


@pytest.mark.parametrize("similarity", ["value", "policy", "cosine"])
@pytest.mark.parametrize("linkage", ["centroid", "single", "complete", "average"])
def test_what_was_planted_is_found_and_nothing_else(similarity, linkage):
    base, truth = planted(0)
    found = analyze(base, AnalysisSettings(similarity=similarity, linkage=linkage, clusters=3))
    assert len(set(zip(truth, found.cut.labels, strict=True))) == 3
    assert found.gains.bits[1] == pytest.approx(np.log2(3))
    assert found.effects.above_chance.tolist() == [False, True, False]
    for form in FORMS:
        assert np.flatnonzero(found.invariants.scores.judge(form).invariant).tolist() == [2, 7]


def test_learned_weights_are_the_analysis_weights():
    base, _ = planted(1)
    found = analyze(base, AnalysisSettings(invariants=False, weighting="gain"))
    assert found.invariants is None
    assert learned_weights(base).tolist() == found.weights.shares.tolist()
    assert learned_weights(base.take([])).tolist() == [1 / 3] * 3


def test_the_refined_preset_compares_by_cosine():
    assert AnalysisSettings(preset="refined").similarity == "cosine"


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize(
    ("similarity", "strict"), [("value", False), ("policy", True), ("cosine", False)]
)
def test_everything_copes_with_awkward_bases(name, similarity, strict):
    values, settings = AWKWARD[name], AnalysisSettings(similarity=similarity, strict=strict)
    count = len(values)
    base = base_of(values, features={} if strict else {"constant": np.ones(count)})
    found = analyze(base, settings)
    assert found.cut.sizes.sum() == len(found.cut.labels) == count
    assert found.weights.shares.tolist() == [1] * len(base.features)
    assert found.weights.reason
    assert len(found.invariants.statuses) == values.shape[1]
    assert found.tree.newick(base.names).count("'") == 2 * count
    order, centroids = found.tree.layout.order, Centroids(base.tables, found.tree)
    for numbers in [
        found.tree.linkage_array(),
        found.effects.chance,
        found.invariants.scores.means,
        matrix_window(base.tables, order, order, 5, settings).values,
        spread_map(base.tables, order).values,
        case_agreement(base.tables, found.invariants).agreement,
        decision_tree(base, found.invariants).policy,
        *(centroid.values for centroid in centroids.of_cut(found.cut).values()),
    ]:
        assert np.isfinite(numbers).all()


def test_five_bots_and_five_locations():
    base = scattered(np.random.default_rng(0), 20, (243, 3125), 30)
    found = analyze(base)
    assert found.invariants.scores.support.sum() == len(base.tables.row_starts()) - 1
    assert not found.invariants.invariant.any()


@pytest.mark.parametrize("after", [0.1, 0.4, 0.6, 0.7])
def test_cancelling_stops_any_stage_and_leaves_no_thread(after):
    base = base_of(
        awkward("dense", 0, 400)[0], features={f"f{n}": np.arange(400) % n for n in range(2, 9)}
    )
    threads, shares = threading.active_count(), []

    def progress(share):
        shares.append(share)
        if share >= after:
            raise Cancelled

    with pytest.raises(Cancelled):
        analyze(base, progress=progress)
    assert shares == sorted(shares)
    assert shares[-1] < after + 0.05
    assert threading.active_count() == threads


@pytest.mark.parametrize("kind", ["learned", "ties", "missing"])
def test_work_in_parts_reports_each_and_equals_work_at_once(kind, monkeypatch):
    base = base_of(*awkward(kind, 0, 40))
    found, every = analyze(base, AnalysisSettings(invariant_threshold=-1)), range(40)
    jobs = [
        lambda progress: spread_map(base.tables, every, progress=progress).values,
        lambda progress: centroid_map(base.tables, every, progress=progress).values,
        lambda progress: case_agreement(base.tables, found.invariants, progress).agreement,
    ]
    at_once = [job(silent) for job in jobs]
    monkeypatch.setattr(tables, "_PART_ENTRIES", 7)
    for job, expected in zip(jobs, at_once, strict=True):
        shares = []
        assert job(shares.append) == pytest.approx(expected)
        assert len(set(shares)) > 15
        assert shares == sorted(shares)


def test_a_negative_position_counts_from_the_end():
    values = np.array([[[1, 0, 0]], [[2, 3, 0]], [[4, 5, 6]]])
    assert base_of(values).tables.take([-2, -1]).dense().tolist() == values[1:].tolist()


def run_python(code):
    command, root = [sys.executable, "-c", code], Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True)


def test_a_stored_analysis_is_shown_without_numba_or_scipy():
    code = """
import sys
from qtviz.qcases import analysis, ancestry, decisions, heatmaps, merge, similarity
data = {"merges": [[0, 1]], "similarities": [0.5], "leaves": [0, 1], "hosts": [0, 1]}
tree = analysis.Tree.from_data(data, 2)
base = analysis.CaseBase.of(heatmaps.QTables.from_dense([[[1, 2]], [[2, 1]]]))
heatmaps.Centroids(base.tables, tree).of_cut(tree.default_cut)
print({"numba", "scipy"} & set(sys.modules))
"""
    assert run_python(code).stdout == "set()\n"


def test_warming_compiles_all_that_an_analysis_uses():
    code = """
from qtviz.qcases.kernels import centroids, distances, linkage, pairs, warm
from qtviz.runs.progress import silent
from tests.qcases.samples import KINDS, awkward, base_of
def compiled():
    parts = centroids, distances, linkage, pairs
    names = [each for part in parts for each in vars(part).values()]
    dispatchers = [getattr(each, "_compiled", each) for each in names]
    return sum(len(getattr(each, "signatures", ())) for each in dispatchers)
warm.warm()
before = compiled()
for kind in KINDS:
    for similarity in ("value", "policy", "cosine"):
        settings = warm.AnalysisSettings(similarity=similarity, tree_limit=9, pair_share=0.9)
        warm.analyze(base_of(*awkward(kind, 0)), settings)
print(before > 0, compiled() - before)
"""
    assert run_python(code).stdout == "True 0\n"
