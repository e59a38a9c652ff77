"""Text and rows of cells as columns of floats, integers or text."""

import io
import mmap
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from qtviz.files.tables.cells import MISSING, Row, decimal_mark, is_text
from qtviz.files.tables.columns import MAX_LABEL_COLUMNS, are_decimals, are_integers, typed
from qtviz.files.tables.errors import MAX_LISTED_CELLS, TableError, check_size
from qtviz.files.tables.frames import tables_in_columns
from qtviz.files.tables.labels import LabelledTable
from qtviz.files.tables.layout import TOP, Layout, find_layout, is_comment
from qtviz.files.tables.report import ReadReport
from qtviz.files.tables.splitting import SEPARATORS, find_separator, split_lines

Text = bytes | mmap.mmap
"""In UTF-8."""

_LONG_LINES_BYTES = 10_000
_TOTAL = re.compile(rb"total|sum|mean|average", re.IGNORECASE)
_LEADING_ZERO = re.compile(rb"0(?<![-+.\w]0)[0-9]")
_LEADING_ZERO_FIRST = re.compile(rb'\n[ "]*0[0-9]')
_MISSING = sorted({*MISSING, *map(str.upper, MISSING), "NaN", "None"})

# A column of mixed types is no news to the user: it is read again, or refused by its line.
warnings.filterwarnings("ignore", category=pd.errors.DtypeWarning, module=__name__)


def tables_in_text(data: Text, report: ReadReport) -> list[LabelledTable]:
    """pandas parses a file whose rows are all alike. Any other is cut into cells line by line,
    and so is one that is refused, since pandas does not tell a row's line."""
    sample = _sample(data, skip := report.options.skip_rows or 0)
    lines = [line.decode().rstrip("\r\n") for line in sample.values()]
    if (separator := report.options.separator) == "auto":
        separator = find_separator(lines[skip:])
    report.set_options(separator=separator)
    report.note(f"Cells are separated by {separator}s.")
    # A share of the bytes shows whether all need counting.
    mark = SEPARATORS[separator].encode()
    if 2 * 1009 * _count_cells(data[::1009], mark) > MAX_LISTED_CELLS:
        check_size(
            [_count_cells(data[:], mark) - data[:].count(b"  ") * (mark == b" ")], MAX_LISTED_CELLS
        )
    with suppress(TableError, ValueError, OverflowError):
        layout = find_layout(list(split_lines(lines, separator)), trial := report.trial())
        end = _end_of_body(sample, len(data), layout)
        start, body = list(sample)[layout.body[0].line - 1], data[:end] if end < len(data) else data
        if end and (cells := _read_csv(body, start, layout, trial)):
            tables = tables_in_columns(cells, layout.header, None, trial)
            report.merge(trial)
            return tables
    return tables_in_rows(list(split_lines(_lines(data[:], report), separator)), report)


def tables_in_rows(rows: list[Row], report: ReadReport) -> list[LabelledTable]:
    header, body, width = find_layout(rows, report)
    columns = [[row.raw[place] for row in body] for place in range(width)]
    mark, cells = _decimal_mark(columns, report), []
    for place, column in enumerate(columns):
        report.progress(0.5 + 0.5 * place / width)
        cells.append(typed(column, mark))
    return tables_in_columns(cells, header, [row.line for row in body], report)


def _count_cells(data: bytes, separator: bytes) -> int:
    return data.count(separator) + data.count(b"\n")


def _line_at(data: Text, start: int) -> bytes:
    return data[start : data.find(b"\n", start) + 1 or len(data)]


def _sample(data: Text, skip: int) -> dict[int, bytes]:
    """The first lines, a few from all over the file, and the last ones, by where they start."""
    sample = {}

    def read_lines(start: int, count: int) -> int:
        for _ in range(count):
            sample[start] = _line_at(data, start)
            start += len(sample[start])
        return start

    long_lines = (place := read_lines(0, skip + 3)) > _LONG_LINES_BYTES
    if not long_lines:
        read_lines(place, 3 if len(data) > 4096 else TOP)
        for share in (0.25, 0.5, 0.75):
            read_lines(data.rfind(b"\n", 0, int(share * len(data))) + 1, 1)
    tail = len(data) - 1
    for _ in range(count := 1 if long_lines else 4):
        tail = max(0, data.rfind(b"\n", 0, tail))
    read_lines(tail + 1 if tail else 0, count + 1)
    return {start: line for start, line in sorted(sample.items()) if line}


def _end_of_body(sample: dict[int, bytes], size: int, layout: Layout) -> int:
    """Where the table's rows end; 0 unless the sample shows that, and a row for each line."""
    starts, lines = list(sample), list(sample.values())
    first, last = layout.body[0].line - 1, layout.body[-1].line
    end, taken = starts[last - 1] + len(lines[last - 1]), {row.line - 1 for row in layout.body}
    regular = (
        sum(map(len, lines[:first])) == starts[first]
        and sum(map(len, lines[last:])) == size - end
        and len(taken) == len(layout.body)
        and all(n in taken or lines[n].strip(b" \r\n")[:1] in b"#" for n in range(first, last))
        and not any(line.count(b'"') % 2 for line in lines)
        # Only all the rows can show whether a total adds up.
        and not any(_TOTAL.search(line[:30]) for line in lines[last - 1 :])
    )
    return end if regular else 0


def _lines(data: bytes, report: ReadReport) -> Iterator[str]:
    for number, line in enumerate(lines := data.splitlines()):
        if not number % 2000:
            report.progress(0.5 * number / len(lines))
        yield line.decode()


def _decimal_mark(columns: Sequence[Sequence[Any]], report: ReadReport) -> str:
    mark = decimal_mark(columns) if report.options.decimal == "auto" else report.options.decimal
    report.set_options(decimal=mark)
    if mark == "comma":
        report.note("The decimal mark is a comma.")
    return mark


def _read_csv(data: Text, start: int, layout: Layout, report: ReadReport) -> list[Any] | None:
    """The columns of the rows from `start` on, or None if they are unlike the layout's sample."""
    sample = list(zip(*(row.cells for row in layout.body), strict=True))
    mark, separator = _decimal_mark(sample, report), SEPARATORS[report.options.separator]
    places = range(len(sample))
    sides = {*places[:MAX_LABEL_COLUMNS], *places[-MAX_LABEL_COLUMNS:]}
    whole = {n for n in sides if are_integers(sample[n])}
    texts = {n for n in sides - whole if not are_decimals(sample[n])}
    comments = _comments(data, start, layout, report)

    def read(**options: Any) -> list[Any]:
        frame = pd.read_csv(
            # Given a path, pandas parses a large file on several threads.
            io.BytesIO(data) if isinstance(data, bytes) else report.path.absolute(),
            compression=None,
            sep=separator,
            skipinitialspace=separator == " ",
            skiprows=layout.body[0].line - 1,
            header=None,
            comment="#" if comments else None,
            decimal="," if mark == "comma" else ".",
            keep_default_na=False,
            **options,
        )
        return [column.values for _, column in frame.items()]

    # It is much slower when told which columns are text, so it is first left to find them.
    words = all(is_text(c) and c.lower() not in ("true", "false") for n in texts for c in sample[n])
    cells = read(na_values=_MISSING) if words else []
    numeric = [n for n in places if n not in texts]
    if len(cells) != len(sample) or any(
        not isinstance(cells[n].dtype, pd.StringDtype) or cells[n].isna().any() for n in texts
    ):
        cells = read(na_values=dict.fromkeys(numeric, _MISSING), dtype=dict.fromkeys(texts, "str"))
    if (
        not numeric
        or len(cells) != len(sample)
        or any(cells[n].dtype.kind not in "if" for n in numeric)
        or any(np.isnan(cells[n]).any() for n in whole - {numeric[-1]})
        or any(n in numeric or "".join(cells[n].tolist()).strip() for n in places[layout.width :])
    ):
        return None
    last = cells[layout.width - 1]
    if (last == "" if layout.width - 1 in texts else np.isnan(last)).any():
        # pandas fills short rows, so the cells are counted.
        body, others = data[start:], "".join(chain(comments, *(cells[n].tolist() for n in texts)))
        found = len(cells[0]) + body.count(separator.encode()) - others.count(separator)
        if separator == " ":
            found = 0 if b'"' in body else len(body.split()) - len(" ".join(comments).split())
        if found != len(cells[0]) * len(cells):
            return None
    coded = {n for n in whole if _may_be_codes(cells[n])}
    if coded and (_LEADING_ZERO_FIRST if coded == {0} else _LEADING_ZERO).search(data, start):
        return None
    for place in texts:
        if not any(map(is_text, sample[place])):
            cells[place] = typed(cells[place].tolist(), mark)
    return cells[: layout.width]


def _comments(data: Text, start: int, layout: Layout, report: ReadReport) -> list[str]:
    """The lines of comment. Raises `ValueError` if a `#` means something else in another line."""
    lines, in_cells = [], False
    while (place := data.find(b"#", start)) >= 0:
        line = _line_at(data, start := data.rfind(b"\n", 0, place) + 1)
        in_cells |= place > start
        lines += [line.decode().rstrip("\r\n")] * line.lstrip().startswith(b"#")
        start += len(line)
    usual = next((row for row in layout.body[::-1] if not row.cells[0].startswith("#")), None)
    kinds = {is_comment(row, usual) for row in split_lines(lines, report.options.separator)}
    if True in kinds and (in_cells or False in kinds):
        raise ValueError("pandas would cut off cells")
    return lines if True in kinds else []


def _may_be_codes(numbers: Any) -> bool:
    """Whether these integers could be labels that were written with leading zeros."""
    return bool(numbers.max() > 9 and numbers.min() >= 0 and (numbers[1:] < numbers[:-1]).any())
