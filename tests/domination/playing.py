"""Ways to play, compare and damage runs."""

from dataclasses import replace

from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.settings import DominationSettings
from qtviz.runs.runner import Runner
from qtviz.runs.table import ChunkedTable


def start(cases=None, advice=None, external_policy=None, **settings):
    return Runner(
        DOMINATION, begin(DominationSettings.of(**settings), cases, advice), external_policy
    )


def play(cases=None, advice=None, **settings):
    return start(cases, advice, **settings).finish()


def play_to(runner, cursor):
    while runner.run.steps < cursor:
        assert runner.advance(cursor - runner.run.steps)
    return runner.run


def assert_same_record(one, other):
    for name, table in one.record.tables.items():
        assert table.read().tobytes() == other.record[name].read().tobytes(), name


def with_rows(run, name, rows):
    table = ChunkedTable.empty(rows.dtype).extended(rows)
    return replace(run, record=run.record.replaced(**{name: table}))
