"""The layout that the PGN standard asks of exported games."""

import re
from collections.abc import Mapping

_ROSTER = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?"}
_ROSTER |= {"White": "?", "Black": "?", "Result": "*"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": " ", "\r": " "})

# A line that starts with % is ignored by readers, so no break is made before one.
_LINE = re.compile(r"[ \t]*+(\S.{0,78}(?<! )|\S.*?)(?: ++(?!%)|$)", re.MULTILINE)


def tag_section(tags: Mapping[str, str]) -> str:
    """The seven-tag roster, then the other tags in ASCII order, then an empty line."""
    ordered = _ROSTER | dict(sorted(tags.items()))
    return "".join([*(f'[{k} "{v.translate(_ESCAPES)}"]\n' for k, v in ordered.items()), "\n"])


def wrapped(movetext: str) -> str:
    """Broken at spaces into lines of under 80 characters. A longer word is left whole."""
    return "\n".join(_LINE.findall(movetext))
