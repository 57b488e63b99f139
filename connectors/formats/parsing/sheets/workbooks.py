"""Workbooks, opened as grids of text."""

import io
import re
import zipfile
import zlib
from datetime import datetime, timedelta

from ...reading import MAX_BYTES, Source, check_size, listing
from .grid import Grid

WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_EMPTY_CELLS = 5_000_000

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>/]*>(?!</)""")


def workbook_grid(source: Source, content: bytes) -> Grid:
    """The sheet that the options name, or else the largest."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(WORKBOOK[0]):
            _check_package(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names, wanted = book.sheet_names, source.options.sheet
        if wanted is not None and wanted not in names:
            raise ValueError(f"no sheet {wanted!r} among {listing(names)}")
        chosen = [wanted] if wanted else names
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in chosen]
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except (CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise ValueError(f"this is no readable workbook: {error}") from None
    if sum(other.height > 1 for other in sheets) > 1:
        source.note(f"of the sheets {listing(names)}, {sheet.name} is read (see --sheet)")
    check_size(sheet.total_height, sheet.total_width)
    return Grid.of([list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False)])


def _check_package(package: zipfile.ZipFile) -> None:
    """Before a sheet is opened, which takes memory for each cell up to the last that is filled."""
    if sum(part.file_size for part in package.filelist) > MAX_BYTES:
        raise ValueError(f"the workbook unpacks to over {MAX_BYTES >> 20} MiB, the limit")
    for name in package.namelist():
        if "worksheets/" not in name or not (cells := _FILLED_CELL.findall(package.read(name))):
            continue
        letters = max({cell[0] for cell in cells}, key=lambda column: (len(column), column))
        columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
        rows = max(map(int, {cell[1] for cell in cells}))
        if rows * columns - len(cells) > max(MAX_EMPTY_CELLS, 4 * len(cells)):
            raise ValueError(
                f"a sheet reaches to {letters.decode()}{rows} with only {len(cells):,} cells "
                f"filled, over the limit of {MAX_EMPTY_CELLS:,} empty cells: delete the stray ones"
            )
        check_size(rows, columns)


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime) and not 1000 < cell.microsecond < 999_000:
        # A workbook counts days in floating point, so 03:00 may come as 02:59:59.999.
        cell = (cell + timedelta(milliseconds=1)).replace(microsecond=0)
    return str(cell)
