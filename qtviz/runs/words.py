"""Numbers as people read them."""


def number(value: float, digits: int = 4, *, signed: bool = False) -> str:
    """A value to `digits` significant digits, with a real minus sign."""
    return f"{value + 0.0:{'+' if signed and value else ''}.{digits}g}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    """Such as "1 case" and "1,200 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
