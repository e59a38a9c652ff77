"""JSON as plain data."""

import json
import re
from typing import Any

from qtviz.files.tables.labels import first_repeat
from qtviz.files.tables.table import (
    Unclear,
    Unreadable,
)

_SEVERAL_LINES = re.compile(r"\{[^\n]*+(?<=\})\n\{")


def load_json(text: str) -> Any:
    """One value, or the list of those on each line, as JSON Lines has them."""
    parse = json.JSONDecoder(object_pairs_hook=without_repeats).decode
    try:
        if _SEVERAL_LINES.match(text):
            return [parse(line) for line in text.split("\n") if line.strip()]
        data = parse(text)
        # `json.dump(frame.to_json(), file)` encodes it twice.
        return parse(data) if isinstance(data, str) else data
    except RecursionError:
        raise Unclear("It is nested deeper than the limit.") from None
    except ValueError as error:
        raise Unreadable(f"It is not valid JSON: {error!s:.150}.") from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs) and (twice := first_repeat([key for key, _ in pairs])):
        raise Unreadable(f"The key {pairs[twice[0]][0][:60]!r} comes twice in one object.")
    return members
