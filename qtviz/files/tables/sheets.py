"""The worksheets of an .xlsx file as rows of cells."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from qtviz.files.tables.arrays import unpack
from qtviz.files.tables.cells import Cells
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.table import MAX_LISTED_CELLS, Unreadable, check_size, listed

_FILLED_CELL = re.compile(
    rb"""\sr\s*=\s*["']([A-Za-z]{0,9})([0-9]{1,12})["'][^<>]*+(?<!/)>\s*<(?!/)"""
)
_UNPLACED_CELL = re.compile(rb"<(?:\w+:)?c(?![^<>]*\sr\s*=)[\s/>]")


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def read_sheets(
    data: bytes, archive: zipfile.ZipFile, options: ReadOptions, limit: int | None = None
) -> Iterator[tuple[str, Cells]]:
    """The first `limit` rows, or all, of the chosen sheet or of each visible one with any cells."""
    _check_extents(archive)
    point = "," if options.decimal == "comma" else "."
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if options.sheet:
            names = [n for n in book.sheet_names if n.casefold() == options.sheet.casefold()]
            if not names:
                raise Unreadable(
                    f"It has no sheet called {options.sheet!r}, only {listed(book.sheet_names)}."
                )
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is not None:
                rows = [
                    [_spelled(cell, point) for cell in row]
                    for row in sheet.to_python(nrows=limit, preserve_errors=True)
                ]
                first = sheet.start[0] + 1
                yield name, Cells(rows, list(range(first, first + len(rows))))
    except CalamineError as error:
        raise Unreadable(f"The workbook is damaged: {error!s:.100}.") from None


def _spelled(cell: Any, point: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", point)
    if isinstance(cell, CellError):
        return cell.value
    return unicodedata.normalize("NFC", str(cell))


def _check_extents(archive: zipfile.ZipFile) -> None:
    """Calamine allocates the rectangle around a sheet's cells, however few they are."""
    for name in archive.namelist():
        xml = unpack(archive, name)
        if b"sheetData" not in xml:
            continue
        places = _FILLED_CELL.findall(xml)
        letters = max(
            {column.upper() for column, _ in places}, key=lambda c: (len(c), c), default=b""
        )
        width = sum((letter - ord("@")) * 26**n for n, letter in enumerate(reversed(letters)))
        height = max((int(row) for row in {row for _, row in places}), default=0)
        if _UNPLACED_CELL.search(xml):
            rows = re.split(rb"<(?:\w+:)?row\b", xml)
            width += max(len(_UNPLACED_CELL.findall(row)) for row in rows)
            height += len(rows)
        check_size((height, width), MAX_LISTED_CELLS)
