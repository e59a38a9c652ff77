"""Files and folders of Q-tables as one case base."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from qtviz.files.tables.align import Source, align, check_total
from qtviz.files.tables.errors import AmbiguousTableError, LimitError, TableError, listed
from qtviz.files.tables.extremes import without_extremes
from qtviz.files.tables.features import is_feature_table, with_features
from qtviz.files.tables.formats import CELL_SUFFIXES, SUFFIXES, rows_in_file, tables_in_file
from qtviz.files.tables.labels import LabelledTable, natural_key
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.report import AUTOMATIC, ReadReport
from qtviz.qcases.base import CaseBase
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.text_files import file_errors


@dataclass(frozen=True)
class Imported:
    base: CaseBase
    reports: tuple[ReadReport, ...]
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
    given = list(map(Path, paths))
    feature_table = _features_among(given) if features is None else Path(features)
    files = list(_files(given, feature_table))
    beside = [file for file, _ in files]
    reports: list[ReadReport] = []
    found: list[tuple[LabelledTable, ReadReport]] = []
    cells = 0
    for number, (file, optional) in enumerate(files):
        share = stage(progress, 0.8 * number / len(files), 0.8 * (number + 1) / len(files))
        share(0)
        reports.append(report := ReadReport(file, options, progress=share))
        with _as_file_error(file):
            tables = _read_or_skip(report, beside) if optional else tables_in_file(report)
            found += [(table, report) for table in tables]
            cells += sum(table.values.size for table in tables)
            check_total(len(found), cells, "it")
        report.progress = silent
    if not found:
        causes = " ".join(f"{report.path.name}: {report.notes[0]}" for report in reports[:3])
        place = f" in {reports[0].path.parent}" if reports else ""
        raise FileError(f"There is no Q-table{place}. {causes}".strip())

    names = _case_names([report.path for _, report in found])
    sources = [
        Source(f"{name}:{table.part}" if table.part else name, table, report)
        for name, (table, report) in zip(names, found, strict=True)
    ]
    with _as_file_error(None):
        base = combine(sources, stage(progress, 0.8, 1.0))
    if feature_table is not None:
        reports.append(ReadReport(feature_table, options))
        owners = [report.path for table, report in found for _ in table.cases]
        with _as_file_error(feature_table):
            base = with_features(base, owners, reports[-1])
    return Imported(base, tuple(reports))


def combine(sources: Sequence[Source], progress: Progress = silent) -> CaseBase:
    """Tables from files or from a caller as one case base. Raises `TableError`."""
    dropped = {name for source in sources for name in source.report.dropped_columns}
    cleaned = []
    for name, table, report in sources:
        # A run's first checkpoint cannot show that `max` is no action, but its later ones do.
        if table.actions and (settled := sorted(dropped.intersection(report.doubtful_columns))):
            report.warn(
                f"Other tables show that it does, so {listed(settled)} is left out after all."
            )
            kept = {n: action for n, action in enumerate(table.actions) if action not in settled}
            table = replace(table, values=table.values[..., list(kept)], actions=[*kept.values()])
        if (values := without_extremes(table.values, report)) is not table.values:
            table = replace(table, values=values)
        cleaned.append(Source(name, table, report))
    return align(cleaned, progress)


def raw_preview(
    path: Path | str, options: ReadOptions = AUTOMATIC, rows: int = 30
) -> list[list[str]]:
    """The first rows of a text file or a sheet, cut into cells; none for the other formats."""
    with _as_file_error(Path(path)):
        sheets = rows_in_file(Path(path), options, rows)
    return [row.cells for row in sheets[0]] if sheets else []


@contextmanager
def _as_file_error(path: Path | None) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise FileError(f"{path}: {error}" if path else str(error)) from error


def _files(paths: Iterable[Path], features: Path | None) -> Iterator[tuple[Path, bool]]:
    """Each file but the table of features, and whether it was only found in a folder."""
    for path in paths:
        with file_errors(path):
            folder = path.is_dir()
            names = sorted(os.listdir(path), key=natural_key) if folder else []  # noqa: PTH208
        members = [path / name for name in names if not name.startswith((".", "~$"))]
        if folder and not members:
            raise FileError(f"The folder {path} is empty.")
        for file in members or [path]:
            if not (
                features and file.name == features.name and file.resolve() == features.resolve()
            ):
                yield file, folder


def _features_among(paths: Sequence[Path]) -> Path | None:
    """The one of these files whose `case` column names others of them."""
    files = list(_files(paths, None))
    named = [f for f, in_folder in files if not in_folder and f.suffix.lower() in CELL_SUFFIXES]
    beside = [file for file, _ in files]
    found = [file for file in named if is_feature_table(file, beside)] if len(files) > 1 else []
    return found[0] if len(found) == 1 else None


def _read_or_skip(report: ReadReport, beside: Sequence[Path]) -> list[LabelledTable]:
    path, suffix = report.path, report.path.suffix.lower()
    try:
        if not path.is_file():
            cause = "It is not a file, and folders inside a folder are not opened."
        elif suffix and suffix not in SUFFIXES:
            cause = f"Tables are not looked for in {suffix} files."
        elif suffix in CELL_SUFFIXES and is_feature_table(path, beside):
            cause = "It is a table of features. To use it, open it together with the folder."
        else:
            return tables_in_file(report)
    except (AmbiguousTableError, LimitError):
        raise
    except (TableError, FileError) as error:
        cause = str(error)
    report.skipped, report.notes, report.warnings = True, [], []
    report.dropped_columns.clear()
    report.warn(f"Skipped. {cause}")
    return []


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
