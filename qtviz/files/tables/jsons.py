"""JSON as plain data."""

import json
from contextlib import suppress
from itertools import chain
from typing import Any

from pydantic_core import from_json

from qtviz.files.tables.labels import without_repeats
from qtviz.files.tables.table import TOO_DEEP, Unclear, Unreadable


def load_json(text: str) -> Any:
    """One value, or the list of those on each line, as JSON Lines has them."""
    first, _, rest = map(str.strip, text.lstrip().partition("\n"))
    try:
        if first[:1] == rest[:1] == "{" and first.endswith("}"):
            return [_parse(line) for line in text.split("\n") if line.strip()]
        data = _parse(text)
        # `json.dump(frame.to_json(), file)` encodes it twice.
        return _parse(data) if isinstance(data, str) else data
    except RecursionError:
        raise Unclear(TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(f"It is not valid JSON: {error!s:.150}.") from None


def _parse(text: str) -> Any:
    """pydantic's parser is three times as fast, but only Python's can name a repeated key."""
    with suppress(ValueError):
        data = from_json(text)
        if _has_keys(data, text.count(":")):
            return data
    return json.loads(text, object_pairs_hook=without_repeats)


def _has_keys(data: Any, count: int) -> bool:
    level = [data]
    while level and count:
        dicts = [item for item in level if type(item) is dict]
        if count := count - sum(map(len, dicts)):
            level = list(chain(*map(dict.values, dicts), *(x for x in level if type(x) is list)))
    return not count
