"""Tells a file's format by its content, and hands it to that format's reader.

pandas is imported only for the formats that need it, because that takes longer than most reading.
"""

import mmap
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from qtviz.files.tables.binary.load import BINARY_SUFFIXES, load_binary
from qtviz.files.tables.cells import Row
from qtviz.files.tables.errors import RESAVE, AmbiguousTableError, LimitError, TableError, listed
from qtviz.files.tables.labels import LabelledTable
from qtviz.files.tables.literals import load_json, load_printed
from qtviz.files.tables.names import is_q_table
from qtviz.files.tables.nested import tables_in_data
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.orientation import with_states_in_rows
from qtviz.files.tables.plain_data import check_extent
from qtviz.files.tables.report import ReadReport
from qtviz.files.tables.sheets import read_sheets
from qtviz.files.tables.splitting import find_separator, split_lines
from qtviz.runs import compression
from qtviz.runs.text_files import MAX_FILE_BYTES, decode, read_bytes

_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat")
CELL_SUFFIXES = (*_TEXT_SUFFIXES, ".xlsx", ".xlsm")
_JSON_SUFFIXES = (".json", ".jsonl")
SUFFIXES = (*CELL_SUFFIXES, *_JSON_SUFFIXES, *BINARY_SUFFIXES, *compression.COMPRESSED_SUFFIXES)
"""Those looked at in a folder. The content decides how a file is read."""

_LARGE_BYTES = 1 << 22
_BRACKET = re.compile(r"\s*(?:\w+\(|[\[{]|\Z)")
_DICT = re.compile(r"\s*(?:\{|(?:defaultdict|OrderedDict|Counter)\()")
_LISTS = re.compile(r"\s*(?:array\()?\[\s*(?:[\[{(]|array\(|[^\[\]]*\]\s*\Z)")
_YAML = re.compile(r"\s*(?:%YAML|!!python|\? !!|- - |[^\n,;]+:(?: [&!]\S+)?\n(?: +\S+: | *- ))")
_SHORTENED = re.compile(r"[\d.\],]\s+\.\.\.,?\s+(?:[-\d\[]|\.\.\.)")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as plain .xlsx or CSV.",
    b"SQLite format 3": f"an SQLite database, which is not read. {RESAVE}",
    b"%PDF": "a PDF document, not a table.",
    b"\x89PNG": "a PNG picture, not a table.",
}


def tables_in_file(report: ReadReport) -> list[LabelledTable]:
    """At least one table. Raises `TableError`, or `FileError` if the file cannot be had as text."""
    return [with_states_in_rows(table, report) for table in _tables(report)]


def _tables(report: ReadReport) -> list[LabelledTable]:
    path, suffix = report.path, report.path.suffix.lower()
    # Copying a large text into memory would take a third as long as parsing it.
    with suppress(OSError):
        if suffix in _TEXT_SUFFIXES and _LARGE_BYTES < path.stat().st_size <= MAX_FILE_BYTES:
            with (
                path.open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
            ):
                if _is_plain(text):
                    return _in_text(text, suffix, report)
    data, suffix = _unpacked(path)
    if not data:
        raise TableError("It is empty.")
    if (content := load_binary(data, suffix, report.options.member, report.progress)) is not None:
        check_extent(content)
        return tables_in_data(content, report)
    if data.startswith(compression.ZIP_MAGIC):
        return _in_sheets(data, report)
    return _in_text(_utf8(data, path), suffix, report)


def rows_in_file(path: Path, options: ReadOptions, limit: int | None = None) -> list[list[Row]]:
    """The first `limit` rows, or all, of a text file or of each sheet; none for other formats."""
    data, suffix = _unpacked(path)
    if suffix in _JSON_SUFFIXES + BINARY_SUFFIXES:
        return []
    if data.startswith(compression.ZIP_MAGIC):
        return [rows for _, rows in read_sheets(data, options.sheet, limit)]
    raw = _utf8(data, path).split(b"\n", limit or -1)[:limit]
    lines = [line.decode().rstrip("\r") for line in raw]
    if (separator := options.separator) == "auto":
        separator = find_separator(lines[options.skip_rows :][:50])
    return [list(split_lines(lines, separator))]


def _unpacked(path: Path) -> tuple[bytes, str]:
    """The file's content and suffix, without any compression."""
    packed = path.suffix.lower() in compression.COMPRESSED_SUFFIXES
    try:
        data = compression.decompress(read_bytes(path))
    except compression.CompressionError as error:
        too_large = isinstance(error, compression.UnpackedSizeError)
        raise (LimitError if too_large else TableError)(str(error)) from None
    return data, (Path(path.stem) if packed else path).suffix.lower()


def _utf8(data: bytes, path: Path) -> bytes:
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise TableError(f"It is {kind}")
    return data if _is_plain(data) else decode(data, str(path)).encode()


def _is_plain(data: bytes | mmap.mmap) -> bool:
    """Whether it is ASCII that pandas can take as it is. It would keep `\\r` in a quoted cell."""
    if data.find(b"\r") >= 0 and (data.find(b'"') >= 0 or re.search(rb"\r[^\n]", data[:100_000])):
        return False
    return bool(np.frombuffer(data, np.int8).min(initial=1) > 0)


def _in_text(data: bytes | mmap.mmap, suffix: str, report: ReadReport) -> list[LabelledTable]:
    head = data[:2000].decode(errors="ignore").replace("\r\n", "\n")
    if suffix in (".yaml", ".yml") or _YAML.match(head[:1000]):
        raise TableError(f"It is a YAML file, which is not read. {RESAVE}")
    if "..." in head and _SHORTENED.search(head):
        raise TableError(f'It was printed with "..." in place of most of its values. {RESAVE}')
    is_json, causes = suffix in _JSON_SUFFIXES, []
    text = data[:].decode() if is_json or _BRACKET.match(head) else ""
    if is_json or _DICT.match(text) or _LISTS.match(text):
        for load in (load_json, load_printed):
            try:
                content = load(text)
            except ValueError as error:
                causes.append(f"{error!s:.150}")
            else:
                return tables_in_data(content, report)
        if is_json or _DICT.match(text):
            raise TableError(
                f"It is not valid JSON ({causes[0]}), nor a printed Python dict ({causes[1]})."
            )
    from qtviz.files.tables.parsing import tables_in_text

    return tables_in_text(data, report)


def _in_sheets(data: bytes, report: ReadReport) -> list[LabelledTable]:
    from qtviz.files.tables.parsing import tables_in_rows

    found: dict[str, tuple[list[LabelledTable], ReadReport]] = {}
    failures: dict[str, TableError] = {}
    for name, rows in read_sheets(data, report.options.sheet):
        try:
            found[name] = tables_in_rows(rows, own := report.trial()), own
        except TableError as error:
            failures[name] = type(error)(f"Sheet {name!r}: {error}")
    chosen = [name for name in (*found, *failures) if is_q_table(name)]
    serious = [name for name, error in failures.items() if type(error) is not TableError]
    for name in chosen or serious or ([] if found else failures):
        if name in failures:
            raise failures[name]
    if not (chosen := chosen or list(found)):
        raise TableError("It is empty.")
    if len({found[name][0][0].values.shape[-1] for name in chosen}) > 1:
        raise AmbiguousTableError(
            f"Its sheets {listed(chosen)} hold unlike tables. Set the sheet option."
        )
    if rest := [name for name in (*found, *failures) if name not in chosen]:
        report.warn(f"Left out, as no Q-tables: {listed(rest)}. The sheet option picks another.")
    for name in chosen:
        report.merge(replace(found[name][1], options=report.options))  # Sheets may differ.
    if len(chosen) == 1:
        report.note(f"The table is on sheet {chosen[0]!r}.")
        return found[chosen[0]][0]
    report.note(f"Each of the sheets {listed(chosen)} is a case.")
    return [
        replace(table, part="/".join(filter(None, (name, table.part))))
        for name in chosen
        for table in found[name][0]
    ]
