"""A study removes and replaces only the files that it wrote."""

import shutil
from pathlib import Path

import pytest

from qtviz.experiments import kinds
from qtviz.experiments.folder import claim_folder, list_studies, read_outcomes, read_plan
from qtviz.experiments.report import write_report
from qtviz.experiments.results import summarise
from qtviz.experiments.tables import write_tables
from qtviz.runs.errors import FileError
from tests.experiments.studies import ARENA, BOARD, contents, planned, played

RELEASED = Path(__file__).parent / "released" / "0.1.0"
USERS_FILES = (
    "runs/2026-11-03.json",
    "runs/1-1-7.json",
    "runs/notes.json",
    "figures/part1-draft.png",
    "figures/part2-of-my-talk.svg",
    "mine.csv",
)


def finish(plan, folder):
    results = summarise(plan, played(plan, folder))
    write_tables(results, folder)
    write_report(results, folder)


@pytest.fixture(params=["released", "new"])
def kept(request, tmp_path):
    """A finished study with a chess part, whose first measure is the score."""
    folder = tmp_path / "shelf" / "kept"
    if request.param == "released":
        shutil.copytree(RELEASED, folder)
    else:
        finish(planned(tmp_path, BOARD.replace("ABR =", '"Zoë" =')), folder)
    (folder / "figures").mkdir(exist_ok=True)
    for name in ("part1-score-means.png", "part1-recent_score-group1.svg"):
        (folder / "figures" / name).touch()
    return folder


def test_force_removes_all_of_a_study_and_nothing_else(kept, tmp_path):
    for name in USERS_FILES:
        (kept / name).write_text("mine")
    assert list_studies(kept.parent)[0].runs == read_plan(kept).size
    with claim_folder(kept, planned(tmp_path, ARENA), force=True):
        pass
    left = contents(kept)
    del left["study.json"]
    assert left == dict.fromkeys(USERS_FILES, b"mine")


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "study.json",
        "runs.csv",
        "report.html",
        "runs/1-1-1000.json",
        "figures/part1-share-means.svg",
    ],
)
def test_a_users_file_with_a_results_name_is_never_replaced(tmp_path, name, force):
    plan, folder = planned(tmp_path, ARENA), tmp_path / "out"
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_text("{}")
    with pytest.raises(FileError, match=Path(name).name), claim_folder(folder, plan, force=force):
        pass
    assert contents(folder) == {name: b"{}"}


@pytest.mark.parametrize("name", ["summary.csv", "lines.csv", "report.html"])
def test_nor_is_one_that_was_put_among_a_studys_results(kept, tmp_path, name):
    (kept / name).write_text("part,condition,my notes\n")
    before = contents(kept)
    for plan in (read_plan(kept), planned(tmp_path, BOARD, games=3)):
        with pytest.raises(FileError, match=name), claim_folder(kept, plan, force=True):
            pass
    assert contents(kept) == before


def test_a_name_that_this_study_does_not_write_is_no_obstacle(tmp_path):
    (tmp_path / "lines.csv").write_text("mine")
    finish(planned(tmp_path, ARENA), tmp_path)
    with claim_folder(tmp_path, planned(tmp_path, ARENA, games=2), force=True):
        assert (tmp_path / "lines.csv").read_text() == "mine"


def test_the_table_of_winning_lines_is_recognised(tmp_path):
    plan = planned(tmp_path, BOARD, games=150, seeds=1)
    finish(plan, tmp_path)
    assert (tmp_path / "lines.csv").exists()
    with claim_folder(tmp_path, planned(tmp_path, ARENA), force=True):
        assert not (tmp_path / "lines.csv").exists()


def test_a_released_study_opens_whole_and_goes_on_to_the_same_runs(tmp_path, monkeypatch):
    folder = shutil.copytree(RELEASED, tmp_path / "kept")
    plan = read_plan(folder)
    outcomes = read_outcomes(folder, plan)
    assert len(outcomes) == plan.size == 8
    monkeypatch.setattr(kinds, "__version__", "0.1.0")
    for name in ("1-2-1000.json", "2-2-1001.json"):
        (folder / "runs" / name).unlink()
    finish(plan, folder)
    resumed = read_outcomes(folder, plan)
    assert resumed.keys() == outcomes.keys()
    for key, old in outcomes.items():  # today's runs have further measures
        measures = {name: resumed[key].measures[name] for name in old.measures}
        assert resumed[key].model_copy(update={"measures": measures}) == old
    assert (folder / "runs.csv").read_text() == (RELEASED / "runs.csv").read_text()
