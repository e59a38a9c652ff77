import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF

import qtviz
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import write_file
from qtviz.gui.widgets.painting import SMALL
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.competence import Evaluator
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from qtviz.qcases.testbed import Environment
from tests.gui.clipping import clipped
from tests.gui.driving import colour_at, pushing


def opened(user, run):
    panel = user.add(run, "cases").competence
    panel.bring_forward()
    user.settle()
    return panel


@pytest.fixture(scope="module")
def run():
    return qtviz.play_domination(games=3, opponent="hugger,spread,greedy").run


def test_the_columns_titles_clear_the_remark_when_no_case_is_named(user):
    grid = opened(user, qtviz.play_domination(games=12).run).grid
    assert not grid.column_axis.names
    titles = 2 * QFontMetricsF(theme().font(SMALL)).height()
    assert grid.remark.geometry().top() - grid.view.geometry().bottom() > titles + 4


def test_the_matrix_follows_the_tree_and_a_click_plays_that_cell(user, run):
    panel, scores = opened(user, run), qtviz.evaluate(qtviz.Match(run)).scores
    grid, explorer = panel.grid, panel.explorer
    names = [scores.index[case] for case in explorer.clustering.prepared.tree.layout.order]
    assert list(grid.shown.columns) == names
    assert pytest.approx((scores - scores.mean()).loc[names].to_numpy()) == grid.shown.values.T
    assert "Not covered: spread." in grid.remark.text
    assert grid.entries[-1].colours[1] == theme().error
    point = grid.pixel_at(4.5, 2.2)
    assert colour_at(grid, point) == grid.shown.scale.colours(grid.shown.values)[2, 4, :3].tolist()
    assert f"{names[4]} · greedy" in grid.describe(grid.data_at(point))

    user.click(grid, point, Qt.KeyboardModifier.ControlModifier)
    assert explorer.selected.cases == {int(names[4].split()[1])}
    assert np.flatnonzero(grid.marks.selected).tolist() == [4]
    assert len(user.app.contents.runs) == 1

    user.click(grid, point, wait=False)
    user.player.set_speed(float("inf"))
    user.settle()
    assert user.player.run.name.startswith(f"{names[4]}, frozen: greedy")
    played = Evaluator(run).testbed.scores_of(user.player.run)
    assert played.mean() == pytest.approx(scores.loc[names[4], "greedy"])
    user.press("Ctrl+2")
    assert user.player.run.id == run.id
    assert list(grid.shown.columns) == names
    assert not grid.message


def test_keeping_selects_the_cases_and_starts_a_run_from_them(user, run):
    panel, kept = opened(user, run), qtviz.evaluate(qtviz.Match(run)).keep(12).cases

    def apply(dialog):
        assert panel.explorer.selected.cases == set(kept.ids)
        assert not clipped(dialog)
        pushing("Apply")(dialog)
        user.app.player(list(user.app.contents.runs)[-1]).pause()

    user.answering(pushing("Choose"), apply)
    user.click(panel.keep)
    assert case_base(user.player.run, 0).names == kept.names
    assert not user.player.run.settings.storing


def test_merging_deletes_near_duplicates_undoably(user, run):
    explorer, base = opened(user, run).explorer, case_base(run)
    user.answering(pushing("Merge"))
    user.command("Merge near duplicates…")
    assert len(base) > len(explorer.clustering.base)
    assert explorer.clustering.base.names == qtviz.merge_duplicates(base).names
    user.press("Ctrl+Z")
    assert len(explorer.clustering.base) == len(base)


def test_imported_tables_are_scored_once_their_environment_is_named(user, tmp_path):
    run = tables_run(qtviz.case_base(np.random.default_rng(0).random((3, 16, 4))), "lake")
    panel = opened(user, run)
    assert "without the environment" in panel.grid.message
    user.answering(pushing("Apply"))
    user.click(panel.environment)
    assert not panel.grid.message
    assert list(panel.grid.shown.rows) == ["FrozenLake-v1"]
    write_file(tmp_path / "lake.qtviz", user.app.contents)
    remembered = Reader(tmp_path / "lake.qtviz").read().notes.environments
    assert panel.explorer.clustering.base.actions == ("left", "down", "right", "up")
    assert remembered == {run.id: Environment(env="FrozenLake-v1")}
    user.press("Ctrl+Z")
    panel.bring_forward()
    user.settle()
    assert "without the environment" in panel.grid.message


def test_a_python_environment_plays_only_when_asked(user):
    panel = opened(user, qtviz.play_gym("Blackjack-v1", agent="cbretaliate", episodes=30).run)
    assert "Python code" in panel.grid.message
    user.click(panel.begin)
    assert not panel.grid.message
    assert not panel.begin.isVisible()
    assert panel.grid.remark.text.startswith("Luck may explain")


def test_scoring_can_be_cancelled(user, domination_run):
    panel = opened(user, domination_run)
    panel.effort.choose(16)
    panel.invalidate()
    user.until(lambda: any(job.share for job in user.app.jobs.running))
    user.app.jobs.cancel_all()
    user.settle()
    assert "cancelled" in panel.grid.message
    assert panel.effort.isVisible()
    user.choose(panel.effort, 1)
    assert not panel.grid.message


@pytest.mark.parametrize(("count", "named"), [(4, True), (40, False)])
def test_a_figure_names_its_cases_only_if_it_can_name_them_all(tmp_path, count, named):
    names = [f"agent-{number}" for number in range(count)]
    base = qtviz.case_base(np.random.default_rng(0).random((count, 16, 4)), names=names)
    path = qtviz.save_figure(
        base, out=tmp_path / "f.svg", view="competence", env="FrozenLake-v1", size=(252, 190)
    )
    assert path.read_text().count(">agent-") >= count * named
    assert (path.read_text().count(">agent-") > 1) == named
