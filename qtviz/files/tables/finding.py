"""Finds the table among a file's rows: below any titles, with or without a header."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import compress
from statistics import median_low

from qtviz.files.tables import names
from qtviz.files.tables.cells import Cells
from qtviz.files.tables.frame import TOP, Frame, Row, counts_up, filled_cells, spread
from qtviz.files.tables.header import beside_index, comment_header, take_header
from qtviz.files.tables.names import named
from qtviz.files.tables.numbers import is_missing, is_number, is_text
from qtviz.files.tables.table import MAX_LISTED_CELLS, Reading, Unclear, Unreadable, check_size
from qtviz.runs.words import counted

_RULE = "-+=:| "
_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


def find_frame(cells: Cells, reading: Reading) -> Frame:
    """The header and the rows of data. The reading tells of every other row that has any text."""
    skip = reading.options.skip_rows
    start = bisect_right(cells.lines, skip or 0)
    rows, lines, gaps = _without_blanks(Cells(cells.rows[start:], cells.lines[start:]))
    if rows and not any(row[0].strip() for row in rows):
        margin = min(next(n for n, cell in enumerate(row) if cell.strip()) for row in rows)
        rows = [row[margin:] for row in rows]
    comments = _comments(rows)
    remarks = [(lines[place], rows[place]) for place in comments]
    rows, lines = _without(Cells(rows, lines), comments)
    sample = [row for row in spread(rows) if any(map(is_number, row))]
    if not sample:
        raise Unreadable("It holds no rows of numbers, so it is not a Q-table.")
    length = Counter(map(len, reversed(sample))).most_common(1)[0][0]
    sample = [row for row in sample if len(row) == length]
    labels = median_low(sum(map(is_text, row)) for row in sample)

    first = 0 if skip is not None else _first_row(rows, sample, labels)
    last = _last_row(rows, first, length, labels)
    for where, start, stop in (("above", 0, first), ("below", last, len(rows))):
        if start < stop:
            text = " ".join(filter(None, rows[start]))[:40]
            reading.say(f"Skipped {counted(stop - start, 'row')} {where} the table: {text!r}.")
    reading.settle(skip_rows=skip or (lines[first - 1] if first else 0))
    frame = Frame(None, rows[first:last], lines[first:last])

    take_header(frame, length, labels, reading)
    reading.settle(header="yes" if frame.header else "no")
    if not frame.rows:
        raise Unreadable("It has a header and no rows.")
    _square(frame, length)
    if within := sum(frame.lines[0] <= line < frame.lines[-1] for line in gaps):
        reading.say(f"Skipped {counted(within, 'row')} of empty cells within the table.")
    above = [row for line, row in remarks if line < frame.lines[0]]
    for row in reversed(above[-TOP:]):
        frame.header = frame.header or comment_header(row, len(frame.rows[0]), reading)
    if not frame.header:
        reading.say("There is no header.")
    return frame


def _is_rule(row: Row) -> bool:
    """A line drawn under a header."""
    return "--" in "".join(row[:2]) and not "".join(row).strip(_RULE)


def _without(cells: Cells, places: list[int]) -> Cells:
    if not places:
        return cells
    kept = [True] * len(cells.rows)
    for place in places:
        kept[place] = False
    return Cells(list(compress(cells.rows, kept)), list(compress(cells.lines, kept)))


def _without_blanks(cells: Cells) -> tuple[list[Row], list[int], list[int]]:
    """The rows with content, their lines, and the lines that have only empty cells."""
    blanks = [
        place
        for place, row in enumerate(cells.rows)
        if not (row and row[0].strip().strip(_RULE)) and (not filled_cells(row) or _is_rule(row))
    ]
    gaps = [cells.lines[n] for n in blanks if len(cells.rows[n]) > 1 and not any(cells.rows[n])]
    return *_without(cells, blanks), gaps


def _comments(rows: list[Row]) -> list[int]:
    """A `#` starts a comment, unless it starts the label of a row like the others, as in a maze."""
    marked = {n: row for n, row in enumerate(rows) if "#" in row[0] and row[0].lstrip()[0] == "#"}
    if not marked:
        return []
    others = spread([row for place, row in enumerate(rows) if place not in marked])
    unlabelled = bool(others) and not is_text(others[-1][0])
    return [
        place
        for place, row in marked.items()
        if not _SHEET_ERROR.fullmatch(row[0].strip())
        and (
            unlabelled
            or (others and len(row) != len(others[-1]))
            or any(map(is_text, row[1:]))
            or not any(map(is_number, row[1:]))
            or (row[0].startswith("# ") and named(names.STATE, row[0][2:]))
        )
    ]


def _first_row(rows: list[Row], sample: list[Row], labels: int) -> int:
    """Where the header is or, without one, the data. No row that may be data is passed over."""
    length = len(sample[0])
    right = max(n for row in sample[-TOP:] for n, cell in enumerate(row) if is_number(cell))

    def fit(place: int) -> tuple[int, int, bool, int]:
        row = rows[place]
        distinct = len({cell for cell in row if not is_missing(cell)})
        return (
            -abs(len(row) - length),
            distinct,
            any(named(names.STATE, cell) for cell in row),
            place,
        )

    headers, others = [], []
    for place, row in enumerate(rows[:TOP]):
        filled = filled_cells(row)
        spans = (
            len(row) >= length - 1
            and len(filled) > 1
            and filled_cells(row[right - (len(row) < length) :])
        )
        # `state, values` above a column of lists names no action.
        lists = len(row) == 2 < length and named(names.STATE, row[0])
        wordy = sum(map(is_text, filled)) > 1 and not any(map(is_number, filled))
        if spans and wordy and not lists and not _is_sentence(row):
            headers.append(place)
        elif _is_title(row, length, labels):
            continue
        elif (
            spans and not headers and counts_up(filled[-2:]) and all(map(_is_setting, rows[:place]))
        ):
            return place
        else:
            others.append(place)
            if spans:
                break
    data = others[0] if others else 0
    if headers and all(_is_setting(rows[place]) for place in others if place < headers[0]):
        return max(headers, key=fit)
    return data


def _is_sentence(row: Row) -> bool:
    """A title that spaces have cut into cells."""
    return sum(named(names.PROSE, cell) and " " not in cell for cell in row[:TOP]) > 1


def _is_setting(row: Row) -> bool:
    """Such as `alpha,0.1`, which only a header below it tells from a row with cells missing."""
    filled = filled_cells(row)
    return is_text(filled[0]) and sum(map(is_number, filled)) <= 1


def _is_title(row: Row, length: int, labels: int) -> bool:
    """`labels` is how many cells of text a row of data has."""
    filled = filled_cells(row)
    words = sum(map(is_text, filled))
    if _is_sentence(row):
        return True
    if len(row) == length:
        alone = len(filled) == 1 or (len(filled) < length - 1 and not labels)
        return alone and _is_setting(row) and not is_number(row[-1])
    return words > labels or words == len(filled) or filled[0].rstrip().endswith((":", "="))


def _last_row(rows: list[Row], first: int, length: int, labels: int) -> int:
    """The end of the data, before any notes and totals."""
    last = len(rows)
    while last > first + 1:
        row = rows[last - 1]
        start = filled_cells(row)[0]
        spoken = not labels or len(row) != length or named(names.PROSE, start)
        if not (named(names.TOTAL, start) or (spoken and _is_title(row, length, labels))):
            break
        last -= 1
    return last


def _square(frame: Frame, length: int) -> None:
    """Give every row the same cells, less the empty columns at either side."""
    header = frame.header
    check_size((len(frame.rows), max(length, len(header or ()))), MAX_LISTED_CELLS)
    used = [n for n in range(length) if any(len(r) > n and r[n].strip() for r in frame.rows)]
    start, stop = used[0], used[-1] + 1
    if header:
        if len(header) < stop:
            header = beside_index(header, stop)
        given = [n for n, name in enumerate(header) if name.strip()]
        if len(header) < stop or (given[-1] >= stop and max(map(len, frame.rows)) <= given[-1]):
            raise Unclear(
                f"The header has {counted(given[-1] + 1, 'cell')} and the rows have {stop}. Check "
                "the separator, or pass over the header with the skip_rows option."
            )
        start, stop = min(start, given[0]), max(stop, given[-1] + 1)
        frame.header = [name.strip() for name in header[start:stop]]
    if set(map(len, frame.rows)) == {stop} and not start:
        return
    for line, row in zip(frame.lines, frame.rows, strict=True):
        if len(row) < stop or (len(row) > stop and not all(map(is_missing, row[stop:]))):
            raise Unreadable(
                f"Line {line} has {counted(len(row), 'cell')} where the others have {stop}. Write "
                "a missing value as an empty cell or NaN."
            )
    frame.rows = [row[start:stop] for row in frame.rows]
