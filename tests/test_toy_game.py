"""A game that qtviz has never heard of gets everything that is written for any game."""

import json

import pytest

import qtviz
from qtviz.api.matches import Match
from qtviz.cli.main import run as command
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.registry import registered
from qtviz.runs.runner import Runner
from qtviz.session.compiling import Compiler
from tests.records import rows_of
from tests.toy_game import CORRIDOR, CorridorSettings, begin

SETTINGS = CorridorSettings(games=60, gamma=0.8, seed=3)


@pytest.fixture
def whole():
    with registered(CORRIDOR):
        yield Match(Runner(CORRIDOR, begin(SETTINGS)).finish())


@pytest.fixture
def unfinished(whole, tmp_path):
    """A file of the same run, stopped in the middle of a game."""
    Match(whole.run.until(237)).save(path := tmp_path / "corridor.qtviz")
    return path


def test_it_learns_and_uses_cases(whole):
    games = whole.games
    assert games["game"].tolist() == list(range(1, 61))
    assert len(whole.cases()) == (games["points"] > 0).sum() > 0
    assert 1 in whole.run.record["events"].column("kind")


def test_the_command_resumes_it_as_if_it_had_never_stopped(whole, unfinished, capsys):
    assert not command(["resume", str(unfinished), "--json"])
    assert json.loads(capsys.readouterr().out)["games"] == whole.games.to_dict("records")
    (resumed,) = qtviz.read_matches(unfinished)
    assert rows_of(resumed.run) == rows_of(whole.run)
    assert not command(["resume", str(unfinished), "--games", "61"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split() == ["Game", "Goal", "Points"]
    assert lines[-1] == "Corridor has played 61 games."


def test_info_describes_it(whole, unfinished, capsys):
    assert not command(["info", str(unfinished), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["cases"], found["states"], found["actions"]) == (len(whole.cases(237)), 5, 2)
    assert [(run["game"], run["finished"]) for run in found["runs"]] == [("corridor", False)]


def test_a_fork_repeats_it_unless_a_setting_changes(whole):
    assert rows_of(whole.fork(155).run) == rows_of(whole.run)
    branch = whole.fork(155, switch_every=1000)
    assert branch.games[:15].equals(whole.games[:15])
    assert set(branch.games["goal"][15:]) == {4}


def test_the_analysis_finds_the_way_to_an_end_that_always_pays(whole, tmp_path):
    match = whole.fork(0, switch_every=1000)
    match.save(path := tmp_path / "corridor.qtviz")
    findings = qtviz.analyze(qtviz.read_cases(path))
    assert findings.cases["game"].tolist() == match.games.query("points > 0")["game"].tolist()
    best = findings.invariants.set_index("state")["best_actions"]
    assert best[["2", "3", "4"]].tolist() == ["right"] * 3


def test_what_it_does_not_provide_is_refused(whole, unfinished, tmp_path, capsys):
    with pytest.raises(SettingError, match="no table of decisions"):
        _ = whole.decisions
    with pytest.raises(SettingError, match=r"cannot be written as a \.pgn"):
        whole.save(tmp_path / "corridor.pgn")
    for flag in ("--engine", "--pgn"):
        assert command(["resume", str(unfinished), flag, str(tmp_path / "other")])
        assert "corridor run" in capsys.readouterr().err
    assert qtviz.read_matches(unfinished)[0].run.steps == 237


def test_it_has_no_kernels_to_wait_for():
    (compiler := Compiler()).start(CORRIDOR.name)
    assert not compiler.unfinished


def test_its_files_need_it_to_be_registered(tmp_path):
    with registered(CORRIDOR):
        Match(begin(SETTINGS)).save(path := tmp_path / "corridor.qtviz")
        with pytest.raises(ValueError, match="already a game"), registered(CORRIDOR):
            pass
    with pytest.raises(FileError, match="unknown game, 'corridor'"):
        qtviz.read_matches(path)
