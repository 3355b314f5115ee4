"""The one reader and writer of users' tables."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.numerals import DecimalMark, decimal_mark_of, parse_number

LARGEST_FILE_BYTES = 100_000_000
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50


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


def read_text(path: Path) -> str:
    """A user's text file, in whichever encoding it was saved."""
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise InputError({str(path): f"is over the limit of {LARGEST_FILE_BYTES // 10**6} MB"})
        decoded = from_bytes(path.read_bytes()).best()
    except OSError as error:
        raise InputError({str(path): f"cannot be read: {error.strerror}"}) from None
    if decoded is None:
        raise InputError({str(path): "is not a text file; save it as CSV or plain text"})
    return str(decoded).lstrip("\ufeff")


def read_table(path: Path, known: Collection[str]) -> Table:
    """Read a delimited file whose header row has some of the `known` column names."""
    source, text = str(path), read_text(path)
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
    of_known = (cells[header] for header in cells if column_name(header) in known)
    return Table(source, cells, decimal_mark_of(chain.from_iterable(of_known)))


def check_distinct_headers(source: str, headers: Collection[object]) -> None:
    names = pd.Index([column_name(header) for header in headers])
    if names.has_duplicates:
        repeated = names[names.duplicated()][0]
        raise InputError({source: f"has two columns named {repeated!r}; remove or rename one"})


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def _find_header(source: str, text: str, known: Collection[str]) -> tuple[str, int]:
    """The separator and the line that show the most known column names."""
    start = text[:100_000]
    matches, _, line, separator = max(
        (
            (len({column_name(cell) for cell in row} & set(known)), len(row), -line, separator)
            for separator in _SEPARATORS
            for line, row in islice(_rows(start, separator), _LINES_ABOVE_HEADER)
        ),
        default=(0, 0, 0, ""),
    )
    if not matches:
        raise InputError({source: f"has no header row with any of: {', '.join(known)}"})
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
