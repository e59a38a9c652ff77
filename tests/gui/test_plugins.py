"""The window shows what plug-ins did, without their code."""

import numpy as np
import pytest

import qtviz
from qtviz.agents.schema import Outcome
from qtviz.api.showing import _run_of
from qtviz.domination.why import why
from qtviz.runs.formatting import number
from tests.agents.test_plugins import CBRetaliate, acted_on, enemy_x
from tests.agents.test_plugins_in_gym import LAKES, goal_column
from tests.api.test_own_similarity import CASES, first_row


class Contrary(CBRetaliate):
    def review(self, window, cases):
        return cases[-1] if window.lost and len(cases) > 6 else "store"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugins") / "own.qtviz"
    qtviz.play_domination(
        learner=Contrary, features={"<b>x": enemy_x}, games=4, opponent="greedy", out=path
    )
    return path


def test_a_saved_run_is_explained_by_what_its_plugins_answered(user, saved):
    workspace = user.open(saved)
    run, rows = user.player.run, acted_on(user.player.run)
    step = int(rows["step"][rows["outcome"] == Outcome.RETRIEVED][-1])
    user.player.seek(step + 1)
    user.settle()
    reason, text = why(run, step), user.why_text()
    first, chosen = reason.review.candidates[0], reason.review.candidates[-1]
    assert (
        f"Your rule Contrary.review retrieved case {chosen.id}, "
        f"with similarity {chosen.similarity:.3f}, although case {first.id} ranked first" in text
    )
    assert "Contrary sent the bots" in text
    assert f"had Q = {number(reason.choice.value)}" in text
    assert not any(claim in text for claim in ("ε", "α", "threshold"))
    workspace.retrieval.bring_forward()
    user.settle()
    content = workspace.retrieval.view.content
    assert (
        f"your rule Contrary.review chose this case (similarity {chosen.similarity:.3f})"
        in content.detail
    )
    assert f"although case {first.id} ranked first" in content.detail
    (differences,) = content.features
    assert "share of range" in differences.title
    assert "<b>x" in [row.label for row in differences.rows]
    workspace.what_if.bring_forward()
    user.settle()
    assert "cannot copy your own learner" in workspace.what_if.view.message


def test_playing_on_says_that_it_needs_the_plugins(user, saved):
    workspace = user.open(saved)
    user.player.seek(20)
    user.settle()
    assert not user.window.transport.buttons["Fork here…"].isEnabled()
    for keys in ("Ctrl+K", "Ctrl+T", "A"):
        user.press(keys)
    with pytest.raises(qtviz.QtvizError, match="'Contrary', and a file holds no code"):
        workspace.model.force_action(3)
    assert len(user.app.document.contents.runs) == 1

    user.add(user.player.run.branch(20), "domination")
    user.press("Right")
    assert ["holds no code" in str(error) for error in user.window.errors] == [True]
    assert user.player.run.steps == 20
    user.window.errors.clear()


def test_findings_open_on_the_tree_of_their_own_similarity(user):
    found = qtviz.analyze(CASES, similarity=first_row, clusters=3)
    workspace = user.add(_run_of(found), "cases")
    panel, explorer = workspace.tree, workspace.explorer
    assert panel._cut.prepared.tree.to_data() == found.analysis.tree.to_data()
    assert np.array_equal(panel._cut.cut.labels, found.analysis.cut.labels)
    assert (panel.plot.left.title, panel.similarity.currentText()) == (
        "Similarity by first_row",
        "Your similarity",
    )
    user.player.seek(9)
    user.settle()
    some = qtviz.analyze(CASES.take(range(9)), similarity=first_row, linkage="average")
    assert panel._cut.prepared.tree.to_data() == some.analysis.tree.to_data()
    user.choose(panel.similarity, ("value", "partial"))
    assert (panel.plot.left.title, explorer.settings.similarity) == ("Value similarity", "value")


def test_a_saved_gymnasium_run_is_explained_too(user, tmp_path):
    path = tmp_path / "lakes.qtviz"
    qtviz.play_gym(
        LAKES, learner=CBRetaliate, features={"goal": goal_column}, episodes=90, out=path
    )
    user.open(path)
    rows = acted_on(user.player.run)
    retrieval = rows[rows["outcome"] == Outcome.RETRIEVED][-1]
    user.player.seek(int(retrieval["step"]) + 1)
    user.settle()
    text = user.why_text()
    assert f"Your rule CBRetaliate.review retrieved case {retrieval['case']}," in text
    assert "Your learner changed Q from" in text
    assert not any(claim in text for claim in ("ε", "α", "Learning is off"))
