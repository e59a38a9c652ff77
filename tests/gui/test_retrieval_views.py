"""The retrieval view, its what-if, the log and the confusion matrix, in the real window."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QPushButton

import qtviz
from qtviz.agents.why import explain_step
from qtviz.gui.widgets.theme import DARK
from qtviz.qcases.competence import Evaluator
from qtviz.qcases.game import tables_run
from tests.gui.driving import colour_at, naming, rgb
from tests.gym.playing import SIDES, lake_in_python

LAKE = {**SIDES, "order": "cycle"}


def shown(user, key):
    panel = user.workspace.panels[key]
    panel.bring_forward()
    user.settle()
    return panel


def last_retrieval(user, match, workspace):
    row = match.retrievals(regret=False).query("event == 'retrieve'").iloc[-1]
    user.add(match.run, workspace)
    user.player.seek(int(row.step))
    return row, shown(user, "retrieval").view


def test_a_retrieval_shows_what_differed_what_decided_and_what_it_was_worth(user):
    match = qtviz.play_domination(opponent="first-half,second-half", games=4)
    row, view = last_retrieval(user, match, "domination")
    content, review = view.content, explain_step(match.run, row.step - 1)[2]
    assert content.headline.startswith(f"Against {row.situation}, it retrieved case {row.case},")
    assert ("the same opponent" in content.headline) == (row.situation == row.case_situation)
    differences, deciders = content.features
    assert sum(each.value for each in differences.rows) == pytest.approx(1 - row.similarity)
    assert sorted(values := [each.value for each in differences.rows], reverse=True) == values
    lead = row.similarity_1 - row.similarity_2
    assert sum(each.value for each in deciders.rows) == pytest.approx(lead)
    entry = match.retrievals().loc[row.name]
    evaluator, before = Evaluator(match.run), qtviz.case_base(review.before.values[None])
    replaced = evaluator.scores(before, 1, 24, [evaluator.names.index(row.situation)]).mean.item()
    scores = [entry.score, entry.best_score][int(entry.case == entry.best_case) :]
    assert [each.value for each in content.worth.rows] == [*scores, replaced]
    box, best = view.rows()[-2]
    user.click(view, box.center())
    assert user.window.pages.key == "cases"
    assert user.app.selection.within(match.run.id).cases == {best.case} == {entry.best_case}


def test_a_living_case_is_remembered_as_its_first_window(user):
    match = qtviz.play_domination(
        preset="refined", opponent="first-half,second-half", switch_every=80, seed=1, games=9
    )
    user.add(match.run, "domination")
    user.player.seek(1216)
    content = shown(user, "retrieval").view.content
    assert "second-half, it retrieved case 96, which describes the same" in content.headline
    assert content.sides[1].caption == "second-half, game\xa01; revised in game\xa08"


def test_a_random_retrieval_claims_no_decision(user):
    match = qtviz.play_domination(retrieval="random", games=3)
    content = last_retrieval(user, match, "domination")[1].content
    assert "drawn at random" in content.detail
    assert len(content.features) == 1


def test_each_context_is_drawn_with_its_own_goal(user):
    match = qtviz.play_gym(LAKE, agent="cbretaliate", retrieval="random", episodes=130)
    row = match.retrievals(regret=False).query("situation != case_situation").iloc[0]
    user.add(match.run, "gym")
    user.player.seek(int(row.step))
    view = shown(user, "retrieval").view
    for part, name in (("now", row.situation), ("remembered", row.case_situation)):
        box = view.parts()[part]
        corners = {"west": box.left() + 3, "east": box.right() - 3}
        for side, x in corners.items():
            place = QPointF(x, box.top() + 3)
            assert (colour_at(view, place) == rgb(DARK.text)) == (side == name)


def test_the_log_lists_exports_and_jumps_as_python_does(user, tmp_path):
    match = qtviz.play_gym(LAKE, agent="cbretaliate", retrieval="random", episodes=130)
    expected = match.retrievals()
    retrievals = expected.query("event == 'retrieve'")
    poor = retrievals.step[retrievals.poor.astype(bool)].tolist()
    assert 1 < len(poor) < len(retrievals)
    user.add(match.run, "gym")
    user.press("Home")
    for key, step in (("N", poor[0]), ("N", poor[1]), ("Shift+N", poor[0]), ("Shift+N", poor[0])):
        user.press(key)
        assert user.player.cursor == step
    panel = shown(user, "retrieval-log")
    assert panel.table.model().rowCount() == len(retrievals)
    user.choose(panel.entries, "poor")
    user.click(panel.table, panel.table.visualRect(panel.table.model().index(1, 1)).center())
    assert user.player.cursor == poor[1]
    assert shown(user, "what-if").view.shown.sentence == match.what_if(poor[1]).sentence
    counts, values = match.confusion().to_numpy(), shown(user, "confusion").view.shown.values
    assert values[:, :2] == pytest.approx(100 * counts / counts.sum(axis=1)[:, None], abs=0.5)
    user.answering(naming(tmp_path / "log.csv"))
    user.command("Retrieval log…")
    written = pd.read_csv(tmp_path / "log.csv")
    assert list(written) == list(expected)
    assert np.allclose(written.regret, expected.regret, equal_nan=True)


def test_an_environment_in_python_plays_only_when_asked(user):
    made = []

    def lake(**options):
        made.append(options)
        return lake_in_python(**options)

    match = qtviz.play_gym({**LAKE, "env": lake}, agent="cbretaliate", episodes=45)
    made.clear()
    _, view = last_retrieval(user, match, "gym")
    panel = shown(user, "what-if")
    assert "own code" in view.content.worth.note
    assert "own code" in panel.view.message
    assert not made
    user.click(panel.findChild(QPushButton))
    assert panel.view.shown.taken.shape == (10, 21)
    assert shown(user, "retrieval").view.content.worth.rows


def test_imported_tables_can_be_queried_and_a_tie_is_called_one(user):
    tables = np.random.default_rng(0).normal(size=(4, 3, 2))
    base = qtviz.case_base(tables, features={"rate": [0.1, 0.1, 0.9, 0.1]})
    user.add(tables_run(base, "tables"), "cases")
    panel = shown(user, "retrieval")
    content = panel.view.content
    assert content.features[1].title == f"{base.names[0]} tied with {base.names[1]} at 1.000"
    assert (content.sides[0].map, content.worth, panel.listing.isVisible()) == (None, None, True)


def test_the_log_counts_revisions_apart_and_shows_only_whole_columns(user):
    match = qtviz.play_domination(preset="refined", games=4)
    events = match.retrievals(regret=False).event.value_counts()
    user.window.resize(1366, 768)
    user.add(match.run, "domination")
    panel = shown(user, "retrieval-log")
    assert f"{events['store']} stores and {events['revise']} revisions." in panel.summary.text()
    assert panel.table.model().columnCount() >= 5
    assert panel.table.horizontalHeader().length() <= panel.table.viewport().width()


def test_a_rule_that_never_compares_the_cases_has_a_retrieval_view(user):
    class FirstAgain:
        first = None

        def __call__(self, window, cases):
            if self.first is None and cases:
                self.first = cases[0]
            return "store" if window.won else self.first

    match = qtviz.play_gym(LAKE, rule=FirstAgain, episodes=200)
    row = match.retrievals(regret=False).query("event == 'retrieve'").iloc[-1]
    user.add(match.run, "gym")
    user.player.seek(int(row.step))
    content = shown(user, "retrieval").view.content
    assert f"retrieved case {row.case}" in content.headline
    assert f"chose this case (similarity {row.similarity:.3f})." in content.detail


def test_a_plain_environment_with_small_rewards_reads_truly(user):
    match = qtviz.play_gym("FrozenLake-v1", agent="cbretaliate", episodes=600)
    row, view = last_retrieval(user, match, "gym")
    content, log = view.content, match.retrievals().query("event == 'retrieve'")
    assert content.headline == f"In this environment, it retrieved case {row.case}."
    first, second = content.features[1].title.partition(", ")[2].split(" to ")
    assert float(first) > float(second)
    for each in content.worth.rows:
        assert float(each.text.split()[0]) == pytest.approx(each.value, abs=0.001)
    table = shown(user, "retrieval-log").table.model()
    regrets = [table.index(at, 4).data().split()[0].replace("−", "-") for at in range(len(log))]
    assert log.regret.max() > 0.01
    assert list(map(float, regrets)) == pytest.approx(log.regret.tolist(), abs=0.001)
    assert "one situation" in shown(user, "confusion").view.message


def test_a_feature_without_values_stops_neither_the_tree_nor_a_query(user):
    tables = np.random.default_rng(0).normal(size=(6, 3, 2))
    base = qtviz.case_base(tables, features={"empty": [np.nan] * 6, "rate": [*range(5), np.nan]})
    tree = user.add(tables_run(base, "tables"), "cases").tree
    for name in ("rate", "empty"):
        user.choose(tree.strip, name)
        assert not tree.plot.message
    content = shown(user, "retrieval").view.content
    assert content.headline == "This query matches no case better than another."
