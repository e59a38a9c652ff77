"""What stands in for a part of a file that is not plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Skipped:
    what: str
    """A phrase such as "a link to another file"."""
