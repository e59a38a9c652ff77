"""A researcher's path: a study's folder, and figures of what cases are worth."""

import numpy as np
import pytest

import qtviz
from qtviz.cli.figure import figure
from qtviz.gui.widgets.axes import round_ticks
from tests.gym.playing import SIDES


def drawn(path, out, **flags):
    figure(path, out=out, force=True, **flags)
    return out.read_text("utf-8")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    conditions = {"timid": {"epsilon": 0.01}, "bold": {"epsilon": 0.5}}
    out = tmp_path_factory.mktemp("study")
    return qtviz.run_study(conditions=conditions, seeds=3, games=2, jobs=1, out=out)


def test_a_studys_folder_opens_as_a_study_and_not_as_tables(user, study):
    workspace = user.open(study.folder)
    assert workspace.controller.results.outcomes == study.results.outcomes
    assert not user.app.contents.runs
    with pytest.raises(qtviz.QtvizError, match="results of a study, not Q-tables"):
        qtviz.read_cases(study.folder)


def test_a_study_is_drawn_for_print(qapp, study, tmp_path):
    out, option = tmp_path / "study.svg", ("show-as=differences",)
    assert "level with timid" in drawn(study.folder, out, view="study-curves", option=option)
    table = drawn(study.folder, out, view="study-table")
    assert ">bold<" in table
    assert "share" in table


def test_imported_tables_are_scored_in_the_named_environment(qapp, tmp_path):
    np.savez(tmp_path / "q.npz", a=np.zeros((16, 4)), b=np.ones((16, 4)))
    text = drawn(tmp_path / "q.npz", tmp_path / "q.svg", view="competence", env="FrozenLake-v1")
    assert "2 frozen cases" in text


def test_the_log_is_drawn_and_the_old_map_opens_the_tree(qapp, tmp_path):
    qtviz.play_gym(SIDES, episodes=200, out=(run := tmp_path / "run.qtviz"))
    assert "Stored in" in drawn(run, tmp_path / "log.svg", view="retrieval-log")
    assert "Cases, in the order of the tree" in drawn(run, tmp_path / "map.svg", view="map")


def test_a_short_axis_has_two_ticks():
    assert round_ticks(1, 900, 2.8, whole=True) == [200, 800]
    assert round_ticks(0.5, 1.4, 2, whole=True) == [1]
