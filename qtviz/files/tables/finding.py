"""Finds the table among a file's rows: below any titles, with or without a header."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.frame import Frame
from qtviz.files.tables.header import beside_index, comment_header, shares_labels, take_header
from qtviz.files.tables.numbers import count_text, counts_up, is_missing, is_number, is_text
from qtviz.files.tables.rows import TOP, Row, Rows, filled_cells
from qtviz.files.tables.table import MAX_LISTED_CELLS, Reading, Unclear, Unreadable, check_size
from qtviz.runs.words import counted

_RULE = "-+=:| "
_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


def find_frame(rows: Rows, reading: Reading) -> Frame:
    """The header and the rows of data. The reading tells of every other row that has any text."""
    skip = reading.options.skip_rows
    rows, gaps, comments = _content(rows.take(rows.lines > skip) if skip else rows)
    sample = [row for row in rows.spread() if any(map(is_number, reversed(row)))]
    if not sample:
        raise Unreadable("It holds no rows of numbers, so it is not a Q-table.")
    length = Counter(map(len, reversed(sample))).most_common(1)[0][0]
    sample = [row for row in sample if len(row) == length]
    labels = sorted(map(count_text, sample))[(len(sample) - 1) // 2]

    first = 0 if skip is not None else _first_row(rows, sample, labels)
    last = _last_row(rows, first, length, labels)
    for where, start, stop in (("above", 0, first), ("below", last, len(rows))):
        if start < stop:
            text = " ".join(filter(None, rows[start]))[:40]
            reading.say(f"Skipped {counted(stop - start, 'row')} {where} the table: {text!r}.")
    reading.settle(skip_rows=skip or (int(rows.lines[first - 1]) if first else 0))

    header, rows = take_header(rows.take(slice(first, last)), length, labels, reading)
    reading.settle(header="yes" if header else "no")
    if not rows:
        raise Unreadable("It has a header and no rows.")
    frame = _squared(header, rows, length)
    top, bottom = rows.lines[[0, -1]].tolist()
    if within := sum(top <= line < bottom for line in gaps):
        reading.say(f"Skipped {counted(within, 'row')} of empty cells within the table.")
    for row in reversed([row for line, row in comments if line < top][-TOP:]):
        frame = replace(frame, header=frame.header or comment_header(row, frame.width, reading))
    if not frame.header:
        reading.say(f"Line {top} is read as values. If it names actions, use the header option.")
    return frame


def _content(rows: Rows) -> tuple[Rows, list[int], list[tuple[int, Row]]]:
    """The rows that matter, less any margin; the lines of empty cells; and comments, by line."""
    odd = _odd_rows(rows)
    blanks = [n for n, row in odd.items() if not filled_cells(row) or _is_rule(row)]
    gaps = [int(rows.lines[n]) for n in blanks if len(odd[n]) > 1 and not any(odd[n])]
    filled = rows.without(blanks)
    if filled and not filled.is_filled(0):
        margin = min(next(n for n, cell in enumerate(row) if cell.strip()) for row in filled)
        rows = replace(filled, starts=filled.starts + margin, lengths=filled.lengths - margin)
        odd, blanks = _odd_rows(rows), []
    marked = [n for n, row in odd.items() if row[0].lstrip().startswith("#")]
    others = rows.without(blanks + marked).spread() if marked else []
    places = [n for n in marked if _is_comment(odd[n], others[-1] if others else None)]
    return rows.without(blanks + places), gaps, [(int(rows.lines[n]), odd[n]) for n in places]


def _odd_rows(rows: Rows) -> dict[int, Row]:
    """By place, those that start with nothing, a rule or a `#`."""
    cells = enumerate(rows.cells[rows.starts].tolist())
    return {n: rows[n] for n, c in cells if type(c) is str and c.lstrip().lstrip(_RULE)[:1] in "#"}


def _is_rule(row: Row) -> bool:
    """A line drawn under a header."""
    return "--" in "".join(row[:2]) and not "".join(row).strip(_RULE)


def _is_comment(row: Row, usual: Row | None) -> bool:
    """A `#` starts a comment, unless it starts the label of a row like the others, as in a maze."""
    return not _SHEET_ERROR.fullmatch(row[0].strip()) and (
        (usual is not None and (not is_text(usual[0]) or len(row) != len(usual)))
        or any(map(is_text, row[1:]))
        or not any(map(is_number, row[1:]))
        or (row[0].startswith("# ") and names.is_state(row[0][2:]))
    )


def _first_row(rows: Rows, sample: list[Row], labels: int) -> int:
    """Where the header is or, without one, the data. No row that may be data is passed over."""
    length = len(sample[0])
    right = next(n for n in reversed(range(length)) if any(is_number(row[n]) for row in sample))

    def fit(place: int) -> tuple[int, int, bool, int]:
        row = rows[place]
        distinct = len({cell for cell in row if not is_missing(cell)})
        return -abs(len(row) - length), distinct, any(map(names.is_state, row)), place

    headers: list[int] = []
    others = []
    for place, row in enumerate(islice(rows, TOP)):
        filled = filled_cells(row)
        reaches = filled_cells(row[right - (len(row) < length) :])
        spans = len(row) >= length - 1 and len(filled) > 1 and reaches
        # `state, values` above a column of lists names no action.
        lists = len(row) == 2 < length and names.is_state(row[0])
        wordy = count_text(filled) > 1 and not any(map(is_number, filled))
        wordy = wordy and not (lists or _is_sentence(row))
        counts = spans and not headers and counts_up(filled[-2:])
        if spans and wordy and not shares_labels(rows.after(place), labels):
            headers.append(place)
        elif _is_title(row, length, labels):
            continue
        elif counts and all(map(_is_setting, islice(rows, place))):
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
    return sum(names.is_prose(cell) and " " not in cell for cell in row[:TOP]) > 1


def _is_setting(row: Row) -> bool:
    """Such as `alpha,0.1`, which only a header below it tells from a row with cells missing."""
    filled = filled_cells(row)
    return is_text(filled[0]) and sum(map(is_number, filled)) <= 1


def _is_title(row: Row, length: int, labels: int) -> bool:
    """`labels` is how many cells of text a row of data has."""
    filled = filled_cells(row)
    words = count_text(filled)
    if _is_sentence(row):
        return True
    if len(row) == length:
        alone = len(filled) == 1 or (len(filled) < length - 1 and not labels)
        return alone and _is_setting(row) and not is_number(row[-1])
    return words > labels or words == len(filled) or filled[0].rstrip().endswith((":", "="))


def _last_row(rows: Rows, first: int, length: int, labels: int) -> int:
    """The end of the data, before any notes and totals."""
    last = len(rows)
    while last > first + 1:
        row = rows[last - 1]
        start = filled_cells(row)[0]
        spoken = not labels or len(row) != length or names.is_prose(start)
        if not (names.is_total(start) or (spoken and _is_title(row, length, labels))):
            break
        last -= 1
    return last


def _squared(header: Row | None, rows: Rows, length: int) -> Frame:
    """With the same cells in every row, less the empty columns at either side."""
    check_size((len(rows), max(length, len(header or ()))), MAX_LISTED_CELLS)
    start = next(filter(rows.is_filled, range(length)), 0)
    stop = next(filter(rows.is_filled, reversed(range(length))), 0) + 1
    if header:
        if len(header) < stop:
            header = beside_index(header, stop)
        given = [n for n, name in enumerate(header) if name.strip()]
        if len(header) < stop or (given[-1] >= stop and rows.lengths.max() <= given[-1]):
            raise Unclear(
                f"The header has {counted(given[-1] + 1, 'cell')} and the rows have {stop}. Check "
                "the separator, or pass over the header with the skip_rows option."
            )
        start, stop = min(start, given[0]), max(stop, given[-1] + 1)
        header = [name.strip() for name in header[start:stop]]
    # Rows of the usual length have nothing past `stop`.
    uneven = (rows.lengths < stop) | (rows.lengths > max(length, stop))
    for place in np.flatnonzero(uneven).tolist():
        row = rows[place]
        if len(row) < stop or not all(map(is_missing, row[stop:])):
            raise Unreadable(
                f"Line {rows.lines[place]} has {counted(len(row), 'cell')} where the others have "
                f"{stop}. Write a missing value as an empty cell or NaN."
            )
    return Frame(header, rows.columns(start, stop), rows.lines, rows.spell)
