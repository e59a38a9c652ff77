"""Files and folders of Q-tables as one case base."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from qtviz.files.tables.align import Source, align, check_total, without_masks
from qtviz.files.tables.features import is_side_table, with_features
from qtviz.files.tables.formats import CELL_SUFFIXES, SUFFIXES, rows_in_file, tables_in_file
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.table import Reading, Table, Unclear, Unreadable, listed, natural_key
from qtviz.files.text import file_errors
from qtviz.qcases.base import CaseBase
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent, stage

AUTOMATIC = ReadOptions()


@dataclass(frozen=True)
class Imported:
    base: CaseBase
    readings: tuple[Reading, ...]
    """One for each file, in order, skipped files included. The table of features comes last."""


def read_tables(
    paths: Iterable[Path | str],
    options: ReadOptions = AUTOMATIC,
    features: Path | str | None = None,
    progress: Progress = silent,
) -> Imported:
    """Cases in the order given, those of a folder in natural order. Raises `FileError`.

    A file in a folder that holds no table is skipped; one that was named, or is ambiguous, is not.
    """
    side = None if features is None else Reading(Path(features), AUTOMATIC)
    files = list(_files(map(Path, paths), side))
    beside = [file for file, _ in files]
    readings: list[Reading] = []
    found: list[tuple[Table, Reading]] = []
    cells = 0
    for number, (file, optional) in enumerate(files):
        share = stage(progress, 0.8 * number / len(files), 0.8 * (number + 1) / len(files))
        share(0)
        readings.append(reading := Reading(file, options, progress=share))
        with _naming(file):
            tables = _read_if_table(reading, beside) if optional else tables_in_file(reading)
        reading.progress = silent
        found += [(without_masks(table, reading), reading) for table in tables]
        cells += sum(table.values.size for table in tables)
        check_total(len(found), cells, str(file))
    if not found:
        causes = " ".join(f"{r.path.name}: {r.notes[0]}" for r in readings[:3])
        place = f" in {readings[0].path.parent}" if readings else ""
        raise FileError(f"There is no Q-table{place}. {causes}".strip())

    left_out = {name for reading in readings for name in reading.left_out}
    names = _case_names([reading.path for _, reading in found])
    sources = []
    for name, (table, reading) in zip(names, found, strict=True):
        title = f"{name}:{table.part}" if table.part else name
        sources.append(Source(title, _without(left_out, table, reading), reading))
    base = align(sources, stage(progress, 0.8, 1.0))
    if side is not None:
        owners = [reading.path for table, reading in found for _ in table.stack]
        with _naming(side.path):
            base = with_features(base, owners, side)
        readings.append(side)
    return Imported(base, tuple(readings))


def raw_preview(
    path: Path | str, options: ReadOptions = AUTOMATIC, rows: int = 30
) -> list[list[str]]:
    """The first rows of a text file or a sheet, cut into cells; none for the other formats."""
    with _naming(Path(path)):
        sheets = rows_in_file(Reading(Path(path), options), rows)
    return list(sheets[0]) if sheets else []


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise FileError(f"{path}: {error}") from error


def _files(paths: Iterable[Path], side: Reading | None) -> Iterator[tuple[Path, bool]]:
    """Each file but the side table, and whether it was only found in a folder."""
    for path in paths:
        with file_errors(path):
            folder = path.is_dir()
            names = sorted(os.listdir(path), key=natural_key) if folder else []  # noqa: PTH208
        members = [path / name for name in names if not name.startswith((".", "~$"))]
        if folder and not members:
            raise FileError(f"The folder {path} is empty.")
        for file in members or [path]:
            if not (side and file.name == side.path.name and file.resolve() == side.path.resolve()):
                yield file, folder


def _read_if_table(reading: Reading, beside: Sequence[Path]) -> list[Table]:
    path, suffix = reading.path, reading.path.suffix.lower()
    try:
        if not path.is_file():
            cause = "It is not a file, and folders inside a folder are not opened."
        elif suffix and suffix not in SUFFIXES:
            cause = f"Tables are not looked for in {suffix} files."
        elif suffix in CELL_SUFFIXES and is_side_table(path, beside):
            cause = "It is a table of features. Give it as the features to use it."
        else:
            return tables_in_file(reading)
    except Unclear:
        raise
    except (Unreadable, FileError) as error:
        cause = str(error)
    reading.skipped, reading.notes = True, [f"Skipped. {cause}"]
    return []


def _without(left_out: set[str], table: Table, reading: Reading) -> Table:
    """A run's first checkpoint cannot show that `max` is no action, but its later ones do."""
    settled = [name for name in reading.doubtful if name in left_out]
    if not table.actions or not settled:
        return table
    reading.say(f"Other tables show that it does, so {listed(settled)} is left out after all.")
    kept = [n for n, action in enumerate(table.actions) if action not in settled]
    return replace(table, values=table.values[..., kept], actions=[table.actions[n] for n in kept])


def _case_names(files: Sequence[Path]) -> list[str]:
    """File names, with as many of their folders as tell equal names apart."""
    names = {file: file.name for file in files}
    for depth in count(2):
        uses = Counter(names.values())
        alike = {file: file.absolute().parts for file, name in names.items() if uses[name] > 1}
        if all(len(parts) < depth for parts in alike.values()):
            break
        names |= {file: Path(*parts[-depth:]).as_posix() for file, parts in alike.items()}
    return [names[file] for file in files]
