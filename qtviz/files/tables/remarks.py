"""Columns on the right that are about the values: a best action, a total, a note."""

from dataclasses import replace

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.frame import Frame
from qtviz.files.tables.numbers import is_word, rough_values
from qtviz.files.tables.rows import TOP, stride
from qtviz.files.tables.table import Reading, listed

_MAX_LABEL_COLUMNS = 8
_MAX_REMARKS = 32
_ROUNDING = 0.01
"""How far a written summary may be off, as a share of its row's largest value."""


def end_of_values(frame: Frame, reading: Reading) -> int:
    """Where the actions' columns end. The reading names those left out, and those in doubt."""
    stop = frame.width
    while stop > max(2, frame.width - _MAX_REMARKS) and _may_be_remark(frame, stop - 1):
        stop -= 1
    for place in range(stop, frame.width):
        name = frame.name(place)
        if not names.is_extra_or_action(name) or frame.is_wordy(place):
            continue
        if name.lower() in ("action", "value") and names.is_one_action(frame.name(stop - 1)):
            continue
        telling = _telling_rows(frame, place)
        if _is_untouched(telling, place, stop):
            reading.say(f"{name!r} is read as an action, as no row shows it to sum up the others.")
            reading.doubtful.append(name)
        elif _is_count(telling, place, stop) or summarises(telling, place, stop):
            continue
        stop = place + 1
    if left_out := list(map(frame.title, range(stop, frame.width))):
        reading.say(f"Left out, as not an action's values: {listed(left_out)}.")
        reading.left_out += left_out
    return stop


def summarises(frame: Frame, place: int, stop: int) -> bool:
    """Whether the column fits being worked out from a run of columns that ends before `stop`."""
    numbers, own = frame.numbers(0, stop), frame.numbers(place, place + 1)[:, 0]
    for start in range(min(stop - 1, _MAX_LABEL_COLUMNS)):
        known = np.isfinite(numbers[:, start:]).all(axis=1) & np.isfinite(own)
        values, given = numbers[known, start:], own[known]
        if not known.any():
            continue
        slack = _ROUNDING * np.abs(values).max(axis=1)
        with np.errstate(all="ignore"):
            for summary in (np.max, np.min, np.sum, np.mean):
                if (np.abs(summary(values, axis=1) - given) <= slack).all():
                    return True
        if given.any() and (values.argmax(axis=1) == given).all():
            return True
    return False


def _may_be_remark(frame: Frame, place: int) -> bool:
    name = frame.name(place)
    if names.is_extra(name) or names.is_extra_or_action(name):
        return True
    if names.is_one_action(name) or not frame.is_wordy(place):
        return frame.is_spacer(place)
    # A column of damaged numbers is to be refused and not dropped.
    return all(map(is_word, frame.sample(place)))


def _telling_rows(frame: Frame, place: int) -> Frame:
    """Sampled rows, half of them where the column has left its usual value, however few do."""
    own = np.nan_to_num(rough_values(frame.cells[:, place]))
    usual = own == np.sort(own)[len(own) // 2]
    halves = [rows[stride(len(rows), TOP - 1)] for rows in map(np.flatnonzero, (usual, ~usual))]
    cells = frame.cells[np.concatenate(halves)]
    if frame.height > TOP and frame.is_index(0):
        cells[:, 0] = ""  # Beside its large numbers, any difference would pass for rounding.
    return replace(frame, cells=cells)


def _is_untouched(frame: Frame, place: int, stop: int) -> bool:
    """Whether it holds only the value that a table starts with, which would fit any summary."""
    own = frame.numbers(place, place + 1)
    return not own.any() or bool((np.hstack([own, frame.numbers(stop - 2, stop)]) == own[0]).all())


def _is_count(frame: Frame, place: int, stop: int) -> bool:
    whole = all(cell.strip().isdecimal() for cell in frame.sample(place))
    return whole and frame.has_fractions(stop - 1)
