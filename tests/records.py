"""Comparing runs."""

from numpy.lib.recfunctions import repack_fields


def rows_of(run):
    """Every table as bytes, without the padding between fields."""
    tables = run.record.tables.items()
    return {name: repack_fields(table.read(), recurse=True).tobytes() for name, table in tables}


def assert_same_run(first, second):
    assert (first.game, first.settings, first.about) == (second.game, second.settings, second.about)
    ours, theirs = rows_of(first), rows_of(second)
    assert [name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)] == []
