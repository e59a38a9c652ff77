"""A well-formed file with impossible values is refused by name, or shown; it never crashes."""

from contextlib import suppress
from dataclasses import replace

import chess
import numpy as np
import pytest

import qtviz
from qtviz.agents.qtable import table_at
from qtviz.chess import explorer, summary
from qtviz.chess import why as chess_why
from qtviz.chess.pgn_export import pgn_text
from qtviz.domination import why as domination_why
from qtviz.domination.features import features_at
from qtviz.domination.frames import frames_of
from qtviz.domination.lead import play_of
from qtviz.files.exports.findings import cases_sheet
from qtviz.files.store.contents import Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import Writer, write_file
from qtviz.qcases.game import tables_run
from qtviz.runs.errors import FileError, QtvizError
from qtviz.runs.registry import game_named
from qtviz.runs.runner import Runner
from qtviz.runs.table import ChunkedTable


def with_value(run, name, field, row, value, capacity=None):
    table = run.record[name]
    rows = table.read()
    rows[field][row] = value
    damaged = ChunkedTable(table.dtype, capacity or table.capacity).extended(rows)
    return replace(run, record=run.record.replaced(**{name: damaged}))


def domination_views(run, step):
    match = qtviz.Match(run)
    yield lambda: (match.games, match.decisions)
    yield lambda: cases_sheet(match.cases())
    yield lambda: frames_of(run, step).at(0.5)
    yield lambda: domination_why.why(run, step)
    yield lambda: (table_at(run, step + 1), features_at(run, step + 1))
    yield lambda: play_of(run, range(run.record.game_at(step + 1) + 1))


def chess_views(run, step):
    yield lambda: qtviz.Match(run).games
    yield lambda: pgn_text(run, run.record.game_at(step + 1))
    yield lambda: chess_why.why(run, step + 1)
    yield lambda: explorer.explore(run, run.steps, chess.Board())
    yield lambda: (summary.move_sources(run, range(3)), summary.winning_lines(run))


def extremes(dtype):
    if dtype.kind == "f":
        return [np.nan, -np.inf]
    return [np.iinfo(dtype).min, 1, np.iinfo(dtype).max]


@pytest.mark.parametrize(
    ("play", "settings", "views"),
    [
        (qtviz.play_domination, {"local_weights": True, "case_limit": 5}, domination_views),
        (qtviz.play_chess, {"preset": "refined", "player": "mace1", "depth": 1}, chess_views),
    ],
)
def test_no_extreme_value_gets_past_the_checks(tmp_path, play, settings, views):
    run, path, refused = play(games=3, **settings).run, tmp_path / "damaged.qtviz", 0
    run = run.until(run.steps - 3)
    places = [
        (name, field, value)
        for name, table in run.record.tables.items()
        for field in (table.dtype.names if len(table) else ())
        for value in extremes(table.dtype[field].base)
    ]
    writer = Writer(path, new=Contents())
    for name, field, value in places:
        row = len(run.record[name]) // 2
        writer.commit(Contents().with_run(with_value(run, name, field, row, value)))
        try:
            (read,) = writer.reader.read().runs.values()
        except FileError:
            refused += 1
            continue
        for view in views(read, max(0, int(run.record[name].row(row)["step"]))):
            with suppress(QtvizError):
                view()
        with suppress(QtvizError):
            Runner(game_named(run.game), read).finish()
    writer.close()
    assert refused > len(places) / 3


def test_a_chunk_on_disk_is_checked_when_it_is_read_even_from_a_copy(tmp_path, domination_run):
    damaged = with_value(domination_run, "steps", "state", 7, 200, capacity=100)
    write_file(path := tmp_path / "run.qtviz", Contents().with_run(damaged))
    contents = Reader(path).read()
    match = qtviz.Match(contents.runs[damaged.id])
    with pytest.raises(FileError, match=r"run\.qtviz is damaged: .* state among its steps"):
        _ = match.decisions
    copy = Writer(tmp_path / "copy.qtviz", new=Contents())
    copy.commit(contents)
    copy.close()
    with pytest.raises(FileError, match="state among its steps"):
        _ = match.decisions


@pytest.mark.parametrize(("field", "value"), [("opponent", 3), ("features", 2), ("features", 0.5)])
def test_a_code_without_a_name_is_refused(field, value):
    base = qtviz.case_base(np.ones((2, 2, 2)), features={"kind": ["a", "b"]})
    with pytest.raises(QtvizError, match="has no name"):
        qtviz.Match(with_value(tables_run(base, "two"), "cases", field, 1, value)).cases()
