"""Files that a release wrote must open whole for ever. Never change or remove one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import qtviz
from qtviz.agents.qtable import table_at
from qtviz.chess.played import board_at
from qtviz.chess.why import why as why_move
from qtviz.domination.frames import frames_of
from qtviz.domination.why import why
from qtviz.files.store.reader import Reader
from qtviz.files.store.schema import FORMAT_VERSION
from qtviz.gym.recorded import observed_step
from qtviz.gym.why import why as why_action
from qtviz.gym.world import world_at
from qtviz.session.document import FileDocument
from qtviz.session.loop import RunLoop, playable

FOLDER = Path(__file__).with_name("released")
FILES = sorted(FOLDER.glob("*.qtviz"))


def copied(name, folder):
    """With any journal of SQLite's, which opening the file uses up."""
    for path in FOLDER.glob(f"{name}.qtviz*"):
        shutil.copy(path, folder)
    return folder / f"{name}.qtviz"


def moment(run, cursor):
    if run.game == "chess":
        told = why_move(run, cursor)
        candidates = told and [[c.move.uci(), c.rating, c.draw] for c in told.candidates]
        return [board_at(run, cursor).fen(), told and told.source.name, candidates]
    frame, told = frames_of(run, cursor - 1).at(1), why(run, cursor - 1)
    total = round(table_at(run, cursor).values.sum(), 9)
    return [
        frame.scores,
        frame.owners.tolist(),
        frame.health.tolist(),
        told.action,
        told.update.new,
        total,
    ]


def gym_moment(run, cursor):
    world, table = world_at(run, cursor), table_at(run, cursor)
    if run.game == "recorded":
        told = [observed_step(run, cursor - 1).new_value]
    else:
        told = [(step := why_action(run, cursor - 1)).mode.name, step.update.new]
    totals = round(np.nansum(table.values), 9), int(np.isnan(table.values).sum())
    return [world.plan.rows, world.trail.tolist(), *totals, int(table.visits.sum()), *told]


def shown(run):
    match, seen = qtviz.Match(run), {"name": run.name, "steps": run.steps, "changes": run.changes}
    if run.game in ("gym", "recorded"):
        seen["episodes"] = [len(match.games), match.games.sum(numeric_only=True).to_dict()]
        seen["events"] = np.bincount(run.record["events"].column("kind")).tolist()
        seen["moments"] = [gym_moment(run, cursor) for cursor in (2, run.steps // 2, run.steps)]
    elif run.game != "tables":
        seen["fork"], seen["seed"] = run.fork, run.settings.seed
        seen["scores"] = match.games["score" if run.game == "chess" else "ours"].tolist()
        seen["moments"] = [moment(run, cursor) for cursor in (2, run.steps // 2, run.steps - 3)]
    if run.game not in ("chess", "recorded"):
        base = match.cases()
        tables = base.tables.dense()
        seen["cases"] = [base.names, base.states[:3], base.actions[:3], base.grid]
        seen["values"] = [round(np.nansum(tables), 9), int(np.isnan(tables).sum())]
        seen["features"] = [
            [f.name for f in base.features],
            round(np.nansum(base.feature_values), 9),
        ]
    return seen


def everything_in(path):
    contents = Reader(path).read()
    seen = {
        "runs": [shown(run) for run in contents.runs.values()],
        "pgns": [[pgn.name, pgn.text] for pgn in contents.pgns.values()],
        "notes": contents.notes.model_dump(mode="json", exclude_defaults=True),
    }
    return json.loads(json.dumps(seen))


def test_each_format_version_has_a_file_of_each_kind():
    kinds, versions = ("domination", "chess", "tables", "lesson"), range(1, FORMAT_VERSION + 1)
    assert {path.stem for path in FILES} >= {f"{v}-{kind}" for v in versions for kind in kinds}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_released_file_shows_what_it_showed(path, tmp_path):
    seen = everything_in(copied(path.stem, tmp_path))
    assert seen == json.loads(path.with_suffix(".json").read_text("utf-8"))


def test_released_names_of_axes_and_actions_are_kept():
    path = FOLDER / "2-named.qtviz"
    stored_with_tables = qtviz.read_matches(path)[0].cases()
    assert stored_with_tables.axes == (("floor", ("0", "1")), ("door", ("a", "b", "c")))
    stored_in_notes = qtviz.read_cases(path)
    assert stored_in_notes.axes == (("row", ("0", "1", "2")), ("column", ("near", "far")))
    assert stored_in_notes.actions == ("stay", "go")


@pytest.mark.parametrize("name", ["1-domination", "1-chess", "2-gym"])
def test_a_released_run_can_be_played_on(name):
    for match in qtviz.read_matches(FOLDER / f"{name}.qtviz"):
        games = len(match.games)
        longer = match.fork(games=games + 1).games
        assert len(longer) == games + 1
        assert longer[:games].equals(match.games)


@pytest.mark.parametrize("name", ["1-killed", "1-recovery", "2-killed"])
def test_a_file_that_a_crash_left_is_resumed_in_place(name, tmp_path):
    path, alone = copied(name, tmp_path), tmp_path / "alone.qtviz"
    with FileDocument(path) as document:
        (run,) = document.contents.runs.values()
        finished = RunLoop(document, playable(run)).finish()
        shutil.copy(path, alone)
    assert finished.steps > run.steps == 40
    assert int.from_bytes(alone.read_bytes()[60:64]) == FORMAT_VERSION
    for each in (path, alone):
        games = qtviz.read_matches(each)[-1].games
        assert len(games) == 4
        assert games.equals(qtviz.Match(finished).games)
    assert sorted(tmp_path.glob("*.qtviz*")) == sorted([path, alone])
