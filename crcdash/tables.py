"""The one reader and writer of users' tables."""

import csv
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from crcdash.arrays import Flags, Floats
from crcdash.csv_text import to_csv
from crcdash.delimited import Delimited, column_name, delimited
from crcdash.errors import InputError
from crcdash.numerals import DecimalMark, decimal_mark_of, parse_number
from crcdash.workbooks import WORKBOOK_SUFFIXES, sheet_as_text

LARGEST_FILE_BYTES = 100_000_000
LARGEST_RECORDS_BYTES = 400_000_000
MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", ".", "?")
"""How programs and people write a missing value."""
_NOT_A_QUANTITY = re.compile(r"0\d+|\d{16,}")


@dataclass(frozen=True)
class Upload:
    """A file that came from a browser. It is never on disk."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Table:
    """A table's cells, indexed by line number, under headers as they were typed."""

    source: str
    cells: pd.DataFrame
    decimal_mark: DecimalMark | None
    row_word: str = "line"

    def error(self, row: object, header: str, problem: str) -> InputError:
        return InputError({f"{self.source}, {self.row_word} {row}, {header}": problem})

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
        try:
            return parse_number(str(cell), self.decimal_mark if isinstance(cell, str) else ".")
        except ValueError as error:
            raise self.error(row, header, str(error)) from None


def read_bytes(file: Path | Upload, largest: int | None = None) -> bytes:
    largest = largest or LARGEST_FILE_BYTES
    try:
        size = len(file.content) if isinstance(file, Upload) else file.stat().st_size
        if size > largest:
            raise InputError({str(file): f"is over the limit of {largest // 10**6} MB"})
        return file.content if isinstance(file, Upload) else file.read_bytes()
    except OSError as error:
        raise InputError({str(file): f"cannot be read: {error.strerror}"}) from None


def read_text(file: Path | Upload, largest: int | None = None) -> str:
    """A user's text file, in whichever encoding it was saved."""
    decoded = from_bytes(read_bytes(file, largest)).best()
    if decoded is None:
        raise InputError({str(file): "is not a text file; save it as CSV or plain text"})
    return str(decoded).lstrip("\ufeff")


def read_table(file: Path | Upload, known: Collection[str] = ()) -> Table:
    """Read a delimited file or a workbook, every cell as text. Its header row has some of the
    `known` column names, if any are given."""
    with _opened(file, known, LARGEST_FILE_BYTES) as text:
        cells = _tidied(text, text.body())
    of_known = (cells[header] for header in cells if not known or column_name(header) in known)
    return _table(file, cells, _mark_of(of_known))


def read_records(file: Path | Upload, known: Collection[str] = ()) -> Table:
    """As `read_table`, for a table that may run to millions of rows.

    A column of plain numbers is held as numbers, with NaN where one is missing. In other columns
    a missing value is "". Codes such as 007 stay text.
    """
    with _opened(file, known, LARGEST_RECORDS_BYTES) as text:
        mark = "." if _is_workbook(file) else _mark_of(text.first_rows)
        columns = enumerate(zip_longest(*text.first_rows, fillvalue=""))
        codes = [at for at, column in columns if any(map(_NOT_A_QUANTITY.fullmatch, column))]
        cells = _tidied(text, text.body(codes, na_values=MISSING, decimal=mark or "."))
    texts = (cells[header] for header in cells.select_dtypes(exclude="number"))
    return _table(file, cells, mark or _mark_of(texts))


def _is_workbook(file: Path | Upload) -> bool:
    return file.name.lower().endswith(WORKBOOK_SUFFIXES)


@contextmanager
def _opened(file: Path | Upload, known: Collection[str], largest: int) -> Iterator[Delimited]:
    source = str(file)
    content = (
        sheet_as_text(source, read_bytes(file), lambda cell: column_name(cell) in known)
        if _is_workbook(file)
        else read_text(file, largest)
    ).encode()
    try:
        yield delimited(source, content, known)
    except csv.Error as error:
        raise InputError({source: f"is not a table: {error}"}) from None


def _table(file: Path | Upload, cells: pd.DataFrame, mark: DecimalMark | None) -> Table:
    # A workbook's numbers are written out with points, so 1.234 there is no thousand.
    if _is_workbook(file):
        return Table(str(file), cells, ".", "row")
    return Table(str(file), cells, mark)


def _mark_of(runs: Iterable[Iterable[str]]) -> DecimalMark | None:
    return decimal_mark_of(cell for cell in chain.from_iterable(runs) if "." in cell or "," in cell)


def _filled(column: pd.Series) -> Flags:
    return column.to_numpy() != "" if column.dtype == object else column.notna().to_numpy()


def _tidied(text: Delimited, body: pd.DataFrame) -> pd.DataFrame:
    """Under its headers, without empty rows, comments, repeated headers or empty columns."""
    source, headers = text.source, text.headers
    filled = np.array([_filled(body[column]) for column in body])
    kept = np.logical_or.reduce(filled)
    if body[0].dtype == object:
        kept &= np.array([not cell.startswith(("# ", "```")) for cell in body[0].to_numpy()], bool)
    repeats = np.flatnonzero(kept)
    for at, header in enumerate(headers):
        repeats = repeats[body[at].to_numpy()[repeats] == header] if header else repeats
    kept[repeats] = False
    if not kept.any():
        raise InputError({source: "has a header but no rows below it"})
    if not kept.all():
        body, filled = body[kept], filled[:, kept]
    if str(body.iloc[-1, 0]).lower().rstrip(":") in ("total", "totals", "sum"):
        raise InputError({f"{source}, line {body.index[-1]}": "is a row of totals; remove it"})
    for row in np.flatnonzero(filled[len(headers) :].any(axis=0))[:1]:
        problem = (
            f"has {np.flatnonzero(filled[:, row])[-1] + 1} cells under {len(headers)} headers; "
            f"put quotes round any cell that holds {text.separator!r}"
        )
        raise InputError({f"{source}, line {body.index[row]}": problem})
    used = [at for at, header in enumerate(headers) if header or filled[at].any()]
    check_distinct_headers(source, [headers[at] for at in used])
    return body[used].set_axis([headers[at] for at in used], axis=1)


def check_distinct_headers(source: str, headers: Collection[object]) -> None:
    names = pd.Index([column_name(header) for header in headers])
    if names.has_duplicates:
        repeated = names[names.duplicated()][0]
        raise InputError({source: f"has two columns named {repeated!r}; remove or rename one"})


def check_output_file(path: Path) -> None:
    """Refuse a path that could not be written, even once its folders are made."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError({str(path): "cannot be written; choose another place"})


def write_table(frame: pd.DataFrame, path: Path) -> None:
    path.write_text(to_csv(frame), encoding="utf-8", newline="")
