"""The sheet of a workbook that holds its table, as CSV text, for the table reader."""

import csv
import io
import zipfile
from collections.abc import Callable
from typing import Any

from crcdash.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")
_LARGEST_UNPACKED_BYTES = 500_000_000
_MOST_CELLS = 20_000_000


def sheet_as_text(source: str, content: bytes, is_known: Callable[[object], bool]) -> str:
    """Formulas give their saved values, and are never evaluated."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).filelist)
        if unpacked > _LARGEST_UNPACKED_BYTES:
            raise InputError({source: f"unpacks to over {_LARGEST_UNPACKED_BYTES // 10**6} MB"})
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        filled = (sheet for sheet in sheets if sheet.height)
        sheet = max(filled, key=lambda sheet: _promise(sheet, is_known), default=None)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError({source: f"is not a readable workbook ({error}); save it again"}) from None
    if sheet and (sheet.total_height + 1) * (sheet.total_width + 1) > _MOST_CELLS:
        raise InputError({source: f"has more than the limit of {_MOST_CELLS:,} cells"})
    text = io.StringIO()
    for row in sheet.to_python(skip_empty_area=False) if sheet else []:
        csv.writer(text).writerow(map(_cell_text, row))
    return text.getvalue()


def _promise(sheet: Any, is_known: Callable[[object], bool]) -> tuple[bool, bool]:
    """A cover sheet has no table, and a list of the columns names only one in each row."""
    rows = sheet.to_python(nrows=50) if sheet.height * sheet.width <= _MOST_CELLS else []
    return any(sum(map(is_known, row)) > 1 for row in rows), min(sheet.height, sheet.width) > 1


def _cell_text(cell: object) -> str:
    text = repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return " ".join(text.split())  # one line a row, so that messages name the sheet's own rows
