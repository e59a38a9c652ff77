"""Whether a table's first rows name its columns."""

import re
from itertools import pairwise, takewhile

from qtviz.files.tables import names
from qtviz.files.tables.cells import SEPARATORS
from qtviz.files.tables.frame import TOP, Frame, Row, counts_up, filled_cells, spread
from qtviz.files.tables.labels import joined
from qtviz.files.tables.names import named
from qtviz.files.tables.numbers import is_number, is_text, is_whole, rough_value
from qtviz.files.tables.table import Reading, Unclear


def take_header(frame: Frame, length: int, labels: int, reading: Reading) -> None:
    """Make the first rows the header, if they are one. A row of data has `labels` cells of text."""
    levels = _header_levels(frame) if reading.options.header != "no" else 0
    if levels > 1:
        frame.header = [
            "",
            *map(joined, zip(*(row[1:] for row in frame.rows[:levels]), strict=True)),
        ]
        reading.say(f"Lines {frame.lines[0]} to {frame.lines[levels - 1]} are the header.")
        del frame.rows[:levels], frame.lines[:levels]
    elif _has_header(frame, length, labels, reading):
        frame.header, line = frame.rows.pop(0), frame.lines.pop(0)
        reading.say(f"Line {line} is the header.")
        if frame.rows and not filled_cells(frame.rows[0][1:]) and _is_corner(frame.rows):
            # pandas puts the name of the index on a line of its own.
            frame.header = beside_index(frame.header, length)
            frame.header[0] = frame.rows.pop(0)[0]
            frame.lines.pop(0)
        elif frame.rows and _is_units(frame.rows[0]):
            frame.rows.pop(0)
            reading.say(f"Skipped line {frame.lines.pop(0)}, which goes on with the header.")


def _header_levels(frame: Frame) -> int:
    """pandas writes columns that are tuples of numbers with a line for each part."""
    top = list(takewhile(lambda row: not row[0] and all(map(is_whole, row[1:])), frame.rows[:TOP]))
    below = frame.rows[len(top) :]
    alike = below and all(len(row) == len(below[0]) > 2 for row in top)
    return len(top) if top and alike and all(row[0] for row in below) else 0


def _has_header(frame: Frame, length: int, labels: int, reading: Reading) -> bool:
    if reading.options.header != "auto":
        return reading.options.header == "yes"
    top = frame.rows[0]
    body = [row for row in spread(frame.rows[1:]) if len(row) == length]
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


def _is_units(row: Row) -> bool:
    """A second line of the header has words or dashes where the numbers go, and no label."""
    filled = [cell.strip() for cell in row[1:] if cell.strip()]
    if any(map(is_number, row)) or not filled:
        return False
    return all(map(is_text, filled)) or row[0].strip() in ("", "-")


def _is_corner(rows: list[Row]) -> bool:
    """Whether the first cell says `state`, and is not one of `state 0`, `state 1` and so on."""
    return named(names.STATE, rows[0][0]) and not (len(rows) > 1 and named(names.STATE, rows[1][0]))


def _numbers_actions(frame: Frame, body: list[Row], numbers: Row) -> bool:
    """Whether the ascending numbers of the first row are names, as in a pandas header."""
    top, length = frame.rows[0], len(body[0])
    start = top.index(numbers[0]) + length - len(top)
    below = [cell for row in body for cell in row[start:] if is_number(cell)]
    wholes = sum(map(is_whole, below))
    from_zero = list(map(rough_value, numbers)) == list(range(len(numbers)))
    several = len(numbers) > 2
    if not all(map(is_whole, numbers)):
        values = list(map(rough_value, numbers))  # Forces and torques are symmetric.
        doubtful = several and (from_zero or values == [-value for value in reversed(values)])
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
            f"Line {frame.lines[0]} ({', '.join(numbers[:4])}) may number the actions or hold "
            "values. Set the header option to yes or no."
        )
    return False


def _is_numbered(rows: list[Row]) -> bool:
    """Whether the first column is an index: different whole numbers, or a count however written."""
    cells = [row[0] for row in rows[:TOP]]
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
        if len(given) == width + 1 and named(names.STATE, given[0]):
            given.pop(0)
        if len(given) != width or not all(given) or len(set(given)) < width:
            continue
        prose = any(named(names.PROSE, name) or re.search("[=:]", name) for name in given)
        numbers = list(filter(is_number, given))
        if not prose and (not numbers or (len(numbers) > 1 and counts_up(numbers))):
            reading.say("The comment above the table names its columns.")
            return given
    return None
