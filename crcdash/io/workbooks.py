"""The sheet of a workbook that holds its table, as its author sees it, in CSV text."""

import csv
import io
import re
import zipfile
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from crcdash.errors import InputError
from crcdash.io.headers import Columns
from crcdash.io.sheet_markup import Markup, cell_name, markup_of
from crcdash.wording import listed, some_of

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")
_MAX_UNPACKED_BYTES = 500_000_000
_MAX_CELLS = 20_000_000
"""Both limits are judgements: they bound the memory that a small zipped file can claim."""
_UNREAD_IN_ODS = re.compile(
    rb'value-type="(percentage|error)"|rows-spanned="(?!1")|visibility="(collapse|filter)"'
)


def read_sheet(source: str, content: bytes, columns: Columns) -> tuple[str, list[str]]:
    """The text, and notes on how it was read. Formulas give saved values, and are never run."""
    try:
        package = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in package.filelist) > _MAX_UNPACKED_BYTES:
            raise InputError({source: f"unpacks to over {_MAX_UNPACKED_BYTES // 10**6} MB"})
        is_ods = "content.xml" in package.namelist()
        if is_ods and _UNREAD_IN_ODS.search(package.read("content.xml")):
            problem = "has percentages, errors, merged cells or hidden rows; save it as xlsx"
            raise InputError({source: problem})
        sheet, others = _best_sheet(content, columns, has_merges=not is_ods)
        if sheet is None:
            return "", []
        if (sheet.end[0] + 1) * (sheet.end[1] + 1) > _MAX_CELLS:
            raise InputError({source: f"has more than the limit of {_MAX_CELLS:,} cells"})
        markup = Markup() if is_ods else markup_of(package, sheet.name)
    except (CalamineError, zipfile.BadZipFile, ParseError, ExpatError, KeyError) as error:
        raise InputError({source: f"is not a readable workbook ({error}); save it again"}) from None
    rows = _as_shown(source, sheet, markup)
    if not is_ods:
        _fill_merged(rows, sheet.merged_cell_ranges)
    text = io.StringIO()
    csv.writer(text).writerows(rows)

    notes = []
    if others:
        notes.append(f"The sheet {sheet.name} was read, and not {listed(others)}.")
    if hidden := [str(row + 1) for row in markup.hidden_rows if row < len(rows) and any(rows[row])]:
        notes.append(f"Hidden rows were read too: {some_of(hidden)}.")
    return text.getvalue(), notes


def _best_sheet(content: bytes, columns: Columns, has_merges: bool) -> tuple[Any, list[str]]:
    """The first visible sheet that looks most like the table, and the others that look as much."""

    def likeness(sheet: Any) -> tuple[bool, bool]:
        # A cover sheet has no table, and a list of the columns names only one in each row.
        rows = sheet.to_python(nrows=50) if sheet.height * sheet.width <= _MAX_CELLS else []
        has_header = any(len(set(map(columns.name_for, row)) - {None}) > 1 for row in rows)
        return has_header, min(sheet.height, sheet.width) > 1

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    best, likenesses = None, {}
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
            if sheet.height:
                likenesses[sheet.name] = likeness(sheet)
                if best is None or likenesses[sheet.name] > likenesses[best.name]:
                    best = sheet
    alike = [name for name, each in likenesses.items() if each == max(likenesses.values())]
    return best, alike[1:]


def _as_shown(source: str, sheet: Any, markup: Markup) -> list[list[str]]:
    def refusal(row: int, column: int, problem: str) -> InputError:
        return InputError({f"{source}, sheet {sheet.name}, cell {cell_name(row, column)}": problem})

    if markup.unsaved_formulas:
        problem = "is a formula with no saved value; open the workbook and save it again"
        raise refusal(*markup.unsaved_formulas[0], problem)
    rows = []
    for at, cells in enumerate(sheet.to_python(skip_empty_area=False, preserve_errors=True)):
        if CellError in map(type, cells):
            column = list(map(type, cells)).index(CellError)
            raise refusal(at, column, f"holds the error {cells[column].value}; correct or clear it")
        rows.append([_cell_text(cell) for cell in cells])
        for column in markup.percent_columns.get(at, ()):
            if column < len(cells) and type(cells[column]) in (int, float):
                rows[-1][column] = f"{Decimal(repr(cells[column])).scaleb(2):f}%"
    return rows


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(str(cell).split())  # one line a row, so that messages name the sheet's rows


def _fill_merged(rows: list[list[str]], ranges: list[Any]) -> None:
    """A merged cell speaks for each cell that it covers, unless it is a title or a footnote."""
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and left < len(rows[top]) and sum(map(bool, rows[top])) > 1:
            text = rows[top][left]
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [text] * len(row[left : right + 1])
