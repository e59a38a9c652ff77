"""What the names of columns and members tell about them."""

import re

STATE = re.compile(
    r"(unnamed \d+|level \d+|index|idx|id|row|label|key|board|cell|terminal state"
    r"|(.+ )?(states?|obs|observation|estado|zustand|[eé]tat|stato|状态)( ?\d+| .+)?)"
)
STATE_PART = re.compile(
    r"(?!speed (up|down)$)(.+ )?(col|column|row|pos|position|vel|velocity|speed|angle"
    r"|theta|bin|bucket|player|dealer|usable|passenger|destination)( ?\d+| .+)?"
)
COORDINATE = re.compile(r"s ?\d*|[xyzijrc]|.+ [xy]")
"""These also name actions, so they are believed only of whole numbers."""
INDEX = re.compile(r"|unnamed \d+|index|idx")
ACTION = re.compile(r"(action|act|move|acci[oó]n|aktion)( ?(id|idx|index|name|taken))?")
ONE_ACTION = re.compile(r"(action|act|a|q)( ?\d+| .+)|left|right|up|down|north|south|east|west")
VALUE = re.compile(r"q|q ?(val|value|values|s a)|val|value|valor|wert")
CASE = re.compile(r"case|checkpoint|episode|epoch|iteration")
EXTRA = re.compile(
    r"(best|greedy|optimal|max|argmax)( ?(action|a|move|q|value|q ?value)( (id|idx|index|name))?)?"
    r"|policy|v( s)?|total|sum|mean|(n |num )?(visits|visit count|count|updates)|state value"
    r"|notes?|comments?"
)
EXTRA_OR_ACTION = re.compile(
    r"best|greedy|optimal|max|min|total|sum|mean|average|avg|count|n|v|value|action|chosen|episode"
)
"""Only a column's numbers tell which it is."""
HISTORY = re.compile(r"(.+ )?(rewards?|returns|scores|loss|losses|history)")
ONE_STATE = re.compile(r"(state|s) ?\d+")
TOTAL = re.compile(r"(grand )?totals?|sum|mean|average")
PROSE = re.compile(
    r"(.+ )?(q ?tables?|table|episodes?|after|for|of|the|by|trained|saved|generated|exported"
    r"|source|note|final|learned|values)( .+)?"
)
Q_TABLE = re.compile(r"(.+ )?(q|q ?(tables?|values?|matrix|net|[ab]))( ?\d+| .+)?")


def named(kind: re.Pattern[str], name: str) -> bool:
    """Whether the name is of this kind, whatever its letter case and punctuation."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[\W_]+", " ", name[:80])
    return bool(kind.fullmatch(words.strip().lower()))
