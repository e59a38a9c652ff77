"""JSON, and the text that Python prints for a dict or a list, as plain data."""

import ast
import json
import re
from contextlib import suppress
from itertools import chain
from typing import Any

from pydantic_core import from_json

from qtviz.files.tables.errors import (
    MAX_LISTED_CELLS,
    RESAVE,
    TOO_DEEP,
    LimitError,
    TableError,
    check_size,
)
from qtviz.files.tables.labels import labelled_dict

MAX_PRINTED_LENGTH = 10_000_000
"""Python's parser needs a hundred times the text's size in memory."""

_FACTORY = re.compile(r"(?<=defaultdict\()<.{0,200}?>(?=, *\{)")
_NUMPY_NAMES = {"nan": float("nan"), "inf": float("inf"), "True_": True, "False_": False}
_WRAPPERS = re.compile(
    r"array|tensor|(default|Ordered)dict|Counter|frozenset|(u?int|float|str_)\d*", re.I
)


def load_json(text: str) -> Any:
    """One value, or the list of those on each line, as JSON Lines has them."""
    if re.search(r'"py/(object|tuple|reduce)\\?"|"json://', text[:100_000]):
        raise TableError(f"It was written by jsonpickle, whose format is not read. {RESAVE}")
    if len(text) > MAX_LISTED_CELLS:
        check_size([text.count(",")], MAX_LISTED_CELLS)
    try:
        if re.match(r"\s*\{[^\n]*\}[^\S\n]*\n\s*\{", text):
            return [_parse_json(line) for line in text.split("\n") if line.strip()]
        data = _parse_json(text)
        # `json.dump(frame.to_json(), file)` encodes it twice.
        return _parse_json(data) if isinstance(data, str) else data
    except RecursionError:
        raise LimitError(TOO_DEEP) from None


def _parse_json(text: str) -> Any:
    """pydantic's parser is three times as fast, but only Python's can name a repeated key."""
    with suppress(ValueError):
        level, keys = [data := from_json(text)], text.count(":")
        while level and keys:
            dicts = [item for item in level if type(item) is dict]
            if keys := keys - sum(map(len, dicts)):
                lists = (item for item in level if type(item) is list)
                level = list(chain(*map(dict.values, dicts), *lists))
        if not keys:
            return data
    return json.loads(text, object_pairs_hook=labelled_dict)


def load_printed(text: str) -> Any:
    """What `str(table)` gives. The text is only parsed, and nothing in it is run."""
    if len(text) > MAX_PRINTED_LENGTH:
        raise LimitError(
            f"It is not JSON, and printed Python data has a limit of {MAX_PRINTED_LENGTH:,} "
            f"characters. {RESAVE}"
        )
    try:
        return _value(ast.parse(_FACTORY.sub("None", text.strip()), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError, TypeError, OverflowError) as error:
        raise ValueError(getattr(error, "msg", "it is not plain data")) from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value) if value is not ...:
            return value
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.List(items):
            return list(map(_value, items))
        case ast.Tuple(items):
            return tuple(map(_value, items))
        case ast.Set(items):
            return frozenset(map(_value, items))
        case ast.Dict(keys, values):
            return labelled_dict(list(zip(map(_value, keys), map(_value, values), strict=True)))
        case ast.Name(name) | ast.Attribute(_, name) if name in _NUMPY_NAMES:
            return _NUMPY_NAMES[name]
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [*_, last]) if _WRAPPERS.fullmatch(
            name
        ):
            return _value(last)
    raise ValueError(f"line {getattr(node, 'lineno', 1)} holds something other than plain data")
