import numpy as np
import pytest
from PySide6.QtWidgets import QTabBar

import qtviz
from qtviz.files.exports.findings import EXPORTS
from qtviz.gui.widgets.curve_stack import Chart, CurveStack
from qtviz.gui.widgets.curves import Series
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from tests.gui.driving import naming, pixels, pushing, rgb


def in_front(user):
    return {key for key, panel in user.workspace.panels.items() if panel.in_front}


def learning(count, seed=0):
    """Checkpoints on a 3 × 4 grid that approach a final table, whose policy they reach early."""
    random = np.random.default_rng(seed)
    final, error = random.permuted(np.ones((3, 4, 1)) * range(4), axis=-1), random.random((3, 4, 4))
    return final + 40 * error * 0.5 ** np.arange(count)[:, None, None, None]


def last_change(tables):
    return np.flatnonzero((np.diff(tables.argmax(axis=-1), axis=0) != 0).any(axis=(1, 2)))[-1] + 1


def test_a_folder_of_one_run_opens_on_its_curves_and_a_click_moves_the_cursor(user, tmp_path):
    tables, folder = learning(30), tmp_path / "run"
    folder.mkdir()
    for index, table in enumerate(tables):
        np.save(folder / f"q_ep{100 * index}.npy", table)
    explorer = user.open(folder)
    assert in_front(user) == {"convergence", "value-map"}
    curves, maps = explorer.convergence.curves, explorer.values.maps
    told = f"The policy last changed at episode {100 * last_change(tables)}, and held to"
    assert curves.headline.startswith(told)
    user.click(curves, curves.pixel_at(1, 320, 1))
    assert (user.player.cursor, curves.cursor_x) == (4, 300)
    assert np.array_equal(maps.maps[0].values, tables[3].max(axis=-1))
    assert float(curves.readings[1]) == pytest.approx(np.abs(tables[3] - tables[2]).max(), 1e-3)
    assert curves.headline.startswith(told)
    user.press("Right")
    assert curves.cursor_x == 400


def test_the_curves_follow_a_recorder_without_building_a_tree(user, tmp_path):
    with qtviz.Recorder(tmp_path / "agent.qtviz", axes="row,column") as recorder:
        for count, table in enumerate(learning(4), 1):
            recorder.add(table, episode=10 * count, reward=count**2)
            if count == 2:
                explorer = user.open(recorder.path)
        curves = explorer.convergence.curves
        user.until(lambda: curves.cursor_x == 40)
    user.settle()
    assert in_front(user) == {"convergence", "value-map"}
    assert (curves.charts[0].title, curves.charts[0].series[0].y.tolist()) == (
        "reward",
        [1, 4, 9, 16],
    )
    assert explorer.values.maps.heading.title == "Best actions after episode 40"
    assert explorer.values.controls.across.currentText() == "Across: column"
    assert not explorer.tree.built


def test_several_runs_are_drawn_by_group_and_a_click_finds_the_nearest_run(user):
    lengths = [20, 20, 20, 30]
    runs, steps = np.repeat(range(4), lengths), np.concatenate([range(n) for n in lengths])
    features = {
        "run": runs,
        "algo": np.take(list("aabb"), runs),
        "step": steps,
        "return": 10 * runs + steps,
    }
    base = qtviz.case_base(np.concatenate([learning(n, n) for n in lengths]), features=features)
    panel = user.add(tables_run(base, "runs"), "cases").convergence
    assert panel.in_front
    user.window.resize(1366, 768)
    user.settle()
    user.window.pages.rearrange()
    user.settle()
    bars = [bar for bar in user.workspace.findChildren(QTabBar) if bar.isVisible()]
    assert max(bar.sizeHint().width() - bar.width() for bar in bars) <= 0
    assert panel.curves.headline.startswith("The policy settled in 4 of 4 runs")
    user.choose(panel.by, "algo")
    first, thin, second = panel.curves.charts[0].series
    assert (first.name, first.y.tolist()) == ("a", list(range(5, 25)))
    assert (second.name, second.y.tolist()) == ("b", list(range(25, 45)))
    assert thin.x.tolist() == list(range(19, 30))
    assert "95% confidence" in panel.curves.note
    user.click(panel.curves, panel.curves.pixel_at(0, 7, 27))
    assert user.player.cursor == 40 + 8


def test_one_late_change_among_many_checkpoints_is_drawn(user):
    tables = np.tile([[0.0, 1.0]], (5000, 3, 1))
    tables[4321:, 0] = 1, 0
    base = qtviz.case_base(tables)
    base.origins["run"] = 0
    curves = user.add(tables_run(base, "long"), "cases").convergence.curves
    assert "may not have settled: it last changed at checkpoint 4,322 of 5,000" in curves.headline
    x, y = curves.pixel_at(0, 4322, 0.5).toPoint().toTuple()
    assert np.abs(pixels(curves)[y, x - 2 : x + 3] - rgb(theme().accent)).max(axis=1).min() < 60


def test_independent_agents_get_no_curves(user):
    base = qtviz.case_base(np.random.default_rng(0).random((12, 5, 3)))
    explorer = user.add(tables_run(base, "agents"), "cases")
    assert explorer.convergence.isHidden()
    explorer.convergence.bring_forward()
    user.settle()
    assert "not checkpoints" in explorer.convergence.curves.message


def test_the_files_of_several_recorders_are_compared_after_one_merge(user, tmp_path):
    paths = [tmp_path / f"seed{seed}.qtviz" for seed in range(3)]
    for seed, path in enumerate(paths):
        with qtviz.Recorder(path) as recorder:
            for episode, table in enumerate(learning(15, seed)):
                recorder.add(table, episode=episode)
    explorer = user.open(*paths)
    user.answering(pushing("Merge"))
    user.command("Merge with another case base…")
    assert "convergence" in in_front(user)
    assert "in 3 of 3 runs" in explorer.convergence.curves.headline
    names = qtviz.read_cases(*paths).names
    assert (len(set(names)), names[16]) == (45, "seed1: case 1")
    assert set(case_base(user.player.run).names) == set(names)


def test_a_run_is_exported_before_any_panel_has_needed_its_tree(user, tmp_path):
    with qtviz.Recorder(tmp_path / "agent.qtviz") as recorder:
        for table in learning(6):
            recorder.add(table)
    user.open(recorder.path)
    user.answering(naming(tmp_path / "curves.csv"))
    user.command(f"{EXPORTS['convergence'].title}…")
    assert len((tmp_path / "curves.csv").read_text().splitlines()) == 1 + 6


def test_an_ordinary_band_is_drawn_whole(qtbot):
    x, y = np.arange(3.0), np.array([0.0, 0.5, 1.0])
    qtbot.addWidget(curves := CurveStack("Curves"))
    curves.resize(400, 300)
    band = Series("", x, y, theme().accent, band=(y - 0.8, y + 0.8))
    curves.show_charts("", [Chart("return", [band])], "Episode", (0, 2))
    assert 0 < curves.pixel_at(0, 2, 1.8).y() < curves.pixel_at(0, 0, -0.8).y() < 300
