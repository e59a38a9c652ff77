"""Whether a table's first rows name its columns."""

import re
from itertools import islice, pairwise, takewhile

from qtviz.files.tables import names
from qtviz.files.tables.labels import joined
from qtviz.files.tables.numbers import (
    count_text,
    counts_up,
    is_number,
    is_text,
    is_whole,
    looks_typed,
    rough_value,
)
from qtviz.files.tables.rows import TOP, Row, Rows, filled_cells
from qtviz.files.tables.splitting import SEPARATORS
from qtviz.files.tables.table import Reading, Unclear


def take_header(rows: Rows, length: int, labels: int, reading: Reading) -> tuple[Row | None, Rows]:
    """The header, if any, and the rows below it. A row of data has `labels` cells of text."""
    levels = _header_levels(rows) if reading.options.header != "no" else []
    if len(levels) > 1:
        reading.say(f"Lines {rows.lines[0]} to {rows.lines[len(levels) - 1]} are the header.")
        return ["", *map(joined, list(zip(*levels, strict=True))[1:])], rows.after(len(levels))
    if not _has_header(rows, length, labels, reading):
        return None, rows
    reading.say(f"Line {rows.lines[0]} is the header.")
    header, rows = rows[0], rows.after(1)
    if rows and not filled_cells(rows[0][1:]) and _is_corner(rows):
        # pandas puts the name of the index on a line of its own.
        return [rows[0][0], *beside_index(header, length)[1:]], rows.after(1)
    if rows and _is_units(rows[0]) and not shares_labels(rows, labels):
        reading.say(f"Skipped line {rows.lines[0]}, which goes on with the header.")
        return header, rows.after(1)
    return header, rows


def _header_levels(rows: Rows) -> list[Row]:
    """pandas writes columns that are tuples of numbers with a line for each part."""
    top = list(takewhile(lambda row: not row[0] and all(map(is_whole, row[1:])), islice(rows, TOP)))
    below = rows.after(len(top))
    alike = len(top) > 1 and below and all(len(row) == len(below[0]) > 2 for row in top)
    return top if alike and all(row[0] for row in below) else []


def _has_header(rows: Rows, length: int, labels: int, reading: Reading) -> bool:
    if reading.options.header != "auto":
        return reading.options.header == "yes"
    top = rows[0]
    words, numbers = count_text(top), list(filter(is_number, top))
    if not numbers:
        wordy = any(map(is_text, top[max(labels, 1) :])) and not shares_labels(rows, labels)
        return wordy or _is_corner(rows)
    body = [row for row in rows.after(1).spread() if len(row) == length]
    if not body or len(top) not in (length, length - 1):
        return False
    values = list(map(rough_value, numbers))
    if _is_corner(rows) or (words > max(labels, 1) and values == list(range(len(values)))):
        return True
    if not all(a < b for a, b in pairwise(values)):
        return False
    if len(top[0]) < 2 and not top[0].strip() and len(top) == length:
        labelled = all(is_text(row[0]) for row in body) or _is_numbered(rows.after(1))
        if labelled or (not top[1].strip() and values[0] == 0):
            return True
    return len(numbers) > 1 and _numbers_actions(rows, body, numbers)


def _is_units(row: Row) -> bool:
    """A second line of the header has words or dashes where the numbers go, and no label."""
    if any(map(is_number, row)) or not (filled := filled_cells(row[1:])):
        return False
    return all(map(is_text, filled)) or row[0].strip() in ("", "-")


def shares_labels(rows: Rows, labels: int) -> bool:
    """Whether the first row is of long form's data though it has no number: its labels recur."""
    top = rows[0]
    below = (row for row in islice(rows, 1, TOP if labels > 1 else 0) if any(map(is_number, row)))
    return any(a == b and is_text(a) for row in below for a, b in zip(top, row, strict=False))


def _is_corner(rows: Rows) -> bool:
    """Whether the first cell says `state`, and is not one of `state 0`, `state 1` and so on."""
    return names.is_state(rows[0][0]) and not (len(rows) > 1 and names.is_state(rows[1][0]))


def _numbers_actions(rows: Rows, body: list[Row], numbers: Row) -> bool:
    """Whether the ascending numbers of the first row are names, as in a pandas header."""
    top, length = rows[0], len(body[0])
    start = top.index(numbers[0]) + length - len(top)
    below = [cell for row in body for cell in row[start:] if is_number(cell)]
    wholes = sum(map(is_whole, below))
    values = list(map(rough_value, numbers))
    from_zero, several = values == list(range(len(values))), len(values) > 2
    if not all(map(is_whole, numbers)):  # Forces and torques are symmetric.
        doubtful = several and (from_zero or values == [-value for value in reversed(values)])
        learned = [row for row in body if len(set(row)) == length == len(numbers)]
        doubtful |= len(learned) > 2 and all(looks_typed(top, row) for row in learned)
    elif not wholes:
        return several or counts_up(numbers)
    elif from_zero and (
        len(top) < length
        or (several and wholes < len(below))
        or (is_text(top[0]) and not any(is_text(row[0]) for row in body))
    ):
        return True
    else:
        doubtful = from_zero or (several and counts_up(["0", *numbers]))
    if doubtful:
        raise Unclear(
            f"Line {rows.lines[0]} ({', '.join(numbers[:4])}) may name the actions or hold "
            "values. Set the header option to yes or no."
        )
    return False


def _is_numbered(rows: Rows) -> bool:
    """Whether the first column is an index: different whole numbers, or a count however written."""
    cells = [row[0] for row in islice(rows, TOP)]
    if all(map(is_whole, cells)):
        return len(set(cells)) == len(cells)
    return len(cells) > 2 and list(map(rough_value, cells)) == list(range(len(cells)))


def beside_index(header: Row, length: int) -> Row:
    """R and printed frames leave out the header's cell above the labels."""
    return ["", *header] if len(header) == length - 1 else header


def comment_header(row: Row, width: int, reading: Reading) -> Row | None:
    """The names in the comment that `savetxt` writes above the data, if they fit the columns."""
    text = SEPARATORS.get(reading.options.separator, "\t").join(row).strip().lstrip("#")
    for mark in SEPARATORS.values():
        given = [name.strip() for name in (text.split() if mark == " " else text.split(mark))]
        if len(given) == width + 1 and names.is_state(given[0]):
            given.pop(0)
        if len(given) != width or not all(given) or len(set(given)) < width:
            continue
        prose = any(names.is_prose(name) or re.search("[=:]", name) for name in given)
        numbers = list(filter(is_number, given))
        if not prose and (not numbers or (len(numbers) > 1 and counts_up(numbers))):
            reading.say("The comment above the table names its columns.")
            return given
    return None
