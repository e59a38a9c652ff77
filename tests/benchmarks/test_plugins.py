"""What plug-ins cost, beside the built-in parts that they replace."""

import numpy as np
import pytest

import qtviz
from tests.agents.test_plugins import CBRetaliate, enemy_x, paper_rule

PLUGINS = {
    "a feature": {"features": {"x": enemy_x}},
    "a similarity": {"similarity": lambda now, case: 1 - abs(now[1] - case[1]) / 200},
    "a rule": {"rule": paper_rule},
    "CBRetaliate as a learner": {"learner": CBRetaliate},
}


@pytest.mark.parametrize("name", PLUGINS)
def test_recorded_domination(versus, name):
    def play(**plugins):
        return qtviz.play_domination(games=20, **plugins).run.steps

    steps = play(**PLUGINS[name])
    versus(
        f"A recorded decision with {name}",
        lambda: play(**PLUGINS[name]),
        {"built-in": play},
        per=steps,
    )


@pytest.mark.parametrize("linkage", ["average", "centroid"])
def test_own_table_similarity(versus, linkage):
    from scipy.cluster import hierarchy

    tables = np.random.default_rng(0).uniform(size=(200, 27, 27))
    cases = qtviz.case_base(tables)

    def alike(a, b):
        return 1 - np.abs(a - b).mean()

    def by_hand():
        hierarchy.linkage(tables.reshape(200, -1), "average", lambda a, b: 1 - alike(a, b))

    versus(
        f"Analysing 200 tables by a function, {linkage} link",
        lambda: qtviz.analyze(cases, similarity=alike, linkage=linkage),
        {"SciPy's average link alone": by_hand},
    )
