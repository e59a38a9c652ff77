"""Finds the table among a file's rows: below any titles, with or without a header."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from qtviz.files.tables.cells import SEPARATORS, Cells
from qtviz.files.tables.names import ACTION, PROSE, STATE, TOTAL, named
from qtviz.files.tables.numbers import is_missing, is_number, is_text, is_whole, rough_value
from qtviz.files.tables.table import (
    MAX_LISTED_CELLS,
    Reading,
    Unclear,
    Unreadable,
    check_size,
    counted,
)

_TOP = 50
"""How far down a header may be, and how many rows show what the others are like."""

Row = list[str]


@dataclass
class Frame:
    """Rows of equal length."""

    header: Row | None
    rows: list[Row]
    lines: list[int]

    def column(self, place: int) -> list[str]:
        return [row[place] for row in self.rows]

    def name(self, place: int) -> str:
        return self.header[place] if self.header else ""


def find_frame(cells: Cells, reading: Reading) -> Frame:
    """The header and the rows of data. The reading tells of every other row that has any text."""
    skip = reading.options.skip_rows
    kept = [
        (line, row)
        for line, row in zip(cells.lines, cells.rows, strict=True)
        if line > (skip or 0) and any(map(str.strip, row)) and not _is_rule(row)
    ]
    kept, comments = _without_comments(kept)
    rows, lines = [row for _, row in kept], [line for line, _ in kept]
    sample = [row for row in _spread(rows) if any(map(is_number, row))]
    if not sample:
        raise Unreadable("It holds no rows of numbers, so it is not a Q-table.")
    length = Counter(map(len, reversed(sample))).most_common(1)[0][0]
    sample = [row for row in sample if len(row) == length]
    labelled = sum(is_text(row[0]) for row in sample) * 2 > len(sample)

    first = 0 if skip is not None else _first_row(rows, sample, labelled)
    last = _last_row(rows, first, length, labelled)
    for where, start, stop in (("above", 0, first), ("below", last, len(rows))):
        if start < stop:
            text = " ".join(filter(None, rows[start]))[:40]
            reading.say(f"Skipped {counted(stop - start, 'row')} {where} the table: {text!r}.")
    reading.settle(skip_rows=skip or (lines[first - 1] if first else 0))
    frame = Frame(None, rows[first:last], lines[first:last])

    if _has_header(frame, length, reading):
        frame.header, header_line = frame.rows.pop(0), frame.lines.pop(0)
        reading.say(f"Line {header_line} is the header.")
        if frame.rows and named(STATE, "".join(frame.rows[0])):
            # pandas puts the name of the index on a line of its own.
            frame.header = _beside_index(frame.header, length)
            frame.header[0] = frame.rows.pop(0)[0]
            frame.lines.pop(0)
    reading.settle(header="yes" if frame.header else "no")
    if not frame.rows:
        raise Unreadable("It has a header and no rows.")
    _square(frame, length)
    above = [row for line, row in comments if line < frame.lines[0]]
    if not frame.header and above:
        frame.header = _comment_header(above[-1], len(frame.rows[0]), reading)
    if not frame.header:
        reading.say("There is no header.")
    return frame


def _spread(rows: list[Row]) -> list[Row]:
    return rows[:: 1 + len(rows) // (4 * _TOP)]


def _is_rule(row: Row) -> bool:
    """A line drawn under a header."""
    return "--" in "".join(row[:2]) and not "".join(row).strip("-+=:| ")


def _without_comments(
    rows: list[tuple[int, Row]],
) -> tuple[list[tuple[int, Row]], list[tuple[int, Row]]]:
    """A `#` starts a comment, unless it starts the label of a row like the others, as in a maze."""
    marked = {line: row for line, row in rows if row[0].lstrip().startswith("#")}
    if not marked:
        return rows, []
    others = _spread([row for line, row in rows if line not in marked])[-_TOP:]
    unlabelled = bool(others) and not is_text(others[-1][0])
    comments = {
        line: row
        for line, row in marked.items()
        if row[0].strip().upper() != "#N/A"
        and (
            unlabelled
            or (others and len(row) != len(others[-1]))
            or any(map(is_text, row[1:]))
            or not any(map(is_number, row[1:]))
            or (row[0].startswith("# ") and named(STATE, row[0][2:]))
        )
    }
    return [item for item in rows if item[0] not in comments], list(comments.items())


def _first_row(rows: list[Row], sample: list[Row], labelled: bool) -> int:
    """Where the header is or, without one, the data. No row that may be data is passed over."""
    length = len(sample[0])
    columns = [n for n in range(length) if any(is_number(row[n]) for row in sample[-_TOP:])]
    data, header = None, None
    for place, row in enumerate(rows[:_TOP]):
        filled = [cell for cell in row if cell.strip()]
        reaches = any(cell.strip() for cell in row[max(columns[-1] - (len(row) < length), 0) :])
        numbers = sum(map(is_number, filled))
        if reaches and len(filled) > 1 and (not numbers or _counts(row[-2:])) and header is None:
            header = place
        elif reaches and len(row) >= length - 1 and not numbers and len(filled) > 1:
            # Of two lines of words, the one that fits the columns better is the header.
            header = (
                place if abs(len(row) - length) <= abs(len(rows[header or 0]) - length) else header
            )
        if data is None and not _is_title(row, length, labelled):
            data = place
        if numbers and len(row) >= length and reaches and not _is_title(row, length, labelled):
            break
    if header is not None and len(rows[header]) >= length - 1:
        after = rows[header]
        if not any(map(is_number, after)) or all(map(_is_setting, rows[:header])):
            return header
    return data or 0


def _is_setting(row: Row) -> bool:
    """Such as `alpha,0.1`, which only a header below it tells from a row with cells missing."""
    filled = [cell for cell in row if cell.strip()]
    return is_text(filled[0]) and sum(map(is_number, filled)) <= 1


def _is_title(row: Row, length: int, labelled: bool) -> bool:
    filled = [cell for cell in row if cell.strip()]
    words = sum(map(is_text, filled))
    if len(row) == length:
        alone = len(filled) == 1 or (len(filled) < length - 1 and not labelled)
        return alone and is_text(filled[0]) and not any(map(is_number, row[-1:]))
    if len(row) == length - 1 and words == len(filled) > 1:
        return False
    return words > labelled or words == len(filled) or filled[0].rstrip().endswith((":", "="))


def _last_row(rows: list[Row], first: int, length: int, labelled: bool) -> int:
    """The end of the data, before any notes and totals."""
    last = len(rows)
    while last > first + 1:
        row = rows[last - 1]
        spoken = not labelled or len(row) != length or bool(named(PROSE, row[0]))
        if not (named(TOTAL, row[0]) or (spoken and _is_title(row, length, labelled))):
            break
        last -= 1
    return last


def _counts(cells: Row) -> bool:
    """Whether these are whole numbers that go up by one."""
    return all(map(is_whole, cells)) and all(
        rough_value(b) - rough_value(a) == 1 for a, b in pairwise(cells)
    )


def _has_header(frame: Frame, length: int, reading: Reading) -> bool:
    if reading.options.header != "auto":
        return reading.options.header == "yes"
    top, body = frame.rows[0], _spread(frame.rows[1:])
    body = [row for row in body if len(row) == length]
    if not any(map(is_number, top)):
        return sum(map(is_text, top)) > 1 or any(map(is_text, top[1:]))
    if not body or len(top) not in (length, length - 1):
        return False
    corner = top[0].strip()
    if named(STATE, corner) or any(named(ACTION, cell) for cell in top):
        return True
    firsts = [row[0] for row in body]
    if not corner and len(top) == length and (all(map(is_text, firsts)) or _counts(firsts[:2])):
        return True
    names = [cell for cell in top if cell.strip()]
    while names and is_text(names[0]):
        names.pop(0)
    if len(names) < 2 or any(map(is_text, names)):
        return False
    width = len(top) - next(n for n, cell in enumerate(reversed(top)) if cell.strip())
    start = width - len(names) + length - len(top)
    below = [cell for row in body for cell in row[start:] if is_number(cell)]
    wholes = sum(map(is_whole, below))
    values = list(map(rough_value, names))
    from_zero = values == list(range(len(names)))
    if all(map(is_whole, names)):
        if not wholes and all(a < b for a, b in pairwise(values)):
            return from_zero or _counts(names) or len(names) > 2
        if from_zero and (len(top) < length or (len(names) > 2 and wholes < len(below))):
            return True
        if from_zero and is_text(corner) and not any(map(is_text, firsts)):
            return True
        doubtful = from_zero or (values[0] == 1 and len(names) > 2 and _counts(names))
    else:
        doubtful = from_zero and len(names) > 2
    if doubtful:
        raise Unclear(
            f"Line {frame.lines[0]} ({', '.join(names[:4])}) may number the actions or hold "
            "values. Set the header option to yes or no."
        )
    return False


def _beside_index(header: Row, length: int) -> Row:
    """R and printed frames leave out the header's cell above the labels."""
    return ["", *header] if len(header) == length - 1 else header


def _square(frame: Frame, length: int) -> None:
    """Give every row the same cells, less the empty columns at either side."""
    header = frame.header
    check_size((len(frame.rows), max(length, len(header or ()))), MAX_LISTED_CELLS)
    used = [n for n in range(length) if any(len(r) > n and r[n].strip() for r in frame.rows)]
    start, stop = used[0], used[-1] + 1
    if header:
        if len(header) < stop:
            header = _beside_index(header, stop)
        given = [n for n, name in enumerate(header) if name.strip()]
        if len(header) < stop or (given[-1] >= stop and max(map(len, frame.rows)) <= given[-1]):
            raise Unclear(
                f"The header has {counted(given[-1] + 1, 'cell')} and the rows have {stop}. Check "
                "the separator, or pass over the header with the skip_rows option."
            )
        start, stop = min(start, given[0]), max(stop, given[-1] + 1)
        frame.header = [name.strip() for name in header[start:stop]]
    for line, row in zip(frame.lines, frame.rows, strict=True):
        if len(row) < stop or (len(row) > stop and not all(map(is_missing, row[stop:]))):
            raise Unreadable(
                f"Line {line} has {counted(len(row), 'cell')} where the others have {stop}. Write "
                "a missing value as an empty cell or NaN."
            )
    if (start, stop) != (0, length) or any(len(row) != stop for row in frame.rows):
        frame.rows = [row[start:stop] for row in frame.rows]


def _comment_header(row: Row, width: int, reading: Reading) -> Row | None:
    """The names in the comment that `savetxt` writes above the data, if they fit the columns."""
    text = SEPARATORS.get(reading.options.separator, "\t").join(row).strip().lstrip("#")
    for mark in SEPARATORS.values():
        names = [name.strip() for name in (text.split() if mark == " " else text.split(mark))]
        if len(names) == width + 1 and named(STATE, names[0]):
            names.pop(0)
        if len(names) != width or not all(names) or len(set(names)) < width:
            continue
        prose = any(named(PROSE, name) or re.search("[=:]", name) for name in names)
        numbers = list(filter(is_number, names))
        if not prose and (not numbers or (len(numbers) > 1 and _counts(numbers))):
            reading.say("The comment above the table names its columns.")
            return names
    return None
