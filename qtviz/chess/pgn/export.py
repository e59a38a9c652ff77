"""The layout that the PGN standard asks of exported games."""

import re
from collections.abc import Mapping
from itertools import starmap

from qtviz.chess.pgn.movetext import read_movetext, without_odd_result
from qtviz.chess.pgn.tokens import result_in

_ROSTER = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?"}
_ROSTER |= {"White": "?", "Black": "?", "Result": "*"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": " ", "\r": " "})

# A line that starts with % is ignored by readers, so no break is made before one.
_LINE = re.compile(r"[ \t]*+(\S.{0,78}(?<! )|\S.*?)(?: ++(?!%)|$)", re.MULTILINE)
_COMMENT = re.compile(r"\{[^}]*+|^%.*+|;(.*+)", re.MULTILINE)
_ESCAPED_LINE = re.compile(r"^(%.*+)", re.MULTILINE)


def tag_line(name: str, value: str) -> str:
    return f'[{name} "{value.translate(_ESCAPES)}"]'


def tag_section(tags: Mapping[str, str]) -> str:
    """The seven-tag roster, then the other tags in ASCII order, then an empty line."""
    ordered = _ROSTER | dict(sorted(tags.items()))
    return "\n".join(starmap(tag_line, ordered.items())) + "\n\n"


def wrapped(movetext: str) -> str:
    """Broken at spaces into lines of under 80 characters. A longer word is left whole."""
    return "\n".join(_LINE.findall(movetext))


def in_export_format(tags: dict[str, str], movetext: str) -> str:
    """The moves are not played, so nothing after a bad one is lost."""
    movetext = without_odd_result(movetext, written := tags.get("Result", "").strip())
    read = read_movetext(movetext)
    movetext, result = movetext[: read.prose], result_in(written) or written or read.result
    if ";" in movetext:  # A comment to the end of its line could not be wrapped.
        movetext = _COMMENT.sub(_in_braces, movetext)
    parts = _ESCAPED_LINE.split(movetext.rstrip())
    if (last := parts[-1].rsplit(maxsplit=1)[-1:]) and result_in(last[0]):
        parts[-1] = parts[-1].removesuffix(last[0]) + result_in(last[0])
    elif read.result == "*":
        parts[-1] += f" {result_in(result) or '*'}"
    parts[::2] = [wrapped(part.replace("\t", " ")) for part in parts[::2]]
    return tag_section(tags | {"Result": result}) + "\n".join(filter(None, parts)) + "\n\n"


def _in_braces(comment: re.Match[str]) -> str:
    return comment[0] if comment[1] is None else f"{{{comment[1].replace('}', ')')} }}"
