"""Text and rows of cells as data frames.

A column of decimals becomes floats, and one of plain whole numbers becomes integers. Any other
stays text, so that labels such as `007` and `None` keep their spelling.
"""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qtviz.files.tables.cells import (
    MISSING,
    Row,
    as_text,
    decimal_mark,
    is_text,
    parse_numbers,
)
from qtviz.files.tables.errors import MAX_LISTED_CELLS, TableError, check_size
from qtviz.files.tables.frames import tables_in_frame
from qtviz.files.tables.labels import LabelledTable
from qtviz.files.tables.layout import TOP, Layout, find_layout
from qtviz.files.tables.report import ReadReport
from qtviz.files.tables.splitting import SEPARATORS, find_separator, split_lines

_LONG_LINES_BYTES = 10_000
_TOTAL = re.compile(rb"total|sum|mean|average", re.IGNORECASE)
_INTEGER = re.compile(r" *(?:0|-?[1-9][0-9]{0,17}) *")
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+(?:e[-+][0-9]+)?")
_LEADING_ZERO = re.compile(rb"0(?<![-+.\w]0)[0-9]")
_MISSING = sorted({*MISSING, *map(str.upper, MISSING), "NaN", "None"})

# A column of mixed types is no news to the user: it is read again, or refused by its line.
warnings.filterwarnings("ignore", category=pd.errors.DtypeWarning, module=__name__)


def tables_in_text(text: str, report: ReadReport) -> list[LabelledTable]:
    """pandas parses a file whose rows are all alike. Any other is cut into cells line by line,
    and so is one that is refused, since pandas does not tell a row's line."""
    data, skip = text.encode(), report.options.skip_rows or 0
    sample = _sample(data, skip)
    lines = [line.decode().removesuffix("\n") for line in sample.values()]
    if (separator := report.options.separator) == "auto":
        separator = find_separator(lines[skip:])
    report.set_options(separator=separator)
    report.note(f"Cells are separated by {separator}s.")
    if len(text) >= MAX_LISTED_CELLS:
        marks = text.count(SEPARATORS[separator]) - (separator == "space") * text.count("  ")
        check_size([marks + text.count("\n")], MAX_LISTED_CELLS)
    with suppress(TableError, ValueError, OverflowError):
        layout = find_layout(list(split_lines(lines, separator)), trial := report.trial())
        end = _end_of_body(sample, len(data), layout)
        if end and (frame := _read_csv(data[:end], layout, trial)) is not None:
            tables = tables_in_frame(frame, layout.header, trial)
            report.merge(trial)
            report.options = trial.options
            return tables
    return tables_in_rows(list(split_lines(_lines(text, report), separator)), report)


def tables_in_rows(rows: list[Row], report: ReadReport) -> list[LabelledTable]:
    header, body, width = find_layout(rows, report)
    columns = [[row.raw[place] for row in body] for place in range(width)]
    mark, typed = _decimal_mark(columns, report), {}
    for place, cells in enumerate(columns):
        report.progress(0.5 + 0.5 * place / width)
        typed[place] = _typed(cells, mark)
    return tables_in_frame(pd.DataFrame(typed, [row.line for row in body]), header, report)


def _sample(data: bytes, skip: int) -> dict[int, bytes]:
    """The first lines, a few from all over the file, and the last ones, by where they start."""
    stream, sample = io.BytesIO(data), {}

    def read_lines(start: int, count: int) -> None:
        stream.seek(start)
        for _ in range(count):
            place = stream.tell()
            sample[place] = stream.readline()

    read_lines(0, skip + 3)
    long_lines = stream.tell() > _LONG_LINES_BYTES
    if not long_lines:
        read_lines(stream.tell(), 3 if len(data) > 4096 else TOP)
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
    end = starts[last - 1] + len(lines[last - 1])
    regular = (
        sum(map(len, lines[:first])) == starts[first]
        and sum(map(len, lines[last:])) == size - end
        and len(layout.body) == sum(1 for line in lines[first:last] if line.strip(b" \n"))
        and not any(line.count(b'"') % 2 for line in lines)
        # Only all the rows can show whether a total adds up.
        and not any(_TOTAL.search(line[:30]) for line in lines[last - 1 :])
    )
    return end if regular else 0


def _lines(text: str, report: ReadReport) -> Iterator[str]:
    lines = text.split("\n")
    for start in range(0, len(lines), 2000):
        report.progress(0.5 * start / len(lines))
        yield from lines[start : start + 2000]


def _decimal_mark(columns: Sequence[Sequence[Any]], report: ReadReport) -> str:
    mark = decimal_mark(columns) if report.options.decimal == "auto" else report.options.decimal
    report.set_options(decimal=mark)
    if mark == "comma":
        report.note("The decimal mark is a comma.")
    return mark


def _typed(cells: Sequence[Any], mark: str) -> NDArray[Any]:
    if set(map(type, cells)) == {float}:
        values = np.array(cells)
        whole = np.abs(values).max() < 2**53 and (values == values.round()).all()
        return values.astype(np.int64) if whole else values
    texts = as_text(cells)
    if all(map(_INTEGER.fullmatch, texts)):
        return np.array(list(map(int, texts)), np.int64)
    if _has_decimals(texts):
        with suppress(TableError):
            return parse_numbers(cells, mark)
    return np.array(texts, object)


def _has_decimals(cells: Sequence[str]) -> bool:
    """`1e5` and `00e1` may be hashes, so a number counts only by its mark or its sign."""
    return bool(re.search("[.,]|[0-9][eE][-+]|inf", " ".join(cells)))


def _read_csv(data: bytes, layout: Layout, report: ReadReport) -> pd.DataFrame | None:
    """The rows from the layout's first on, or None if they turn out to be unlike its sample."""
    columns = list(zip(*(row.cells for row in layout.body), strict=True))
    mark, first = _decimal_mark(columns, report), layout.body[0].line
    numeric = [n for n in range(layout.width) if _is_numeric(columns[n])]
    texts = sorted(set(range(len(columns))) - set(numeric))
    stream, separator = io.BytesIO(data), report.options.separator
    start = sum(len(stream.readline()) for _ in range(first - 1))
    if not numeric or data.find(b"#", start) >= 0:
        return None
    # Given a path, pandas parses a large file on several threads.
    on_disk = len(data) > 1 << 22 and report.path.stat().st_size == len(data) and data.isascii()
    # Told to look for missing values and to keep text as text, it is much slower.
    words = all(any(map(is_text, columns[n])) for n in texts)
    plain = words and all(len(row.numbers) >= len(numeric) for row in layout.body)
    careful_options: Any = {
        "na_values": dict.fromkeys(numeric, _MISSING),
        "keep_default_na": False,
        "dtype": dict.fromkeys(texts, "str"),
    }
    for careful in (False, True) if plain else (True,):
        frame: pd.DataFrame = pd.read_csv(
            report.path.absolute() if on_disk else io.BytesIO(data),
            compression=None,
            sep=SEPARATORS[separator],
            skipinitialspace=separator == "space",
            skiprows=first - 1,
            header=None,
            decimal="," if mark == "comma" else ".",
            **(careful_options if careful else {"na_filter": False}),
        )
        types = frame.dtypes.tolist()
        if len(types) != len(columns):
            return None
        if all(types[n].kind in "if" for n in numeric) and all(types[n] == "str" for n in texts):
            break
    else:
        return None
    if careful:  # pandas fills short rows, and reads `None` among labels as NaN.
        gaps = np.flatnonzero(frame[numeric[-1]].isna())
        lines = re.findall(r" *[^ \n].*", data[start:].decode()) if len(gaps) else []
        lengths = map(len, split_lines([lines[n] for n in gaps], separator))
        if list(lengths) != [len(columns)] * len(gaps):
            return None
        if any(frame[n].hasnans for n in numeric[:-1] if not _has_decimals(columns[n])):
            return None
        if any(frame[n].str.strip().any() for n in range(layout.width, len(columns))):
            return None
        for place in texts:
            if not any(map(is_text, columns[place])):
                frame[place] = _typed(frame[place].fillna("").tolist(), mark)
    codes = (_may_be_codes(frame[n].to_numpy()) for n in numeric[:32] if types[n].kind == "i")
    if any(codes) and _LEADING_ZERO.search(data, start):
        return None
    return frame.iloc[:, : layout.width] if layout.width < len(columns) else frame


def _is_numeric(cells: Sequence[str]) -> bool:
    if all(map(_DECIMAL.fullmatch, cells)) or all(map(_INTEGER.fullmatch, cells)):
        return True
    return _has_decimals(cells) and not any(map(is_text, cells))


def _may_be_codes(numbers: NDArray[Any]) -> bool:
    """Whether these integers could be labels that were written with leading zeros."""
    return bool(numbers.min() >= 0 and numbers.max() > 9 and (np.diff(numbers) < 0).any())
