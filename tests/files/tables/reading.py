"""What the tests of the table readers share."""

import io

import numpy as np
import openpyxl

from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.reader import read_tables

NAN = np.nan


def read(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_tables([path], ReadOptions(**options))


def check(imported, values, states=None, actions=None):
    """The one table has these values and labels; labels that are not given only count."""
    base = imported.base
    np.testing.assert_array_equal(base.tables.dense(), [values])
    assert base.states == tuple(states or map(str, range(len(values))))
    assert base.actions == tuple(actions or map(str, range(len(values[0]))))


def saved(save, *arguments, **members):
    file = io.BytesIO()
    save(file, *arguments, **members)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)
