"""Reads map files: a picture in text, a character for each cell."""

from collections.abc import Sequence
from pathlib import Path

from qtviz.domination.settings import MAPS
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.resources import resource

WALL, FLOOR, SPAWN = "#.S"
LOCATIONS = "12345"
COMMENT = ";"
MAX_SIDE = 100
MAX_BYTES = 1 << 17


def read_map(name: str) -> tuple[str, ...]:
    """The checked rows of a shipped map, or of the file at this path."""
    from charset_normalizer import from_bytes

    path = resource("maps", f"{name}.map") if name in MAPS else Path(name)
    try:
        if not path.is_file():
            raise SettingError(f"map cannot be {name!r}: it is no file, nor {', '.join(MAPS)}.")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FileError(f"{name} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise FileError(f"{name} is not a map: it is larger than {MAX_BYTES >> 10} KB.")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise FileError(f"{name} is not a map: it is not text.")
    try:
        return parse_map(str(text).splitlines())
    except ValueError as error:
        raise FileError(f"{name} is not a usable map: {error}.") from None


def parse_map(lines: Sequence[str]) -> tuple[str, ...]:
    """The rows of the picture, without comments and blank lines, or `ValueError`."""
    rows: list[str] = []
    for number, line in enumerate(lines, 1):
        if not (row := line.partition(COMMENT)[0].strip()):
            continue
        if strange := [mark for mark in row if mark not in WALL + FLOOR + SPAWN + LOCATIONS]:
            raise ValueError(
                f"line {number} has {strange[0]!r}, but a map is drawn with # (wall), . (floor), "
                f"S (spawn point) and 1 to 5 (locations), and a comment begins with {COMMENT}"
            )
        if rows and len(row) != len(rows[0]):
            raise ValueError(f"line {number} has {len(row)} cells and the first row {len(rows[0])}")
        rows.append(row)
        if max(len(row), len(rows)) > MAX_SIDE:
            raise ValueError(f"at line {number} it passes {MAX_SIDE} × {MAX_SIDE} cells")
    cells = "".join(rows)
    for mark in LOCATIONS[: max(2, sum(mark in cells for mark in LOCATIONS))]:
        if cells.count(mark) != 1:
            raise ValueError(
                f"location {mark} appears {cells.count(mark)} times, but a map needs "
                "two to five locations, numbered from 1, each once"
            )
    if SPAWN not in cells:
        raise ValueError("it has no spawn point (S)")
    return tuple(rows)
