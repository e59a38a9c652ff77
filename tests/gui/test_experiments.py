import threading

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest

from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.scores import game_results
from qtviz.domination.settings import DominationSettings
from qtviz.experiments import tasks
from qtviz.experiments.folder import default_root, folder_for, read_outcomes
from qtviz.gui.study_figures import group_labels
from qtviz.gui.widgets.theme import DARK, theme
from qtviz.runs.errors import FileError
from qtviz.runs.runner import Runner
from tests.experiments.studies import ARENA, BOARD, half_finished, planned, played, written
from tests.gui.clipping import clipped
from tests.gui.driving import count_colour, naming, pushing

SETTINGS = DominationSettings(games=6, score_limit=60, opponents=["hugger", "greedy"])


def alone(agent, seed):
    return Runner(DOMINATION, begin(SETTINGS.changed(agent=agent, seed=seed))).finish()


def opened(user, path):
    user.press("Ctrl+4")
    user.answering(naming(path))
    user.command("Open a study file…")
    return user.workspace


@pytest.fixture
def study(user, tmp_path):
    return opened(user, written(tmp_path, ARENA))


@pytest.fixture
def stalling(monkeypatch):
    """Runs on the last seed last until the event is set or the study is cancelled."""
    release, measure = threading.Event(), tasks.measure

    def stalled(spec, seed, wanted, progress):
        while seed == 1002 and not release.wait(0.005):
            progress(0)
        return measure(spec, seed, wanted, progress)

    monkeypatch.setattr(tasks, "measure", stalled)
    return release


def cells(listing):
    model = listing.model()
    rows, columns = range(model.rowCount()), range(model.columnCount())
    return [[model.index(row, column).data() for column in columns] for row in rows]


def test_one_click_runs_a_study_whose_curves_and_table_are_those_of_its_runs(user, study):
    assert "Ctrl+R runs" in study.curves.curves.message
    user.click(user.window.header.start)
    shares = {
        agent: np.array([game_results(alone(agent, seed)).shares for seed in (1000, 1001, 1002)])
        for agent in ("retaliate", "cbretaliate")
    }
    for series, own in zip(study.curves.curves.series, shares.values(), strict=True):
        points = own.reshape(3, 3, 2).mean(axis=2)
        assert series.y == pytest.approx(points.mean(axis=0))
        half = 4.302653 * points.std(axis=0, ddof=1) / 3**0.5
        assert series.band[1] == pytest.approx(series.y + half)
    assert count_colour(study.curves.curves, DARK.category(1)) > 200
    gain = 100 * (shares["cbretaliate"] - shares["retaliate"]).mean()
    row = cells(study.table.table)[1]
    assert row[:3] == ["CBRetaliate", "3", f"{shares['cbretaliate'].mean():.1%}"]
    assert row[5:7] == ["Retaliate", f"{gain:+.1f}".replace("-", "−")]
    user.choose(study.table.baseline, "CBRetaliate")
    assert cells(study.table.table)[0][5:7] == ["CBRetaliate", f"{-gain:+.1f}".replace("-", "−")]
    assert study.form.headline.text() == "A small <b>study</b>"
    assert study.form.headline.textFormat() == Qt.TextFormat.PlainText
    assert theme() is DARK


def test_a_click_on_a_curve_opens_the_chosen_seed_at_that_game(user, study):
    user.press("Ctrl+R")
    curves = study.curves.curves

    def choose_last_seed(dialog):
        assert dialog.at.value() == 4
        dialog.runs.select_rows([2])
        pushing("Open")(dialog)

    user.answering(choose_last_seed)
    user.click(curves, curves.pixel_at(4, curves.series[1].y[1]))
    run = user.player.run
    assert (user.window.pages.key, run.record.game_at(user.player.cursor)) == ("domination", 3)
    expected = alone("cbretaliate", 1002).record["steps"].read()
    assert run.record["steps"].read().tobytes() == expected.tobytes()


def test_a_long_list_in_the_grid_is_counted_unless_two_would_look_alike(tmp_path):
    four = ["hugger", "spread", "greedy", "random"]
    lists = [["hugger"], [*four, "opportunist"], four, four[::-1]]
    plan = planned(tmp_path, ARENA, vary={"opponents": [",".join(each) for each in lists]})
    assert list(group_labels(plan.parts[0]).values()) == [
        "opponents = hugger",
        "5 opponents",
        "opponents hugger+spread+greedy+random",
        "opponents random+greedy+spread+hugger",
    ]


def test_a_dot_or_a_key_opens_a_match(user, tmp_path):
    study = opened(user, written(tmp_path, BOARD))
    user.press("Ctrl+R")
    study.means.bring_forward()
    user.settle()
    user.choose(study.means.measure, "case_use")
    means = study.means.means
    use = means.spreads[1].values[1]
    assert "Seed 1001" in means.describe(QPointF(use, 1.7))
    user.click(means, means.pixel_at(use, 1.7))
    assert (user.window.pages.key, user.player.run.name) == ("chess", "MACE3, seed 1001")
    user.press("Ctrl+4")
    user.answering(pushing("Open"))
    user.press("O")
    assert user.player.run.name == "ABR, seed 1000"


def test_a_table_behind_a_tab_offers_the_runs_of_the_present_study(user, study, tmp_path):
    user.press("Ctrl+R")
    study.table.table.select_rows([1])
    study.table.close()
    one = 'kind = "chess"\nseeds = 1\nsettings = { games = 1 }\nconditions = { Only = {} }\n'
    (tmp_path / "one.toml").write_text(one)
    opened(user, tmp_path / "one.toml")
    user.press("Ctrl+R")
    user.answering(pushing("Open"))
    user.press("O")
    assert user.player.run.name.startswith("Only")


def test_curves_fill_in_live_and_a_cancelled_study_resumes(user, study, stalling):
    user.click(study.form.run, wait=False)
    user.until(lambda: "means of 2 runs" in study.curves.curves.heading.title.lower())
    user.press("Esc", wait=False)
    user.until(lambda: study.form.status.text().startswith("4 of 6 runs, about"))
    assert study.form.run.text() == "Cancel"
    user.click(study.form.run)
    assert (study.form.run.text(), study.form.status.text()) == ("Resume", "4 of 6 runs")
    assert not study.form.report.isEnabled()
    stalling.set()
    user.choose(study.form.study, "ace-paper")
    study.kept.bring_forward()
    user.settle()
    assert cells(study.kept.table)[0][:2] == ["study", "4 so far"]
    user.click(study.kept.table, QPointF(20, 10))
    assert cells(study.table.table)[0][1] == "2"
    user.press("Ctrl+R")
    assert cells(study.table.table)[0][1] == "3"


def test_closing_the_window_in_mid_study_keeps_the_finished_runs(user, study, stalling):
    user.press("Ctrl+R", wait=False)
    user.until(lambda: len(study.controller.status.outcomes) == 4)
    plan, folder, _ = study.controller.chosen
    assert user.window.close()
    assert len(read_outcomes(folder, plan)) == 4
    assert not list(folder.rglob(".*"))


def test_the_report_opens_and_saves_and_running_again_takes_new_seeds(
    user, study, tmp_path, monkeypatch
):
    handed = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not handed.append(url))
    (tmp_path / "shelf").mkdir()
    user.answering(naming(tmp_path / "shelf"))
    user.command("Keep results in…")
    study.form.seeds.selectAll()
    QTest.keyClicks(study.form.seeds, "2")
    user.click(study.form.run)
    user.click(study.form.report)
    (report,) = (tmp_path / "shelf").glob("*/report.html")
    assert [url.toLocalFile() for url in handed] == [str(report)]
    user.answering(naming(tmp_path / "copy.html"))
    user.click(study.form.save)
    assert (tmp_path / "copy.html").read_text("utf-8").count("data:image/svg+xml") == 3
    assert study.form.run.text() == "Run on new seeds"
    user.click(study.form.run)
    assert study.controller.results.plan.parts[0].seeds == (1002, 1003)
    assert study.controller.results.finished


def test_a_bad_study_says_why_and_runs_once_it_is_mended(user, tmp_path):
    study = opened(user, written(tmp_path, ARENA.replace("games", "gams")))
    assert "no setting called gams" in study.form.problem.text()
    written(tmp_path, ARENA)
    user.click(study.form.run)
    assert not study.form.problem.isVisible()
    assert study.controller.results.finished


def test_an_option_of_a_shipped_study_adds_to_its_grid(user):
    user.press("Ctrl+4")
    study = user.workspace
    assert len(cells(study.table.table)) == 7
    user.click(study.form.options["rating_rule"])
    assert len(cells(study.table.table)) == 14
    user.choose(study.form.study, "adaptation")
    assert not study.form.options


def test_a_study_that_was_cut_short_is_offered_again(user, tmp_path):
    plan = planned(tmp_path, ARENA)
    folder = folder_for(plan, default_root())
    played(plan, folder)
    next(folder.glob("runs/*.json")).unlink()
    user.press("Ctrl+4")
    form = user.workspace.form
    assert (form.run.text(), form.status.text()) == ("Resume", "5 of 6 runs")
    user.choose(form.study, "adaptation")
    assert str(folder) in user.window.status.currentMessage()


def test_a_study_by_an_earlier_analysis_shows_its_results_and_cannot_be_resumed(user):
    half_finished("trained", default_root())
    user.press("Ctrl+4")
    study = user.workspace
    assert cells(study.table.table)[0][:2] == ["Learned weights", "1"]
    assert "cannot be resumed" in study.form.problem.text()
    assert not study.form.run.isVisible()
    user.choose(study.form.study, "weights")
    assert study.form.run.isVisible()
    assert not study.form.problem.isVisible()


def test_a_study_that_fails_says_why_until_it_runs_again(user, study, monkeypatch):
    def failing(*_):
        raise FileError("No room.")

    with monkeypatch.context() as broken:
        broken.setattr(tasks, "measure", failing)
        user.press("Ctrl+R")
    assert "No room" in str(user.window.errors.pop())
    assert study.form.problem.text().endswith(": No room.")
    user.press("Ctrl+R")
    assert not study.form.problem.isVisible()


def test_a_small_window_shows_whole_names_and_a_dot_under_its_group_opens_its_run(user, tmp_path):
    study = opened(user, written(tmp_path, 'grid = { map = ["canals", "warren"] }' + ARENA))
    user.press("Ctrl+R")
    user.window.resize(960, 540)
    user.settle()
    for panel in (study.curves, study.table, study.means):
        panel.bring_forward()
        user.settle()
        assert (user.window.size().toTuple(), clipped(user.window)) == ((960, 540), [])
    table, means = study.table.table, study.means.means
    assert table.columnWidth(0) >= table.sizeHintForColumn(0)
    assert not table.horizontalScrollBar().maximum()
    assert "Median" in study.table.meaning.text()
    share = means.spreads[2].values[1]
    assert not means.describe(QPointF(share, 3.5))
    user.click(means, means.pixel_at(share, 4.7))
    assert user.player.run.name == "Retaliate, map warren, seed 1001"


def test_a_run_opens_from_its_own_study_though_another_loads_while_it_is_chosen(user, study):
    user.press("Ctrl+R")

    def open_after_a_load(dialog):
        user.choose(study.form.study, "ace-paper")
        assert not study.controller.results.outcomes
        pushing("Open")(dialog)

    user.answering(open_after_a_load)
    user.press("O")
    expected = alone("retaliate", 1000).record["steps"].read()
    assert user.player.run.record["steps"].read().tobytes() == expected.tobytes()
