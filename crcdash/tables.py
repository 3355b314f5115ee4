"""The one reader and writer of users' tables."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.numerals import DecimalMark, decimal_mark_of, parse_number
from crcdash.workbooks import WORKBOOK_SUFFIXES, sheet_as_text

LARGEST_FILE_BYTES = 100_000_000
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_NUMBER = re.compile(r"[\d.,;+-]+[eE][\d.,;eE+-]+")


@dataclass(frozen=True)
class Upload:
    """A file that came from a browser. It is never on disk."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Table:
    """A table's cells as text, indexed by line number, under headers as they were typed."""

    source: str
    cells: pd.DataFrame
    decimal_mark: DecimalMark | None
    row_word: str = "line"

    def error(self, row: object, header: str, problem: str) -> InputError:
        return InputError({f"{self.source}, {self.row_word} {row}, {header}": problem})

    def numbers(self, header: str) -> Floats:
        """A column as finite numbers, or an error that names the first line that is not one."""
        column = self.cells[header]
        if self.decimal_mark != ",":
            with suppress(ValueError, TypeError):
                numbers = column.to_numpy().astype(float)
                if np.isfinite(numbers).all():
                    return numbers
        return np.array([self._parse(row, header, text) for row, text in column.items()])

    def number(self, row: object, header: str) -> float:
        return self._parse(row, header, self.cells.loc[row, header])

    def _parse(self, row: object, header: str, cell: object) -> float:
        try:
            return parse_number(str(cell), self.decimal_mark)
        except ValueError as error:
            raise self.error(row, header, str(error)) from None


def column_name(header: object) -> str:
    """A header in the form that the docs use: `Onset max` is `onset_max`."""
    return re.sub(r"[\s_-]+", "_", str(header).strip().lower())


def read_bytes(file: Path | Upload) -> bytes:
    try:
        size = len(file.content) if isinstance(file, Upload) else file.stat().st_size
        if size > LARGEST_FILE_BYTES:
            raise InputError({str(file): f"is over the limit of {LARGEST_FILE_BYTES // 10**6} MB"})
        return file.content if isinstance(file, Upload) else file.read_bytes()
    except OSError as error:
        raise InputError({str(file): f"cannot be read: {error.strerror}"}) from None


def read_text(file: Path | Upload) -> str:
    """A user's text file, in whichever encoding it was saved."""
    decoded = from_bytes(read_bytes(file)).best()
    if decoded is None:
        raise InputError({str(file): "is not a text file; save it as CSV or plain text"})
    return str(decoded).lstrip("\ufeff")


def read_table(file: Path | Upload, known: Collection[str] = ()) -> Table:
    """Read a delimited file or a workbook. Its header row has some of the `known` column names,
    if any are given."""
    source, is_workbook = str(file), file.name.lower().endswith(WORKBOOK_SUFFIXES)
    text = sheet_as_text(source, read_bytes(file)) if is_workbook else read_text(file)
    try:
        separator, header_line = _find_header(source, text, known)
        rows = {line: row for line, row in _rows(text, separator) if line >= header_line}
    except csv.Error as error:
        raise InputError({source: f"is not a table: {error}"}) from None
    headers = rows.pop(header_line)
    rows = {
        line: row
        for line, row in rows.items()
        if any(row) and not row[0].startswith(("# ", "```")) and row != headers
    }
    if not rows:
        raise InputError({source: "has a header but no rows below it"})
    if rows[max(rows)][0].lower().rstrip(":") in ("total", "totals", "sum"):
        raise InputError({f"{source}, line {max(rows)}": "is a row of totals; remove it"})
    for line, row in rows.items():
        if any(row[len(headers) :]):
            raise InputError(
                {
                    f"{source}, line {line}": f"has {len(row)} cells under {len(headers)} headers; "
                    f"put quotes round any cell that holds {separator!r}"
                }
            )
        rows[line] = row[: len(headers)] + [""] * (len(headers) - len(row))
    cells = pd.DataFrame(list(rows.values()), index=list(rows), columns=headers, dtype=object)
    cells = cells.loc[:, [bool(h) or any(cells.iloc[:, i]) for i, h in enumerate(headers)]]
    check_distinct_headers(source, cells.columns)
    of_known = (cells[header] for header in cells if not known or column_name(header) in known)
    mark = decimal_mark_of(chain.from_iterable(of_known))
    # A workbook's numbers are written out with points, so 1.234 there is no thousand.
    return Table(source, cells, ".", "row") if is_workbook else Table(source, cells, mark)


def check_distinct_headers(source: str, headers: Collection[object]) -> None:
    names = pd.Index([column_name(header) for header in headers])
    if names.has_duplicates:
        repeated = names[names.duplicated()][0]
        raise InputError({source: f"has two columns named {repeated!r}; remove or rename one"})


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def _find_header(source: str, text: str, known: Collection[str]) -> tuple[str, int]:
    """The separator and the line that show the most known column names, or else the most names."""

    def names(row: list[str]) -> int:
        if known:
            return len({column_name(cell) for cell in row} & set(known))
        return sum(any(map(str.isalpha, cell)) and not _NUMBER.fullmatch(cell) for cell in row)

    matches, _, line, separator = max(
        (
            (names(row), len(row) if known else 0, -line, separator)
            for separator in _SEPARATORS
            for line, row in islice(_rows(text[:100_000], separator), _LINES_ABOVE_HEADER)
        ),
        default=(0, 0, 0, ""),
    )
    if not matches:
        wanted = f" with any of: {', '.join(islice(known, 12))}" if known else ""
        raise InputError({source: f"has no header row{wanted}"})
    return separator, -line


def to_csv(frame: pd.DataFrame) -> str:
    """CSV text in which no text cell or header can be taken for a spreadsheet formula."""
    safe = frame.rename(columns=_as_text)
    for header in safe.select_dtypes(exclude=["number", "bool"]):
        safe[header] = safe[header].map(_as_text)
    return safe.to_csv(index=False, lineterminator="\n")


def check_output_file(path: Path) -> None:
    """Refuse a path that could not be written, even once its folders are made."""
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError({str(path): "cannot be written; choose another place"})


def write_table(frame: pd.DataFrame, path: Path) -> None:
    path.write_text(to_csv(frame), encoding="utf-8", newline="")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and re.match(
        r"[=@\t\r]|[+-](?![\d.]+([eE][+-]?\d+)?$)", cell
    )
    return f"'{cell}" if is_formula else cell
