"""Columns on the right that are about the values: a best action, a total, a note."""

import numpy as np

from qtviz.files.tables import names
from qtviz.files.tables.frame import Frame
from qtviz.files.tables.names import named
from qtviz.files.tables.table import Reading, listed

_MAX_LABEL_COLUMNS = 8
_MAX_REMARKS = 32
_ROUNDING = 0.01
"""How far a written summary may be off, as a share of its row's largest value."""


def end_of_values(frame: Frame, reading: Reading) -> int:
    """Where the actions' columns end. The reading names those left out."""
    stop = width = len(frame.rows[0])
    while stop > max(2, width - _MAX_REMARKS) and _may_be_remark(frame, stop - 1):
        stop -= 1
    for place in range(stop, width):
        if _is_action(frame, place, stop):
            stop = place + 1
    if stop < width:
        left_out = [frame.name(place) or f"column {place + 1}" for place in range(stop, width)]
        reading.say(f"Left out, as not an action's values: {listed(left_out)}.")
    return stop


def summarises(frame: Frame, place: int, stop: int) -> bool:
    """Whether the column is worked out from a run of columns that ends before `stop`."""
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
    if named(names.EXTRA, name) or named(names.EXTRA_OR_ACTION, name) or frame.is_spacer(place):
        return True
    if named(names.ONE_ACTION, name) or not frame.is_wordy(place):
        return False
    # A column of damaged numbers, such as 0.5%, is to be refused and not dropped.
    cells = frame.sample(place)
    return all(cell.strip()[:1].isalpha() or not any(map(str.isdigit, cell)) for cell in cells)


def _is_action(frame: Frame, place: int, stop: int) -> bool:
    """Such as the `max` of `off, low, max`, which neither sums up the others nor counts."""
    name = frame.name(place)
    if not named(names.EXTRA_OR_ACTION, name) or frame.is_wordy(place):
        return False
    if name.lower() in ("action", "value") and named(names.ONE_ACTION, frame.name(stop - 1)):
        return False
    own = frame.numbers(place, place + 1)
    if not own.any():
        return len(name) == 1 or not summarises(frame, place, stop)
    counts = all(cell.strip().isdecimal() for cell in frame.sample(place))
    return not ((counts and frame.has_fractions(stop - 1)) or summarises(frame, place, stop))
