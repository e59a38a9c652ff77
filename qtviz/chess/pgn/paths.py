"""Which files are opened as PGN."""

import zipfile
from pathlib import Path

from qtviz.runs.compression import COMPRESSED_SUFFIXES, member_names

PGN_PATTERNS = " ".join(["*.pgn", *(f"*.pgn{suffix}" for suffix in COMPRESSED_SUFFIXES), "*.zip"])
"""For a file dialog's filter."""


def is_pgn(path: Path) -> bool:
    """By its name, such as `games.pgn.gz`, or by the names in a zip archive."""
    name = path.name.lower()
    if name.endswith(COMPRESSED_SUFFIXES):
        return ".pgn" in name  # A second download is called "games.pgn (1).gz".
    if not name.endswith(".zip"):
        return name.endswith(".pgn")
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(member_names(archive, ".pgn"))
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile):
        return False  # The reader of tables says what is wrong with it.
