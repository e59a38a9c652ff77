"""What-ifs, edits, exports, and runs that use the findings."""

import csv
import re
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLineEdit

from qtviz.agents.advice import forbidden_cells
from qtviz.domination import case_hooks
from qtviz.domination.features import features_at
from qtviz.domination.warm_start import advised
from qtviz.files.exports.findings import EXPORTS
from qtviz.gui.workspaces.case_base.actions import Actions
from qtviz.qcases.analysis import analyze
from qtviz.qcases.decisions import decision_tree
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base, present_ids
from qtviz.qcases.rules import always_bad, control_rules
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.wording import sentences
from tests.gui.driving import naming, pushing
from tests.gui.test_case_base import front, played, selected, type_into
from tests.qcases.samples import base_of

TABLE_2 = np.array(
    [
        [[47, -10, -23, 45, 15], [3, -7, 15, 10, -41], [37, -26, 8, 13, -5]],
        [[20, 5, 15, -35, -10], [12, -32, 27, -14, 5], [21, 30, -12, -42, 17]],
        [[36, -14, -30, 40, 11], [0, 2, 17, 18, -20], [23, -17, 12, 7, -8]],
    ],
    float,
)


@pytest.fixture
def first():
    return played()


@pytest.fixture
def explorer(user, first):
    return user.add(first, "cases")


@pytest.fixture
def base(first):
    return case_base(first)


def column(listing, index):
    model = listing.model()
    return [model.index(row, index).data() for row in range(model.rowCount())]


def edit_cell(user, listing, row, index, text):
    listing.edit(listing.model().index(row, index))
    editor = [box for box in listing.findChildren(QLineEdit) if box.isVisible()][-1]
    type_into(user, editor, text)


def similarities(pair):
    return tuple(re.findall(r"(?:Value|Policy): ([\d.]+%)", pair.text.toPlainText()))


def test_the_papers_table_2_can_be_edited_and_the_similarities_follow(user):
    run = tables_run(base_of(TABLE_2, names="ABC"), "Table 2")
    explorer = user.add(replace(run, about={**run.about, "analysis": {"span": 100}}), "cases")
    pair, contents = front(user, explorer.pair), user.app.contents
    heatmap = pair.heatmap
    assert heatmap.heading.title.startswith("The two choose differently in 1 of the 3 states")
    assert similarities(pair) == ("70.13%", "66.67%")
    assert "A and C\n94.88%\n33.33%" in pair.text.toPlainText()
    pair.text.followed.emit("pair:0:2")
    user.settle()
    assert similarities(pair) == ("94.88%", "33.33%")

    user.click(heatmap, heatmap.pixel_at(6.5, 0.5))
    type_into(user, pair.editor, "many")
    assert pair.editor.isVisible()
    type_into(user, pair.editor, "50")
    changed = TABLE_2[[0, 2]]
    changed[1, 0, 0] = 50
    gap = np.abs(np.subtract(*(changed - changed.mean(axis=2, keepdims=True)))).mean()
    assert similarities(pair) == (f"{100 - gap:.2f}%", "66.67%")
    type_into(user, pair.span, "50")
    assert similarities(pair)[0] == f"{100 - 2 * gap:.2f}%"
    assert user.app.contents is contents

    user.click(pair.undo)
    user.press("E")
    for key in (Qt.Key.Key_Backtab, Qt.Key.Key_Tab):  # over the gap between the tables and back
        QTest.keyClick(pair.editor, key)
    assert pair.editor.text() == "36"
    QTest.keyClicks(pair.editor, "1")
    user.press("Esc")
    assert (heatmap.shown.values[0, 6], pair.editor.isVisible()) == (36, False)


def test_cases_are_sorted_filtered_named_annotated_and_deleted_undoably(user, explorer, base):
    panel = front(user, explorer.cases)
    listing, games = panel.listing, base.origins["game"] + 1
    QTest.keyClicks(panel.search, "hugger, game > 1")
    listing.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    user.settle()
    against = base.origins["opponent"] == base.opponents.index("hugger")
    ids = base.ids[against & (games > 1)][::-1].tolist()
    assert column(listing, 0) == [f"case {id_}" for id_ in ids]

    user.click(listing, listing.visualRect(listing.model().index(1, 1)).center())
    assert selected(user) == [ids[1]]
    edit_cell(user, listing, 1, 2, "worth a look")
    assert column(listing, 2)[:2] == ["", "worth a look"]
    edit_cell(user, listing, 1, 0, "<i>star</i>")
    assert explorer.table.heatmap.heading.title.startswith("What <i>star</i> has learned")
    user.press("Del")
    assert len(column(listing, 0)) == len(ids) - 1
    assert ids[1] not in explorer.explorer.clustering.base.ids
    for _ in range(3):
        user.press("Ctrl+Z")
    assert column(listing, 0) == [f"case {id_}" for id_ in ids]
    assert not any(column(listing, 2))


def test_a_cases_ancestry_is_selected(user, explorer, base):
    parents = base.origins["parent"]
    line = [int(np.flatnonzero(parents >= 0)[-1])]
    while parents[line[-1]] >= 0:
        line.append(int(parents[line[-1]]))
    explorer.explorer.pick(np.array(line[:1]))
    user.press("L")
    assert selected(user) == sorted(line)


def test_two_bases_merge_into_a_new_run(user, explorer, base):
    Actions(explorer.explorer).annotate([7], "note", "of the large base")
    user.add(tables_run(base.take(range(6)), "few"), "cases")
    Actions(explorer.explorer).annotate([3], "note", "of the small base")
    explorer.explorer.pick(np.array([0]))
    user.press("Del")
    user.answering(pushing("Merge"))
    user.command("Merge with another case base…")
    notes = {id_: each.note for id_, each in explorer.explorer.notes.items()}
    assert notes == {2: "of the small base", 5 + 7: "of the large base"}
    merged = case_base(user.player.run)
    assert np.array_equal(merged.tables.dense()[5:], base.tables.dense())
    assert explorer.tree.plot.heading.title.startswith(f"{len(base) + 5} cases")
    user.press("Ctrl+Z")
    assert user.player.run.name == "few"


def test_a_case_or_a_moment_is_a_query_under_either_weights(user, explorer, base):
    panel, scales = explorer.retrieval, np.array([each.scale or 1 for each in base.features])
    learned = analyze(base, AnalysisSettings(invariants=False)).weights.shares

    def check(query, left_out=()):
        alike = np.clip(1 - np.abs(base.feature_values - query) / scales, 0, 1)
        for name, weights in (("learned", learned), ("equal", 1 / len(scales))):
            user.choose(panel.weights, name)
            similarities = (alike * weights).sum(axis=1)
            similarities[list(left_out)] = 0
            content = panel.view.content
            assert content.headline.endswith(f"retrieves case {similarities.argmax()}.")
            lost = sum(row.value for row in content.features[0].rows)
            assert lost == pytest.approx(1 - similarities.max())

    explorer.explorer.pick(np.array([9]))
    front(user, panel)
    query = base.feature_values[9].copy()
    check(query, [9])
    box, best = panel.view.rows()[-1]
    user.click(panel.view, box.center())
    assert selected(user) == [best.case]
    user.click(panel.editing)
    edit_cell(user, panel.listing, 1, 1, "3")
    query[1] = 3
    edit_cell(user, panel.listing, 2, 1, "plenty")
    check(query, [9])
    assert panel.view.content.worth is None
    user.choose(panel.query, "moment")
    check(features_at(user.player.run, user.player.cursor))


def test_exports_are_of_the_cut_on_screen_and_include_notes(user, explorer, base, tmp_path):
    explorer.explorer.cut(clusters=7)
    Actions(explorer.explorer).annotate({3}, "note", "mine")
    user.settle()
    paths = {key: tmp_path / f"{key}{next(iter(each.kinds))}" for key, each in EXPORTS.items()}
    expected = analyze(base, AnalysisSettings(clusters=7))
    for key, export in EXPORTS.items():
        if export.needs_checkpoints:
            continue
        user.answering(naming(paths[key]))
        user.command(f"{export.title}…")
        if key not in ("cases", "tables"):
            export.write(expected, other := paths[key].with_stem("expected"))
            assert paths[key].read_bytes() == other.read_bytes()
    with paths["cases"].open(encoding="utf-8-sig") as file:
        assert [row["note"] for row in csv.DictReader(file)][2:5] == ["", "mine", ""]
    assert np.array_equal(np.load(paths["tables"])["values"], base.tables.dense())


def starting(*ticks):
    def answer(dialog):
        dialog.form.editors["games"].write(1)
        for box in dialog.findChildren(QCheckBox):
            if box.text() in ticks:
                box.click()
        pushing("Start")(dialog)

    return answer


def started(user, before):
    user.until(lambda: user.player.run.id != before.id)
    user.player.pause()
    user.settle()
    return user.player.run


def test_a_run_starts_with_the_findings_on_screen(user, explorer, base, first):
    settings = AnalysisSettings(clusters=4, invariant_threshold=0.3)
    explorer.explorer.change(**dict(settings))
    found = analyze(base, settings)
    rules = control_rules(found.invariants)
    assert column(front(user, explorer.rules).listing, 0) == sentences(rules, base)
    user.answering(starting("Remove the always-bad actions"))
    user.click(explorer.rules.start, wait=False)
    run = started(user, first)
    assert len(case_base(run, 0)) == len(base)
    assert run.record["weights"].row(0)["weights"] == pytest.approx(found.weights.shares)
    assert forbidden_cells(run).any()
    assert np.array_equal(forbidden_cells(run), always_bad(found.invariants))


def test_a_worker_makes_the_run_and_its_complaint_shows_in_the_dialog(user, explorer, monkeypatch):
    threads, told = [], []

    def watched(*arguments):
        threads.append(threading.current_thread())
        return advised(*arguments)

    def answer(dialog):
        dialog.form.editors["bots"].write(4)
        pushing("Start")(dialog)
        user.until(dialog.problem.text)
        told.append((dialog.problem.text(), dialog.isVisible(), dialog.confirm.isEnabled()))
        dialog.form.editors["bots"].write(3)
        pushing("Start")(dialog)
        pushing("Cancel")(dialog)

    monkeypatch.setattr(case_hooks, "advised", watched)
    user.answering(answer)
    user.press("U")
    assert threading.main_thread() not in threads
    assert [("feature" in text, *rest) for text, *rest in told] == [(True, True, True)]
    assert len(user.app.contents.runs) == 1


def test_the_decision_tree_is_drawn_and_plays_as_a_team(user, explorer, base, first):
    explorer.explorer.change(invariant_threshold=0.3)
    tree = decision_tree(base, analyze(base, explorer.explorer.settings).invariants)
    assert front(user, explorer.decisions).view.nodes == tree.nodes
    user.answering(starting())
    user.click(explorer.decisions.play, wait=False)
    run = started(user, first)
    assert (run.settings.agent, run.about["advice"]["policy"]) == ("policy", tree.policy.tolist())


def test_play_goes_on_in_a_branch_without_the_selected_cases(user, explorer, first):
    user.player.seek(200)
    explorer.explorer.pick(np.array([1, 2]))
    user.command("Play on without the selected cases", wait=False)
    user.until(lambda: user.player.run.id != first.id and user.player.run.steps > 200)
    run = started(user, first)
    assert set(present_ids(first.record, 200)) - set(present_ids(run.record, 201)) == {
        1,
        2,
    }
