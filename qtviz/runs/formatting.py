"""Numbers and text as people read them."""

import re

_NOT_IN_MARKUP = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def number(value: float, digits: int = 4, *, signed: bool = False) -> str:
    """A value to `digits` significant digits, with a real minus sign."""
    return f"{value + 0.0:{'+' if signed and value else ''}.{digits}g}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    """Such as "1 case" and "1,200 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def valid_in_markup(text: str) -> str:
    """With � for each character that XML or HTML forbids, even when it is escaped."""
    return _NOT_IN_MARKUP.sub("�", text)
