"""Where the shipped files are."""

from importlib.resources import files
from pathlib import Path


def resource(*parts: str) -> Path:
    """A shipped file or folder, such as `resource("maps")`."""
    return Path(str(files("qtviz.resources").joinpath(*parts)))
