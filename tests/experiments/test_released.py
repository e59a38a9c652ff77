"""Folders that the first release made from the study files beside them, with a run missing."""

import json
import shutil

import pytest

from qtviz.experiments import kinds
from qtviz.experiments.folder import claim_folder, folder_for, read_outcomes, read_plan
from qtviz.experiments.plan import Plan
from qtviz.experiments.planning import plan_of
from qtviz.experiments.results import summarise
from qtviz.experiments.study_file import read_study
from qtviz.runs.errors import FileError
from tests.experiments.studies import RELEASED, contents, half_finished, played


@pytest.fixture(autouse=True)
def the_same_version(monkeypatch):
    monkeypatch.setattr(kinds, "__version__", "0.1.0")


@pytest.mark.parametrize("named_by", ["folder", "file"])
def test_a_study_that_uses_no_analysis_resumes_to_the_same_runs(tmp_path, named_by):
    folder = half_finished("untrained", tmp_path)
    plan = read_plan(folder)
    if named_by == "file":
        plan = plan_of(read_study(RELEASED / "untrained.toml"))
        assert folder_for(plan, tmp_path) == folder
    assert len(read_outcomes(folder, plan)) == 2
    assert played(plan, folder) == read_outcomes(RELEASED / folder.name, plan)


def test_one_that_uses_the_analysis_opens_but_is_not_resumed(tmp_path):
    folder = half_finished("trained", tmp_path)
    plan, before = read_plan(folder), contents(folder)
    outcomes = read_outcomes(folder, plan)
    (first,) = outcomes.values()
    shares = summarise(plan, outcomes).parts[0].measures["share"]
    assert shares.means.mean.tolist() == [first.measures["share"]]
    with pytest.raises(FileError, match=r"cannot be resumed\. The analysis of its runs"):
        played(plan, folder)
    fresh = plan_of(read_study(RELEASED / "trained.toml"))
    assert folder_for(fresh, tmp_path) != folder
    with pytest.raises(FileError, match="another version of qtviz"):
        played(fresh, folder)
    assert contents(folder) == before


def test_a_finished_one_can_be_reported_again_and_stays_marked_as_old(tmp_path):
    folder = shutil.copytree(next(RELEASED.glob("trained-*")), tmp_path / "finished")
    assert len(played(read_plan(folder), folder)) == 2
    next(folder.glob("runs/*")).unlink()
    with pytest.raises(FileError, match="cannot be resumed"):
        played(read_plan(folder), folder)


@pytest.mark.parametrize("setting", ["relearn_every", "switch_every"])
def test_relearned_weights_and_uneven_rounds_have_changed_too(tmp_path, setting):
    text = (next(RELEASED.glob("untrained-*")) / "study.json").read_text()
    plan = Plan.model_validate_json(text.replace(f'"{setting}": 0', f'"{setting}": 5'))
    with pytest.raises(FileError, match="cannot be resumed"), claim_folder(tmp_path, plan):
        pass


def test_a_new_plan_is_stored_with_the_keys_of_the_first_release():
    def keys(text):
        return [list(part["cells"][0]["recipe"]) for part in json.loads(text)["parts"]]

    released = (next(RELEASED.glob("untrained-*")) / "study.json").read_text()
    assert keys(plan_of(read_study(RELEASED / "untrained.toml")).model_dump_json()) == keys(
        released
    )
