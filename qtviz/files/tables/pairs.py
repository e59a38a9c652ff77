"""Keys that name a state and an action together, such as `((0, 1), 2)` or `a|left`."""

import re
from collections.abc import Sequence

_PAIR = re.compile(
    r"""[(\[] (.+) ,\s* ( '[^']*' | "[^"]*" | \([^()]*\) | \[[^\[\]]*\] | [^,()\[\]'"]+ ) [)\]]""",
    re.VERBOSE | re.DOTALL,
)
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)|np\.(True|False)_")

Pairs = tuple[list[str], list[str]]
"""Each key's state, and each key's action."""


def is_surely_pair(key: str) -> bool:
    """`((0, 1), 2)` and `(3, 'left')` are; `(0, 1)` may be one state."""
    pair = _PAIR.fullmatch(key[:1000])
    return bool(pair and (pair[1][0] in "(['\"" or pair[2][0] in "'\""))


def bracketed_pairs(keys: Sequence[str]) -> Pairs | None:
    """None unless every key is a tuple or a list, whose last part is then the action."""
    states, actions = [], []
    for key in keys:
        pair = _PAIR.fullmatch(_NUMPY_SCALAR.sub(r"\1\2", key) if "np." in key else key)
        if pair is None:
            return None
        states.append(_state(pair[1]))
        actions.append(_unquoted(pair[2]))
    return states, actions


def marked_pairs(keys: Sequence[str]) -> Pairs | None:
    """None unless every key has the same mark, the last of which comes before the action."""
    mark = next((mark for mark in "|;:_," if all(mark in key for key in keys)), None)
    if mark is None:
        return None
    parts = [key.rpartition(mark) for key in keys]
    return [state for state, _, _ in parts], [action.strip() for _, _, action in parts]


def _unquoted(text: str) -> str:
    quoted = text[0] in "'\"" and text.count(text[0]) == 2 and text[-1] == text[0]
    return text[1:-1] if quoted else text


def _state(text: str) -> str:
    """What comes before the action in `(state, action)` or `(x, y, action)`."""
    bare = _unquoted(text)
    return f"({text})" if bare == text and "," in text and text[-1] not in ")]}" else bare
