"""Finds the table among a file's rows: below any titles, with or without a header."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_low
from typing import Self

from qtviz.files.tables.cells import SEPARATORS, Cells
from qtviz.files.tables.names import PROSE, STATE, TOTAL, named
from qtviz.files.tables.numbers import is_missing, is_number, is_text, is_whole, rough_value
from qtviz.files.tables.table import MAX_LISTED_CELLS, Reading, Unclear, Unreadable, check_size
from qtviz.runs.words import counted

_TOP = 50
"""How far down a header may be, and how many rows show what the others are like."""

_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")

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

    def only(self, places: list[int]) -> Self:
        """These columns, in this order."""
        if places == list(range(len(self.rows[0]))):
            return self
        rows = [[row[place] for place in places] for row in self.rows]
        return replace(self, header=self.header and list(map(self.name, places)), rows=rows)


def find_frame(cells: Cells, reading: Reading) -> Frame:
    """The header and the rows of data. The reading tells of every other row that has any text."""
    skip = reading.options.skip_rows
    kept = [
        (line, row)
        for line, row in zip(cells.lines, cells.rows, strict=True)
        if line > (skip or 0) and any(map(str.strip, row)) and not _is_rule(row)
    ]
    if kept and not any(row[0].strip() for _, row in kept):
        margin = min(next(n for n, cell in enumerate(row) if cell.strip()) for _, row in kept)
        kept = [(line, row[margin:]) for line, row in kept]
    kept, comments = _without_comments(kept)
    rows, lines = [row for _, row in kept], [line for line, _ in kept]
    sample = [row for row in _spread(rows) if any(map(is_number, row))]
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

    if _has_header(frame, length, labels, reading):
        frame.header, header_line = frame.rows.pop(0), frame.lines.pop(0)
        reading.say(f"Line {header_line} is the header.")
        if frame.rows and not _filled(frame.rows[0][1:]) and _is_corner(frame.rows):
            # pandas puts the name of the index on a line of its own.
            frame.header = _beside_index(frame.header, length)
            frame.header[0] = frame.rows.pop(0)[0]
            frame.lines.pop(0)
        elif frame.rows and _is_units(frame.rows[0]):
            frame.rows.pop(0)
            reading.say(f"Skipped line {frame.lines.pop(0)}, which goes on with the header.")
    reading.settle(header="yes" if frame.header else "no")
    if not frame.rows:
        raise Unreadable("It has a header and no rows.")
    _square(frame, length)
    within = range(frame.lines[0], frame.lines[-1])
    gaps = sum(
        len(row) > 1 and line in within for row, line in zip(*cells, strict=True) if not any(row)
    )
    if gaps:
        reading.say(f"Skipped {counted(gaps, 'row')} of empty cells within the table.")
    above = [row for line, row in comments if line < frame.lines[0]]
    for row in reversed(above[-_TOP:]):
        frame.header = frame.header or _comment_header(row, len(frame.rows[0]), reading)
    if not frame.header:
        reading.say("There is no header.")
    return frame


def _spread(rows: list[Row]) -> list[Row]:
    return rows[:: 1 + len(rows) // _TOP]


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
        if not _SHEET_ERROR.fullmatch(row[0].strip())
        and (
            unlabelled
            or (others and len(row) != len(others[-1]))
            or any(map(is_text, row[1:]))
            or not any(map(is_number, row[1:]))
            or (row[0].startswith("# ") and named(STATE, row[0][2:]))
        )
    }
    return [item for item in rows if item[0] not in comments], list(comments.items())


def _first_row(rows: list[Row], sample: list[Row], labels: int) -> int:
    """Where the header is or, without one, the data. No row that may be data is passed over."""
    length = len(sample[0])
    right = max(n for row in sample[-_TOP:] for n, cell in enumerate(row) if is_number(cell))

    def fit(place: int) -> tuple[int, int, bool, int]:
        row = rows[place]
        distinct = len({cell for cell in row if not is_missing(cell)})
        return -abs(len(row) - length), distinct, any(named(STATE, cell) for cell in row), place

    headers, others = [], []
    for place, row in enumerate(rows[:_TOP]):
        filled = _filled(row)
        spans = (
            len(row) >= length - 1
            and len(filled) > 1
            and _filled(row[right - (len(row) < length) :])
        )
        # `state, values` above a column of lists names no action.
        lists = len(row) == 2 < length and named(STATE, row[0])
        wordy = sum(map(is_text, filled)) > 1 and not any(map(is_number, filled))
        if spans and wordy and not lists and not _is_sentence(row):
            headers.append(place)
        elif _is_title(row, length, labels):
            continue
        elif spans and not headers and _counts(filled[-2:]) and all(map(_is_setting, rows[:place])):
            return place
        else:
            others.append(place)
            if spans:
                break
    data = others[0] if others else 0
    if headers and all(_is_setting(rows[place]) for place in others if place < headers[0]):
        return max(headers, key=fit)
    return data


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell.strip()]


def _is_sentence(row: Row) -> bool:
    """A title that spaces have cut into cells."""
    return sum(named(PROSE, cell) and " " not in cell for cell in row[:_TOP]) > 1


def _is_setting(row: Row) -> bool:
    """Such as `alpha,0.1`, which only a header below it tells from a row with cells missing."""
    filled = _filled(row)
    return is_text(filled[0]) and sum(map(is_number, filled)) <= 1


def _is_title(row: Row, length: int, labels: int) -> bool:
    """`labels` is how many cells of text a row of data has."""
    filled = _filled(row)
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
        start = _filled(row)[0]
        spoken = not labels or len(row) != length or named(PROSE, start)
        if not (named(TOTAL, start) or (spoken and _is_title(row, length, labels))):
            break
        last -= 1
    return last


def _is_units(row: Row) -> bool:
    """A second line of the header has words or dashes where the numbers go, and no label."""
    filled = [cell.strip() for cell in row[1:] if cell.strip()]
    if any(map(is_number, row)) or not filled:
        return False
    return all(map(is_text, filled)) or row[0].strip() in ("", "-")


def _counts(cells: Row) -> bool:
    """Whether these are whole numbers that go up by one."""
    return all(map(is_whole, cells)) and all(
        rough_value(b) - rough_value(a) == 1 for a, b in pairwise(cells)
    )


def _has_header(frame: Frame, length: int, labels: int, reading: Reading) -> bool:
    if reading.options.header != "auto":
        return reading.options.header == "yes"
    top = frame.rows[0]
    body = [row for row in _spread(frame.rows[1:]) if len(row) == length]
    words, numbers = sum(map(is_text, top)), list(filter(is_number, top))
    if not numbers:
        return (
            words > max(labels, 1)
            or any(map(is_text, top[max(labels, 1) :]))
            or _is_corner(frame.rows)
        )
    if not body or len(top) not in (length, length - 1):
        return False
    values = list(map(rough_value, numbers))
    if _is_corner(frame.rows) or (words > max(labels, 1) and values == list(range(len(values)))):
        return True
    if not all(a < b for a, b in pairwise(values)):
        return False
    if len(top[0]) < 2 and not top[0].strip() and len(top) == length:
        labelled = all(is_text(row[0]) for row in body) or _is_numbered(frame.rows[1:])
        if labelled or (not top[1].strip() and values[0] == 0):
            return True
    return len(numbers) > 1 and _numbers_actions(frame, body, numbers)


def _is_corner(rows: list[Row]) -> bool:
    """Whether the first cell says `state`, and is not one of `state 0`, `state 1` and so on."""
    return named(STATE, rows[0][0]) and not (len(rows) > 1 and named(STATE, rows[1][0]))


def _numbers_actions(frame: Frame, body: list[Row], numbers: Row) -> bool:
    """Whether the ascending numbers of the first row are names, as in a pandas header."""
    top, length = frame.rows[0], len(body[0])
    start = top.index(numbers[0]) + length - len(top)
    below = [cell for row in body for cell in row[start:] if is_number(cell)]
    wholes = sum(map(is_whole, below))
    from_zero = list(map(rough_value, numbers)) == list(range(len(numbers)))
    several = len(numbers) > 2
    if not all(map(is_whole, numbers)):
        doubtful = from_zero and several
    elif not wholes:
        return several or _counts(numbers)
    elif from_zero and (
        len(top) < length
        or (several and wholes < len(below))
        or (is_text(top[0]) and not any(is_text(row[0]) for row in body))
    ):
        return True
    else:
        doubtful = from_zero or (several and _counts(["0", *numbers]))
    if doubtful:
        raise Unclear(
            f"Line {frame.lines[0]} ({', '.join(numbers[:4])}) may number the actions or hold "
            "values. Set the header option to yes or no."
        )
    return False


def _is_numbered(rows: list[Row]) -> bool:
    """Whether the first column is an index: different whole numbers, or a count however written."""
    cells = [row[0] for row in rows[:_TOP]]
    if all(map(is_whole, cells)):
        return len(set(cells)) == len(cells)
    return len(cells) > 2 and list(map(rough_value, cells)) == list(range(len(cells)))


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
