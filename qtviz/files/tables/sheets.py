"""The worksheets of an .xlsx file as rows of cells."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from qtviz.files.tables.cells import Row
from qtviz.files.tables.errors import MAX_LISTED_CELLS, LimitError, TableError, check_size, listed
from qtviz.runs.compression import CompressionError, UnpackedSizeError, open_zip, read_member

# Each pattern starts with a letter and then looks behind it, which is many times as fast.
_FILLED_CELL = re.compile(
    rb"""r(?<=\sr)\s*=\s*["']([A-Za-z]{0,9})([0-9]{1,12})["'][^<>]*+(?<!/)>\s*<(?!/)"""
)
_FAR_CELL = re.compile(rb'r(?!="[A-Z]?[0-9]{1,5}")(?<=\sr)\s*=')
"""One that may lie outside A1:Z99999."""
_UNPLACED_CELL = re.compile(rb"c(?! r=)(?<=[<:]c)(?![^<>]*\sr\s*=)[\s/>]")


def read_sheets(
    data: bytes, only: str, limit: int | None = None
) -> Iterator[tuple[str, list[Row]]]:
    """The first `limit` rows, or all, of the sheet called `only` or of each visible one."""
    try:
        with open_zip(data) as archive:
            _check_extents(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if only and not (names := [n for n in book.sheet_names if n.casefold() == only.casefold()]):
            raise TableError(f"It has no sheet called {only!r}, only {listed(book.sheet_names)}.")
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is not None:
                rows: Any = enumerate(
                    sheet.to_python(nrows=limit, preserve_errors=True), sheet.start[0]
                )
                yield (
                    name,
                    [
                        Row(n + 1, tuple([c if type(c) is float else _text(c) for c in row]))
                        for n, row in rows
                    ],
                )
    except UnpackedSizeError as error:
        raise LimitError(str(error)) from None
    except CompressionError as error:
        raise TableError(str(error)) from None
    except CalamineError as error:
        raise TableError(f"The workbook is damaged: {error!s:.100}.") from None


def _text(cell: Any) -> str:
    return cell.value if isinstance(cell, CellError) else unicodedata.normalize("NFC", str(cell))


def _check_extents(archive: zipfile.ZipFile) -> None:
    """Calamine allocates the rectangle around a sheet's cells, however few they are."""
    for name in archive.namelist():
        xml = read_member(archive, name)
        if b"sheetData" not in xml or not (_FAR_CELL.search(xml) or _UNPLACED_CELL.search(xml)):
            continue
        columns, height = {b""}, 0
        for cell in _FILLED_CELL.finditer(xml):
            columns.add(cell[1])
            height = max(height, int(cell[2]))
        letters = max(map(bytes.upper, columns), key=lambda column: (len(column), column))
        width = sum((letter - ord("@")) * 26**n for n, letter in enumerate(reversed(letters)))
        if _UNPLACED_CELL.search(xml):
            rows = re.split(rb"<(?:\w+:)?row\b", xml)
            width += max(len(_UNPLACED_CELL.findall(row)) for row in rows)
            height += len(rows)
        check_size((height, width), MAX_LISTED_CELLS)
