"""What the names of columns and members tell about them."""

import re
from collections.abc import Callable
from functools import lru_cache

_STATE = "states?|obs|observation|estado|zustand|[eé]tat|stato|状态"
_PREFIXED_ACTION = r"(action|act|a|q)( ?\d+| .+)"
_STATE_PART = (
    "col|column|row|pos|position|vel|velocity|speed|angle|theta|omega|bin|bucket|player|dealer"
    "|usable|passenger|destination"
)


@lru_cache(1024)
def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[\W_]+", " ", name).strip().lower()


def _kind(pattern: str) -> Callable[[str], bool]:
    """Tells names of one kind, whatever their letter case and punctuation."""
    match = re.compile(pattern).fullmatch
    return lru_cache(256)(lambda name: bool(match(_words(name[:80]))))


is_state = _kind(
    rf"unnamed \d+|level \d+|index|idx|id|row|label|key|board|cell|(.+ )?({_STATE})( ?\d+| .+)?"
)
is_surely_state = _kind(rf"unnamed \d+|level \d+|index|idx|id|(current )?({_STATE})( ?\d+| .+)?")
is_state_part = _kind(rf"(.+ )?({_STATE_PART})( ?\d+| .+)?")
"""So is an action such as `attack player`, so the column's numbers must look like labels too."""
is_only_state_part = _kind(
    rf"((pole|cart|angular|[xy]) )?({_STATE_PART})( ?\d+| (sum|card|showing|ace|dot|[xy]))?"
)
is_coordinate = _kind(r"s ?\d*|[xyzijrc]|.+ [xy]")
"""These also name actions, so they are believed only of whole numbers."""
is_index = _kind(r"|unnamed \d+|index|idx")
is_action = _kind(r"(action|act|move|acci[oó]n|aktion)( ?(id|idx|index|name|taken))?")
is_prefixed_action = _kind(_PREFIXED_ACTION)
is_one_action = _kind(rf"{_PREFIXED_ACTION}|left|right|up|down|north|south|east|west")
is_value = _kind(r"q|q ?(val|value|values|s a)|val|value|valor|wert")
is_case = _kind(r"case|checkpoint|episode|epoch|iteration")
is_extra = _kind(
    r"(best|greedy|optimal|max|argmax)( ?(action|a|move|q|value|q ?value)( (id|idx|index|name))?)?"
    r"|policy|v( s)?|total|sum|mean|(n |num )?(visits|visit count|count|updates)|state value"
    r"|notes?|comments?"
)
is_extra_or_action = _kind(
    r"best|greedy|optimal|max|min|total|sum|mean|average|avg|count|n|v|value|action|chosen|episode"
)
"""Only a column's numbers tell which it is."""
is_other_data = _kind(
    r"(.+ )?(rewards?|returns|scores|loss|losses|history|counts|visits|traces?|eligibility|memory"
    r"|buffer|env|environment|model|rng|config|params)"
)
"""What an agent keeps beside its Q-table."""
is_one_state = _kind(r"(state|s) ?\d+")
is_total = _kind(r"(grand )?totals?|sum|mean|average")
is_prose = _kind(
    r"(.+ )?(q ?tables?|table|episodes?|after|for|of|the|by|trained|saved|generated|exported"
    r"|source|note|final|learned|values)( .+)?"
)
is_q_table = _kind(r"(.+ )?(q|q ?(tables?|values?|matrix|net|[ab]))( ?\d+| .+)?")
