"""The one reader and writer of users' tables."""

import csv
import math
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats
from crcdash.errors import InputError, InputWarning
from crcdash.io import numerals
from crcdash.io.csv_text import to_csv
from crcdash.io.delimited import Delimited, delimited
from crcdash.io.headers import Columns, check_distinct_headers, column_name, without_unit
from crcdash.io.workbooks import WORKBOOK_SUFFIXES, read_sheet
from crcdash.wording import some_of

MAX_FILE_BYTES = 100_000_000
"""A judgement: every cell is held as text, which takes many times the file's size."""
MAX_RECORDS_BYTES = 400_000_000
"""A judgement: larger, since columns of numbers are held as numbers."""
ANY_COLUMNS = Columns()
_NOT_A_QUANTITY = re.compile(r"0\d+|\d{16,}")
_ALWAYS_MISSING = numerals.MISSING - numerals.LABELS_TOO
_MISSING_AS_SPELT = {"NaN"} | {s for w in _ALWAYS_MISSING for s in (w, w.upper(), w.title())}


@dataclass(frozen=True)
class Upload:
    """A file that came from a browser. It is never on disk."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


TableSource: TypeAlias = Path | Upload | pd.DataFrame


@dataclass(frozen=True)
class Table:
    """A table's cells, indexed by line number, under headers as they were typed."""

    source: str
    cells: pd.DataFrame
    decimal_mark: numerals.DecimalMark | None
    row_word: str = "line"
    notes: tuple[str, ...] = ()
    """What was passed over, or was read though hidden."""
    title: str = ""

    def place(self, row: object) -> str:
        return f"{self.source}, {self.row_word} {row}"

    def error(self, row: object, header: str, problem: str) -> InputError:
        return InputError({f"{self.place(row)}, {header}": problem})

    def column_error(self, header: str, problem: str) -> InputError:
        return InputError({f"{self.source}, column {header or 'with no header'}": problem})

    @cached_property
    def _headers_by_name(self) -> dict[str, str]:
        bare = pd.Series({h: column_name(without_unit(h)) for h in self.cells}, dtype=object)
        distinct = bare.drop_duplicates(keep=False)
        exact = {column_name(header): header for header in self.cells}
        return {name: header for header, name in distinct.items()} | exact

    def find(self, name: str) -> str | None:
        """The header that stands for a name, whatever its case, spacing or bracketed unit."""
        return self._headers_by_name.get(column_name(name))

    def filled(self, header: str) -> pd.Series:
        """A column of text, without its missing values."""
        return self.cells[header][~self.cells[header].str.lower().isin(numerals.MISSING)]

    def has_numbers(self, header: str) -> bool:
        """Whether most of a text column's first values are numbers."""
        first = self.filled(header).head(200)
        return bool(first.map(numerals.is_number).astype(float).mean() > 0.5)

    def notes_with_unused(self, used: Iterable[str]) -> list[str]:
        unused = [h or "the column with no header" for h in self.cells.columns.drop(list(used))]
        return [*self.notes, f"Not used: {some_of(unused, 30)}."] if unused else [*self.notes]

    def numbers(self, header: str) -> Floats:
        """A column as finite numbers, or an error that names the first line that is not one."""
        column = self.cells[header]
        if self.decimal_mark != "," or column.dtype != object:
            with suppress(ValueError, TypeError):
                numbers = column.to_numpy().astype(float)
                if np.isfinite(numbers).all():
                    return numbers
        return np.array([self._parse(row, header, text) for row, text in column.items()])

    def number(self, row: object, header: str) -> float:
        return self._parse(row, header, self.cells.loc[row, header])

    def _parse(self, row: object, header: str, cell: object) -> float:
        text, mark = str(cell), self.decimal_mark if isinstance(cell, str) else "."
        try:
            if text.endswith("%"):
                return float(f"{numerals.parse_number(text[:-1], mark) / 100:.15g}")
            return numerals.parse_number(text, mark)
        except ValueError as error:
            raise self.error(row, header, str(error)) from None


def mention(source: str, notes: Iterable[str]) -> None:
    """Tell a user of Python or the command line how a table was read."""
    for note in notes:
        warnings.warn(f"{source}: {note}", InputWarning, stacklevel=2)


def read_bytes(file: Path | Upload, largest: int | None = None) -> bytes:
    largest = largest or MAX_FILE_BYTES
    try:
        size = len(file.content) if isinstance(file, Upload) else file.stat().st_size
        if size > largest:
            raise InputError({str(file): f"is over the limit of {largest // 10**6} MB"})
        return file.content if isinstance(file, Upload) else file.read_bytes()
    except OSError as error:
        raise InputError({str(file): f"cannot be read: {error.strerror}"}) from None


def _read_text(file: Path | Upload, largest: int) -> str:
    from bs4 import UnicodeDammit

    content = read_bytes(file, largest)
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError({str(file): "is not a text file; save it as CSV or xlsx"})
    return text.lstrip("\ufeff")


def read_table(source: TableSource, columns: Columns = ANY_COLUMNS, name: str = "table") -> Table:
    """Read delimited text, a workbook or a DataFrame, every cell as text.

    Args:
        source: A file, whose header row has some of `columns` if any are declared; or a DataFrame.
        columns: What this kind of table may hold.
        name: What messages call a DataFrame.
    """
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, name)
    with _opened(source, columns, MAX_FILE_BYTES) as (text, notes):
        table = _tidied(text, text.body(), columns, notes)
    known = (table.cells[h] for h in table.cells if not columns.names or columns.name_for(h))
    return _with_mark(source, table, _mark_of(known))


def read_records(file: Path | Upload, columns: Columns = ANY_COLUMNS) -> Table:
    """As `read_table`, for a table that may run to millions of rows.

    A column of plain numbers is held as numbers, with NaN where one is missing. In other columns
    a missing value is "". Codes such as 007 stay text.
    """
    with _opened(file, columns, MAX_RECORDS_BYTES) as (text, notes):
        mark = "." if _is_workbook(file) else _mark_of(text.first_rows)
        first = enumerate(zip_longest(*text.first_rows, fillvalue=""))
        codes = [at for at, column in first if any(map(_NOT_A_QUANTITY.fullmatch, column))]
        body = text.body(codes, na_values=_MISSING_AS_SPELT, decimal=mark or ".")
        table = _tidied(text, body, ANY_COLUMNS, notes)
    texts = (table.cells[header] for header in table.cells.select_dtypes(exclude="number"))
    return _with_mark(file, table, mark or _mark_of(texts))


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    if not pd.api.types.is_integer_dtype(frame.index) or frame.index.name:
        frame = frame.rename_axis([each or "" for each in frame.index.names])
        frame = frame.reset_index(allow_duplicates=True)
    check_distinct_headers(name, frame.columns)
    cells = frame.astype(object).where(frame.notna(), "").map(cell_text).astype(object)
    return Table(name, cells.rename(columns=str).reset_index(drop=True), None, row_word="row")


def cell_text(cell: object) -> str:
    """As it would be typed: 3.0 is 3, and NaN is empty."""
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    return str(cell).strip()


def _is_workbook(file: Path | Upload) -> bool:
    return file.name.lower().endswith(WORKBOOK_SUFFIXES)


@contextmanager
def _opened(
    file: Path | Upload, columns: Columns, largest: int
) -> Iterator[tuple[Delimited, list[str]]]:
    source = str(file)
    if _is_workbook(file):
        text, notes = read_sheet(source, read_bytes(file), columns)
    else:
        text, notes = _read_text(file, largest), []
    try:
        yield delimited(source, text.encode(), columns), notes
    except csv.Error as error:
        raise InputError({source: f"is not a table: {error}"}) from None


def _with_mark(file: Path | Upload, table: Table, mark: numerals.DecimalMark | None) -> Table:
    # A workbook's numbers are written out with points, so 1.234 there is no thousand.
    if _is_workbook(file):
        return replace(table, decimal_mark=".", row_word="row")
    return replace(table, decimal_mark=mark)


def _mark_of(runs: Iterable[Iterable[str]]) -> numerals.DecimalMark | None:
    cells = chain.from_iterable(runs)
    return numerals.decimal_mark_of(cell for cell in cells if "." in cell or "," in cell)


def _filled(column: pd.Series) -> Flags:
    return column.to_numpy() != "" if column.dtype == object else column.notna().to_numpy()


def _comments(body: pd.DataFrame, filled: Flags) -> Flags:
    """Rows that start as a comment does, unless they are filled like the rest: `# of deaths,12`."""
    if body[0].dtype != object:
        return np.zeros(len(body), bool)
    marked = np.array([cell.startswith(("# ", "```")) for cell in body[0].to_numpy()], bool)
    if marked.any():
        counts = filled.sum(axis=0)
        others = counts[~marked & (counts > 0)]
        for row in np.flatnonzero(marked & (counts >= min(others, default=2))):
            marked[row] = not any(numerals.is_number(str(cell)) for cell in body.iloc[row, 1:])
    return marked


def _tidied(text: Delimited, body: pd.DataFrame, columns: Columns, notes: list[str]) -> Table:
    """Under its headers, without empty rows, comments, repeated headers or empty columns."""
    source, headers = text.source, text.headers
    filled = np.array([_filled(body[column]) for column in body])
    comments = _comments(body, filled)
    kept = np.logical_or.reduce(filled) & ~comments
    repeats = np.flatnonzero(kept)
    for at, header in enumerate(headers):
        repeats = repeats[body[at].to_numpy()[repeats] == header] if header else repeats
    kept[repeats] = False
    if not kept.any():
        raise InputError({source: "has a header but no rows below it"})
    if skipped := [*text.skipped_lines, *body.index[comments]]:
        notes = [*notes, f"Taken for titles or comments: line {some_of([*map(str, skipped)])}."]
    if not kept.all():
        body, filled = body[kept], filled[:, kept]
    # Where rows have names, one may well be called total.
    is_total = str(body.iloc[-1, 0]).lower().rstrip(":") in ("total", "totals", "sum")
    if is_total and "name" not in columns.names:
        raise InputError({f"{source}, line {body.index[-1]}": "is a row of totals; remove it"})
    if len(overfull := np.flatnonzero(filled[len(headers) :].any(axis=0))):
        problem = (
            f"has {np.flatnonzero(filled[:, overfull[0]])[-1] + 1} cells under {len(headers)} "
            f"headers; put quotes round any cell that holds {text.separator!r}"
        )
        raise InputError({f"{source}, line {body.index[overfull[0]]}": problem})
    used = [at for at, header in enumerate(headers) if header or filled[at].any()]
    names = [headers[at] for at in used]
    # Columns that are not asked for may differ in case alone, as lx and Lx do.
    exempt = {h for h in names if columns.names and not columns.name_for(h) and names.count(h) == 1}
    check_distinct_headers(source, [header for header in names if header not in exempt])
    cells = body[used].set_axis(names, axis=1)
    return Table(source, cells, None, notes=tuple(notes), title=text.title)


def check_output_file(path: Path) -> None:
    """Refuse a path that could not be written, even once its folders are made."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError({str(path): "cannot be written; choose another place"})


def write_table(frame: pd.DataFrame, path: Path) -> None:
    path.write_text(to_csv(frame), encoding="utf-8", newline="")
