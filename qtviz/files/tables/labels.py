"""A table with the labels of its states and actions, and how labels are spelled and ordered."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product, takewhile
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from qtviz.files.tables.errors import TableError, check_size

_WHOLE = r"(?:0|-?[1-9][0-9]{0,17})"
_NUMBERED = re.compile(rf"{_WHOLE}|\({_WHOLE}(?:, {_WHOLE})+\)")
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)|\bnp\.(True|False)_")
_PAIR = re.compile(
    r"""[(\[] (.+) ,\s* ( '[^']*' | "[^"]*" | \([^()]*\) | \[[^\[\]]*\] | [^,()\[\]'"]+ ) [)\]]""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """A Q-table, or a series of them, with whatever labels came with it."""

    values: NDArray[Any]
    """Shape (states, actions), or (checkpoints, states, actions). NaN is missing."""
    states: Sequence[str] | None = None
    actions: Sequence[str] | None = None
    grid: tuple[int, ...] = ()
    part: str = ""
    """Its sheet or member, in a file of several tables."""
    maybe_transposed: bool = False
    """Whether nothing but its labels and shape says that its rows are states."""

    @property
    def cases(self) -> NDArray[Any]:
        """Shape (cases, states, actions)."""
        return self.values if self.values.ndim == 3 else self.values[None]


class Coded(NamedTuple):
    """A list of labels, in which item i is `labels[codes[i]]`."""

    codes: NDArray[np.intp]
    labels: Sequence[str]

    @classmethod
    def of(cls, items: Sequence[str]) -> "Coded":
        labels = list(dict.fromkeys(items))
        return cls(indices(items, labels), labels)

    def take(self, rows: NDArray[np.intp]) -> "Coded":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Coded(codes, [self.labels[code] for code in used.tolist()])

    def in_order(self) -> "Coded":
        order = in_order(self.labels)
        return (
            self if order == self.labels else Coded(indices(self.labels, order)[self.codes], order)
        )


def label_of(key: Any, inner: bool = False) -> str:
    """A key as text, spelled alike by every version of Python and NumPy."""
    if isinstance(key, np.generic | np.ndarray):
        key = key.tolist()
    if isinstance(key, tuple | list):
        return joined([label_of(part, True) for part in key], "," * (len(key) == 1))
    if isinstance(key, set | frozenset):
        return f"{{{', '.join(sorted(label_of(part, True) for part in key))}}}"
    if isinstance(key, dict) or (isinstance(key, int) and key.bit_length() > 10_000):
        raise TableError("It has a dict or a huge number where a label or a value should be.")
    return repr(key) if inner and isinstance(key, str) else str(key)


def labels_of(keys: Iterable[Any]) -> list[str]:
    """As `label_of`, and `np.int64(0)` in a key that was saved as text is `0`."""
    return without_numpy_types([key if type(key) is str else label_of(key) for key in keys])


def without_numpy_types(labels: list[str]) -> list[str]:
    if "np." not in "".join(labels):
        return labels
    plain = [_NUMPY_SCALAR.sub(r"\1\2", label) for label in labels]
    return [new if new == old else _unquoted(new) for new, old in zip(plain, labels, strict=True)]


def joined(parts: Iterable[str], end: str = "") -> str:
    """One label for a state of several parts, spelled as Python spells a tuple of numbers."""
    return f"({', '.join(parts)}{end})"


def positions(size: int, grid: tuple[int, ...] = ()) -> list[str]:
    """The labels of an axis that came without any."""
    if grid:
        return list(map(joined, product(*map(positions, grid))))
    return numerals(list(range(size)))


def numerals(numbers: list[int]) -> list[str]:
    """As `str` spells each, in half the time."""
    return to_json(numbers).decode()[1:-1].split(",") if numbers else []


def are_positions(labels: Sequence[str]) -> bool:
    """Whether they are 0, 1, 2, …, as pandas labels an array."""
    return all(label == str(place) for place, label in enumerate(labels))


def in_order(labels: Iterable[str]) -> list[str]:
    """Each label once: ascending if all are whole numbers or tuples of them, else as first met."""
    unique = list(dict.fromkeys(labels))
    if not unique or not all(map(_NUMBERED.fullmatch, unique)):
        return unique
    numbers = json.loads(f"[[{'],['.join(unique)}]]".replace("(", "").replace(")", ""))
    return [unique[place] for place in sorted(range(len(unique)), key=numbers.__getitem__)]


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sorts q2 before q10, whatever the letter case."""
    parts: list[Any] = re.split(r"([0-9]+)", name.casefold())
    parts[1::2] = [(len(digits.lstrip("0")), digits.lstrip("0")) for digits in parts[1::2]]
    return parts, name


def grid_of(states: Sequence[str]) -> tuple[int, ...]:
    """The grid that labels such as `(0, 1)` fill row by row, if they do."""
    if not (states[0].startswith(("(", "[")) and states[-1].startswith(("(", "["))):
        return ()
    grid, rest = [], states
    while "," in rest[0]:
        first = rest[0].partition(",")[0] + ","
        tails = [s[len(first) :] for s in takewhile(methodcaller("startswith", first), rest)]
        heads = [state.partition(",")[0] + "," for state in rest[:: len(tails)]]
        if len(set(heads)) * len(tails) != len(rest) or "\0".join(rest) != "\0".join(
            head + f"\0{head}".join(tails) for head in heads
        ):
            return ()
        grid.append(len(heads))
        rest = tails
    return (*grid, len(rest)) if grid and min(*grid, len(set(rest))) > 1 else ()


def indices(labels: Iterable[str], axis: Sequence[str]) -> NDArray[np.intp]:
    """Where each label lies on the axis."""
    places = dict(zip(axis, range(len(axis)), strict=True))
    return np.fromiter(map(places.__getitem__, labels), np.intp)


def first_repeat(labels: Sequence[str]) -> tuple[int, int] | None:
    """The two places of the first label that comes twice."""
    if len(labels) > 10_000:  # Sorting their hashes is much faster than filling a large set.
        if np.diff(np.sort(np.fromiter(map(hash, labels), np.int64, len(labels)))).all():
            return None
    elif len(set(labels)) == len(labels):
        return None
    seen: dict[str, int] = {}
    return next(((seen[x], n) for n, x in enumerate(labels) if seen.setdefault(x, n) != n), None)


def labelled_dict(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """A dict whose keys are labels. Two keys that are spelled alike are refused."""
    keys = labels_of([key for key, _ in pairs])
    if twice := first_repeat(keys):
        raise TableError(f"The key {keys[twice[0]][:60]!r} comes twice in one dict.")
    return {key: value for key, (_, value) in zip(keys, pairs, strict=True)}


def from_entries(states: Coded, actions: Coded, values: NDArray[np.float64]) -> LabelledTable:
    """The table with a value at each (state, action), and the other cells missing."""
    (rows, state_labels), (columns, action_labels) = states, _one_case(states, actions).in_order()
    shape = len(state_labels), len(action_labels)
    check_size(shape)
    cells = rows * shape[1] + columns
    if (missing := np.isnan(values)).any():
        cells, values = cells[~missing], values[~missing]
    table = np.full(shape[0] * shape[1], np.nan)
    table[cells] = values
    for cell in cells[table[cells] != values][:1]:
        state, action = state_labels[cell // shape[1]], action_labels[cell % shape[1]]
        raise TableError(f"State {state[:60]!r} has two values for action {action[:60]!r}.")
    return LabelledTable(table.reshape(shape), state_labels, action_labels)


def _one_case(states: Coded, actions: Coded) -> Coded:
    """`LEFT` and `left` are one action, unless some state has both."""
    first: dict[str, str] = {}
    merged = Coded.of([first.setdefault(label.casefold(), label) for label in actions.labels])
    if len(first) == len(actions.labels):
        return actions
    cells, codes = states.codes * len(actions.labels), merged.codes[actions.codes]
    distinct = len(np.unique(cells + codes)) == len(np.unique(cells + actions.codes))
    return Coded(codes, merged.labels) if distinct else actions


def is_surely_pair(key: str) -> bool:
    """`((0, 1), 2)` and `(3, 'left')` are a state and an action; `(0, 1)` may be one state."""
    pair = _PAIR.fullmatch(key[:1000])
    return bool(pair and (pair[1][0] in "(['\"" or pair[2][0] in "'\""))


def split_pairs(keys: Sequence[str], marks: str = "") -> tuple[Coded, Coded] | None:
    """States and actions, if all keys are tuples, or all have one of `marks` before the action."""
    pairs = [pair for key in keys if (pair := _PAIR.fullmatch(key))]
    if len(pairs) == len(keys):
        parts = [(_state_of(pair[1]), _unquoted(pair[2])) for pair in pairs]
    elif mark := next((mark for mark in marks if all(mark in key for key in keys)), None):
        parts = [(key.rpartition(mark)[0], key.rpartition(mark)[2].strip()) for key in keys]
    else:
        return None
    states, actions = map(Coded.of, zip(*parts, strict=True))
    return states.in_order(), actions


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(r"""'[^']*'|"[^"]*\"""", text) else text


def _state_of(text: str) -> str:
    """What comes before the action in `(state, action)` or `(x, y, action)`."""
    bare = _unquoted(text)
    return f"({text})" if bare == text and "," in text and text[-1] not in ")]}" else bare
