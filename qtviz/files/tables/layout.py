"""Finds the table among a file's rows: below any titles, with or without a header."""

import re
from collections import Counter
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.cells import (
    Row,
    as_text,
    has_few_digits,
    is_missing,
    is_number,
    is_text,
    is_whole,
    rough_value,
    spread,
)
from qtviz.files.tables.errors import MAX_LISTED_CELLS, AmbiguousTableError, TableError, check_size
from qtviz.files.tables.labels import joined
from qtviz.files.tables.report import ReadReport
from qtviz.files.tables.splitting import SEPARATORS
from qtviz.runs.formatting import counted

TOP = 50
"""How far down a header may be."""
_RULE = "-+=:| "
_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


class Layout(NamedTuple):
    header: list[str] | None
    body: list[Row]
    """Each has at least `width` cells, and nothing after them."""
    width: int


def find_layout(rows: list[Row], report: ReadReport) -> Layout:
    """The header and the rows of data. The report tells of every other row that has any text."""
    skip = report.options.skip_rows
    rows, empty, comments = _sort_rows([row for row in rows if row.line > (skip or 0)], report)
    sample = [row for row in spread(rows) if row.numbers]
    sample = sample or [row for row in rows if row.numbers][:TOP]
    if not sample:
        raise TableError("It holds no rows of numbers, so it is not a Q-table.")
    length = Counter(map(len, reversed(sample))).most_common(1)[0][0]
    sample = [row for row in sample if len(row) == length]
    labels = sorted(row.words for row in sample)[(len(sample) - 1) // 2]

    first = 0 if skip is not None else _first_row(rows, sample, labels)
    last = _last_row(rows, first, length, labels)
    for where, others in (("above", rows[:first]), ("below", rows[last:])):
        if others:
            text = " ".join(others[0].filled)[:40]
            report.warn(f"Skipped {counted(len(others), 'row')} {where} the table: {text!r}.")
    header, body = _take_header(rows[first:last], length, labels, report)
    if not body:
        raise TableError("It has a header and no rows.")
    above = last - len(body)
    # Rows of empty cells may be states, unless they only set a title or a note apart.
    top = body[0].line if first and not header else rows[above - 1].line if above else 0
    bottom = body[-1].line if last < len(rows) else np.inf
    report.set_options(
        skip_rows=rows[first].line - 1 if first else skip or 0, header="yes" if header else "no"
    )
    header, width = _width(header, body, length)
    for row in reversed([row for row in comments if row.line < body[0].line][-TOP:]):
        header = header or _comment_header(row, width, report)
    if not header:
        report.note(
            f"Line {body[0].line} is read as values. If it names actions, use the header option."
        )
        if width < length and report.options.separator != "bar":
            report.warn("Each line ends in a separator, which is not taken for a missing value.")
    if gaps := [Row(row.line, [""] * width) for row in empty if top < row.line < bottom]:
        check_size((len(body) + len(gaps), width), MAX_LISTED_CELLS)
        body = sorted(body + gaps, key=lambda row: row.line)
    return Layout(header, body, width)


def _sort_rows(rows: list[Row], report: ReadReport) -> tuple[list[Row], list[Row], list[Row]]:
    """The rows with content, less any margin; those of empty cells; and the comments."""
    odd = [r for r in rows if type(r.raw[0]) is str and r.raw[0].lstrip().lstrip(_RULE)[:1] in "#"]
    empty = [row for row in odd if len(row) > 1 and not row.filled]
    rules = [r for r in odd if "--" in "".join(r.cells[:2]) and not "".join(r.cells).strip(_RULE)]
    content = _without(rows, rules + [row for row in odd if not row.filled])
    if content and not any(str(row.raw[0]).strip() for row in content):
        # Beside nothing but numbers, from the first line on, an empty column is an action.
        top = content[0]
        if top.words or top.line > 1 or report.options.separator == "bar":
            margin = min(row.cells.index(row.filled[0]) for row in content)
            rows = [Row(row.line, row.raw[margin:]) for row in rows if len(row) > margin]
            return _sort_rows(rows, report)
    marked = [row for row in odd if row.cells[0].lstrip().startswith("#")]
    others = reversed(_without(content, marked)) if marked else ()
    usual = next((row for row in others if row.numbers and not _is_sentence(row)), None)
    comments = [row for row in marked if is_comment(row, usual)]
    return _without(content, comments), empty, comments


def _without(rows: list[Row], others: list[Row]) -> list[Row]:
    unwanted = set(map(id, others))
    return [row for row in rows if id(row) not in unwanted] if others else rows


def is_comment(row: Row, usual: Row | None) -> bool:
    """A `#` starts a comment, unless it starts the label of a row like the others, as in a maze."""
    label = row.cells[0]
    return not _SHEET_ERROR.fullmatch(label.strip()) and (
        (usual is not None and (not is_text(usual.cells[0]) or len(row) != len(usual)))
        or row.words > 1
        or not row.numbers
        or (label.startswith("# ") and names.is_state(label[2:]))
    )


def _first_row(rows: list[Row], sample: list[Row], labels: int) -> int:
    """Where the header is or, without one, the data. No row that may be data is passed over."""
    length = len(sample[0])
    right = next(n for n in reversed(range(length)) if any(is_number(r.cells[n]) for r in sample))

    def fit(place: int) -> tuple[int, int, bool, int]:
        cells = rows[place].cells
        distinct = len({cell for cell in cells if not is_missing(cell)})
        return -abs(len(cells) - length), distinct, any(map(names.is_state, cells)), place

    headers: list[int] = []
    others = []
    for place, row in enumerate(rows[:TOP]):
        reaches = any(map(str.strip, row.cells[right - (len(row) < length) :]))
        spans = len(row) >= length - 1 and len(row.filled) > 1 and reaches
        # `state, values` above a column of lists names no action.
        lists = len(row) == 2 < length and names.is_state(row.cells[0])
        wordy = row.words > 1 and not (row.numbers or lists or _is_sentence(row))
        if spans and wordy and not _is_long_form_data(rows[place : place + TOP], labels):
            headers.append(place)
        elif not _is_title(row, length, labels):
            numbered = spans and not headers and _counts_up(row.filled[-2:])
            if numbered and all(map(_is_setting, rows[:place])):
                return place
            others.append(place)
            if spans:
                break
    if headers and all(_is_setting(rows[place]) for place in others if place < headers[0]):
        return max(headers, key=fit)
    return others[0] if others else 0


def _is_sentence(row: Row) -> bool:
    """A title that spaces have cut into cells."""
    return row.words > 1 and sum(names.is_prose(c) and " " not in c for c in row.cells[:TOP]) > 1


def _is_setting(row: Row) -> bool:
    """Such as `alpha,0.1`, which only a header below it tells from a row with cells missing."""
    return is_text(row.filled[0]) and len(row.numbers) <= 1


def _is_title(row: Row, length: int, labels: int) -> bool:
    """`labels` is how many cells of text a row of data has."""
    filled = row.filled
    if _is_sentence(row):
        return True
    if len(row) == length:
        alone = len(filled) == 1 or (len(filled) < length - 1 and not labels)
        return alone and _is_setting(row) and not is_number(row.cells[-1])
    return row.words > labels or row.words == len(filled) or filled[0].rstrip()[-1] in ":="


def _last_row(rows: list[Row], first: int, length: int, labels: int) -> int:
    """The end of the data, before any notes and totals."""
    last = len(rows)
    while last > first + 1:
        row = rows[last - 1]
        unlike = not labels or len(row) != length
        if names.is_total(row.filled[0]):
            apart = row.line - rows[last - 2].line > rows[first + 1].line - rows[first].line
            if not (unlike or apart or _is_total(row, rows[first : last - 1])):
                break
        elif not ((unlike or names.is_prose(row.filled[0])) and _is_title(row, length, labels)):
            break
        last -= 1
    return last


def _is_total(row: Row, above: list[Row]) -> bool:
    """Whether its numbers are the sums or the means of their columns."""
    data = [r.cells for r in above if len(r) == len(row) and not names.is_total(r.filled[0])]
    values = np.array([list(map(rough_value, cells)) for cells in (*data, row.cells)])
    values = np.ma.masked_invalid(values)
    with np.errstate(all="ignore"):
        return any(
            np.ma.allclose(total(part, axis=0), values[-1], rtol=0.01, atol=0.005)
            for total in (np.ma.sum, np.ma.mean)
            for part in (values[:-1], values[1:-1])  # The first row may be a header of numbers.
            if len(part)
        )


def _take_header(
    rows: list[Row], length: int, labels: int, report: ReadReport
) -> tuple[list[str] | None, list[Row]]:
    """The header, if any, and the rows below it."""
    choice = report.options.header
    # pandas writes columns that are tuples of numbers with a line for each part.
    levels = list(takewhile(lambda r: r.raw[0] == "" and all(map(is_whole, r.cells[1:])), rows))
    below = rows[len(levels) :]
    alike = len(levels) > 1 and below and all(len(row) == length > 2 for row in levels)
    if choice != "no" and alike and all(row.raw[0] != "" for row in below):
        report.note(f"Lines {levels[0].line} to {levels[-1].line} are the header.")
        return ["", *map(joined, zip(*(row.cells[1:] for row in levels), strict=True))], below
    if choice == "no" or (choice == "auto" and not _has_header(rows, length, labels)):
        return None, rows
    report.note(f"Line {rows[0].line} is the header.")
    header, rows = rows[0].cells, rows[1:]
    if not rows or rows[0].numbers:
        return header, rows
    label, rest = rows[0].cells[0], list(filter(str.strip, rows[0].cells[1:]))
    if not rest and _is_corner(rows):  # pandas puts the name of the index on a line of its own.
        return [label, *header[len(header) == length :]], rows[1:]
    units = rest and (all(map(is_text, rest)) or (label.strip() in "-" and labels))
    if units and not _is_long_form_data(rows[:TOP], labels):
        report.warn(f"Skipped line {rows[0].line}, which goes on with the header.")
        return header, rows[1:]
    return header, rows


def _has_header(rows: list[Row], length: int, labels: int) -> bool:
    top = rows[0]
    if not top.numbers:
        wordy = any(map(is_text, top.cells[max(labels, 1) * (length > 1) :]))
        return (wordy and not _is_long_form_data(rows[:TOP], labels)) or _is_corner(rows)
    body = [row for row in spread(rows[1:]) if len(row) == length]
    if not body or len(top) not in (length, length - 1):
        return False
    values = list(map(rough_value, top.numbers))
    if _is_corner(rows) or (top.words > max(labels, 1) and values == list(range(len(values)))):
        return True
    if not all(a < b for a, b in pairwise(values)):
        return False
    if top.cells[0] in ("", " ") and len(top) == length:
        firsts = [row.cells[0] for row in rows[1:TOP]]
        index = len(firsts) > 2 and list(map(rough_value, firsts)) == list(range(len(firsts)))
        keys = all(map(is_whole, firsts)) and len(set(firsts)) == len(firsts)
        if index or keys or all(map(is_text, firsts)) or (top.cells[1] == "" and values[0] == 0):
            return True
    return len(values) > 1 and _numbers_name_actions(top, values, body)


def _numbers_name_actions(top: Row, values: list[float], body: list[Row]) -> bool:
    """Whether the ascending numbers of the first row are names, as in a pandas header."""
    length = len(body[0])
    start = top.cells.index(top.numbers[0]) + length - len(top)
    below = [cell for row in body for cell in row.cells[start:][:TOP] if is_number(cell)]
    wholes = sum(map(is_whole, below))
    from_zero, several = values == list(range(len(values))), len(values) > 2
    if not all(map(is_whole, top.numbers)):  # Forces and torques are symmetric or evenly spaced.
        learned = [list(map(rough_value, row.cells)) for row in body if len(values) == length]
        learned = [row for row in learned if len(set(row)) == length]
        doubtful = several and (from_zero or values == [-value for value in reversed(values)])
        doubtful |= len(learned) > 2 and (
            all(has_few_digits(values, row) for row in learned)
            or (several and _is_even(values) and 3 * sum(map(_is_even, learned)) < len(learned))
        )
    elif not wholes:
        return several or _counts_up(top.numbers)
    elif from_zero and (
        len(top) < length
        or (several and wholes < len(below))
        or (is_text(top.cells[0]) and not any(is_text(row.cells[0]) for row in body))
    ):
        return True
    else:
        doubtful = from_zero or (several and _counts_up(["0", *top.numbers]))
    if doubtful:
        raise AmbiguousTableError(
            f"Line {top.line} ({', '.join(top.numbers[:4])}) may name the actions or hold values. "
            "Set the header option to yes or no."
        )
    return False


def _is_even(values: list[float]) -> bool:
    return len({f"{b - a:.6g}" for a, b in pairwise(values)}) == 1


def _counts_up(cells: list[str]) -> bool:
    steps = (rough_value(b) - rough_value(a) for a, b in pairwise(cells))
    return all(map(is_whole, cells)) and all(step == 1 for step in steps)


def _is_long_form_data(rows: list[Row], labels: int) -> bool:
    """Whether the first row is data though it has no number, since its labels recur below."""
    below = [row.cells for row in rows[1:] if labels > 1 and row.numbers]
    return any(a == b and is_text(a) for r in below for a, b in zip(rows[0].cells, r, strict=False))


def _is_corner(rows: list[Row]) -> bool:
    """Whether the first cell says `state`, and is not one of `state 0`, `state 1` and so on."""
    return [names.is_state(row.cells[0]) for row in rows[:2]] in ([True], [True, False])


def _comment_header(row: Row, width: int, report: ReadReport) -> list[str] | None:
    """The names in the comment that `savetxt` writes above the data, if they fit the columns."""
    text = SEPARATORS.get(report.options.separator, "\t").join(row.cells).strip().lstrip("#")
    for mark in SEPARATORS.values():
        given = [name.strip() for name in (text.split() if mark == " " else text.split(mark))]
        if len(given) == width + 1 and names.is_state(given[0]):
            given.pop(0)
        prose = any(names.is_prose(name) or re.search("[=:]", name) for name in given)
        numbers = list(filter(is_number, given))
        named = not numbers or (len(numbers) > 1 and _counts_up(numbers))
        if len(given) == len(set(given)) == width and all(given) and named and not prose:
            report.note("The comment above the table names its columns.")
            return given
    return None


def _width(header: list[str] | None, body: list[Row], length: int) -> tuple[list[str] | None, int]:
    """The header with a name for each column, and how many there are before any empty ones."""
    check_size((len(body), max(length, len(header or ()))), MAX_LISTED_CELLS)
    width = length
    while width > 1 and not any(len(r) >= width and str(r.raw[width - 1]).strip() for r in body):
        width -= 1
    if header:
        # R and printed frames leave out the cell above the labels.
        header = [""] * (len(header) == width - 1) + [name.strip() for name in header]
        named = max(n for n, name in enumerate(header, 1) if name)
        if len(header) < width or named > max(map(len, body)):
            raise AmbiguousTableError(
                f"The header has {counted(named, 'cell')} and the rows have {width}. Check the "
                "separator, or pass over the header with the skip_rows option."
            )
        width = max(width, named)
        header = header[:width]
    for row in [row for row in body if len(row.raw) != length or length < width]:
        if len(row) < width or not all(map(is_missing, as_text(row.raw[width:]))):
            raise TableError(
                f"Line {row.line} has {counted(len(row), 'cell')} where the others have {width}. "
                "Write a missing value as an empty cell or NaN."
            )
    return header, width
