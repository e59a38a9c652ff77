"""Where games, tags and tokens begin and end.

python-chess relies on blank lines and passes over what it does not know, so that `Sf3` becomes the
pawn move `f3`. These patterns rely on neither. All are possessive, and so take linear time.
A repeated group is atomic too, `(?>...)*+`: before Python 3.11.5 a plain one can match too much.
"""

import re
from collections.abc import Iterator

# A comment that was never closed ends at the next game.
_COMMENT = r"""\{ [^}\n]*+ (?> \n (?!\[Event[ ]+") [^}\n]*+ )*+ \}?"""
_LINE_COMMENT = r"(?: ; | (?<![^\n])% ) [^\n]*+"
_GAP = rf"(?> [\s\ufeff\x1a]++ | {_LINE_COMMENT} )*+"
_NAME = r"[A-Za-z0-9][A-Za-z]*+[\w+\#=:-]*+"
_VALUE = r"""[^"\\\n]*+ (?> (?!"\])
    (?: \\\\ | \\"(?!\][ \t]*+(?:\n|\Z)) | \\ | "(?![ \t]*+(?:\]|\n)) ) [^"\\\n]*+ )*+"""
_TAG_START = rf"""\[ [ \t]*+ {_NAME} [ \t\xa0]*+ ["“] """
_RESULT = r"1-0 | 0-1 | 1/2-1/2 | \*"
_END_OF_RESULT = r"(?: (?<=1)-0 | (?<=0)-1 | -1/2 | \* )"
_FIRST_MOVE = r"1 [ ]?\.?\s*+ (?: [a-h][34] | N[a-h]3 | N?[a-h][12]-?[a-h][34] )"
# A game with no tags starts after a result or a comment, or on a line that a comment may open.
_NEXT_GAME = rf"""(?: (?<=[012*}}]) \s++ | \n [ \t]*+ (?: {_COMMENT} [ \t]*+ \n? [ \t]*+ )? )
    {_FIRST_MOVE}"""
# The comments and prose between a result and such a game.
_UP_TO_NEXT_GAME = rf"""(?> (?!{_NEXT_GAME})
    (?: {_COMMENT} | {_LINE_COMMENT} | (?!{_END_OF_RESULT}) [^\[()] | \( [\w ,.]*+ \) ) )*+
    (?={_NEXT_GAME})"""

TAG_START = re.compile(_TAG_START, re.VERBOSE)
"""All of a tag that comes before its value."""

_TAG = re.compile(
    rf"""{_GAP} \[ [ \t]*+ ({_NAME})
    (?: [ \t\xa0]*+ "({_VALUE})"?[ \t]*+\]? | (?:[ \t\xa0]++|(?=“)) ([^\]\n]*+)\] )""",
    re.VERBOSE,
)
# Tags on lines that follow one another, with no `Event` after the first, are one game's.
_TAG_LINES = re.compile(
    rf"""\s*+ (?> \[ {_NAME} [ ] "{_VALUE}" \]
    (?: \n (?=\[) (?!\[(?i:event)[ ]) | (?!{_GAP}\[) ) )++ (?<=\])""",
    re.VERBOSE,
)
# Listing the usual characters, and not those to stop at, halves the time.
_MOVETEXT = re.compile(
    rf"""(?> [ \n.0-9A-Za-z+=\#$()]++ | {_COMMENT} | [^{{;%\[*-] | {_LINE_COMMENT} | %
         | (?!{_TAG_START})\[ | (?! {_END_OF_RESULT} {_UP_TO_NEXT_GAME} ) [*-] )*+
        (?: {_END_OF_RESULT} {_UP_TO_NEXT_GAME} )?""",
    re.VERBOSE,
)
_UNTAGGED_GAME = re.compile(
    rf"""(?> {_GAP} {_COMMENT} )*+ {_GAP} (?: {_FIRST_MOVE} | (?:[a-h]2?[a-h]?[34]|N[a-h]3)\s )""",
    re.VERBOSE,
)
_NUMBERED_LINE = re.compile(rf"^[ \t]*+ {_FIRST_MOVE}", re.VERBOSE | re.MULTILINE)
_ANY_RESULT = re.compile(_RESULT, re.VERBOSE)
_ESCAPE = re.compile(r'\\(["\\])')

TOKEN = re.compile(
    rf"""[\s.,…\ufeff\x1a]*+ (?: (?!1\.(?!\.))\d++\.[\s.]*+ )?
    ( [a-hNBRQKO][\w=+\#-]*+(?=\s) | {_COMMENT} | {_LINE_COMMENT} | \$\d++ | {_RESULT} | 1\.
    | e\.p\.? | [a-h][18]\([QRBN]\) | [^\s.,…{{}}();$*\ufeff\x1a]++(?:(?<=e)\.p\.?)? | \S | \Z )""",
    re.VERBOSE,
)
"""One token of movetext. Of the move numbers only `1.` is kept, as the sign of a new game."""

COMMAND = re.compile(r"\[%[^\[\]]{0,1000}\]")
"""A part of a comment that is for programs, such as `[%eval 0.3]`."""

_KNOWN_TAGS = {
    name.lower(): name
    for name in ("Event", "Site", "Date", "Round", "White", "Black", "Result", "FEN", "Variant")
}

Span = tuple[int, int, int]
"""Where a game's tags start, where its movetext starts, and where it ends.

A plain tuple, because the garbage collector would go over a million named ones again and again.
"""


def read_tags(text: str, start: int) -> tuple[dict[str, str], int]:
    """The tags of the game at `start`, and where they end."""
    tags: dict[str, str] = {}
    while match := _TAG.match(text, start):
        name, quoted, bare = match.groups()
        name = _KNOWN_TAGS.get(name.lower(), name)
        if name in tags and (name == "Event" or "\n\n" in match[0]):
            break  # The game had no movetext, and this is the next one.
        value = quoted if bare is None else bare.strip("'“” ")
        tags[name] = _ESCAPE.sub(r"\1", value) if "\\" in value else value
        start = match.end()
    return tags, start


def find_games(text: str) -> Iterator[Span]:
    """Each game's place, passing over any prose before the first."""
    start = 0
    while start < len(text):
        lines = _TAG_LINES.match(text, start)
        moves = lines.end() if lines else read_tags(text, start)[1]
        movetext = _MOVETEXT.match(text, moves)
        assert movetext is not None
        end = movetext.end()
        if moves > start or _UNTAGGED_GAME.match(text, start, end):
            yield start, moves, end
        elif (line := _NUMBERED_LINE.search(text, start, end)) and (
            end == len(text) or _ANY_RESULT.search(text, line.end(), end)
        ):
            yield line.start(), line.start(), end
        start = max(end, start + 1)
