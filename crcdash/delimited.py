"""From delimited text to a header and the rows below it, for the table reader."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from crcdash.errors import InputError

MOST_CELLS = 60_000_000
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 50
_FIRST_ROWS = 200
_HEAD_BYTES = 2_000_000
_NUMBER = re.compile(r"[\d.,;+-]+[eE][\d.,;eE+-]+")


def column_name(header: object) -> str:
    """A header in the form that the docs use: `Onset max` is `onset_max`."""
    return re.sub(r"[\s_-]+", "_", str(header).strip().lower())


@dataclass(frozen=True)
class Delimited:
    source: str
    content: bytes
    """UTF-8, with bare line feeds."""
    separator: str
    header_line: int
    headers: list[str]
    first_rows: list[list[str]]

    def body(self, text_columns: Collection[int] | None = None, **parsing: Any) -> pd.DataFrame:
        """The rows by line number, under numbered columns, which may outnumber the headers.

        Text is stripped, and is "" where a cell is empty. Only columns that are not among
        `text_columns` may come as numbers; without it, all are text.
        """
        width = max(map(len, [self.headers, *self.first_rows]))
        try:
            frame = self._parsed(width, text_columns, parsing)
        except pd.errors.ParserError:
            width = max(len(row) for _, row in _rows(self.content.decode(), self.separator))
            try:
                frame = self._parsed(width, text_columns, parsing)
            except pd.errors.ParserError:
                problem = 'has a quotation mark (") that is never closed'
                raise InputError({self.source: problem}) from None
        texts = list(frame.select_dtypes(exclude="number"))
        lines = np.ones(len(frame), dtype=np.int64)
        if self.header_line + len(frame) < self._lines:  # some cells hold line breaks
            for column in texts:
                lines += [
                    cell.count("\n") if isinstance(cell, str) else 0 for cell in frame[column]
                ]
        for column in texts:
            frame[column] = _stripped(frame[column])
        return frame.set_axis(self.header_line + lines.cumsum())

    @property
    def _lines(self) -> int:
        return self.content.count(b"\n") + (not self.content.endswith(b"\n"))

    def _parsed(
        self, width: int, text_columns: Collection[int] | None, parsing: dict[str, Any]
    ) -> pd.DataFrame:
        if width * self._lines > MOST_CELLS:
            raise InputError({self.source: f"has more than the limit of {MOST_CELLS:,} cells"})
        stream = io.BytesIO(self.content)
        for _ in range(self.header_line):
            stream.readline()
        return pd.read_csv(
            stream,
            sep=self.separator,
            names=range(width),
            dtype=object if text_columns is None else dict.fromkeys(text_columns, object),
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            **parsing,
        )


def delimited(source: str, content: bytes, known: Collection[str]) -> Delimited:
    """Raises `csv.Error` for what is not a table."""
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    head = content[:_HEAD_BYTES].decode(errors="ignore")
    separator, line = _find_header(source, head[:100_000], known)
    rows = (row for at, row in _rows(head, separator) if at >= line)
    return Delimited(source, content, separator, line, next(rows), list(islice(rows, _FIRST_ROWS)))


def _stripped(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column.to_numpy())
    texts = np.array([*(str(cell).strip() for cell in distinct), ""], dtype=object)
    return pd.Series(texts[codes], index=column.index, dtype=object)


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
            for line, row in islice(_rows(text, separator), _LINES_ABOVE_HEADER)
        ),
        default=(0, 0, 0, ""),
    )
    if not matches:
        wanted = f" with any of: {', '.join(islice(known, 12))}" if known else ""
        raise InputError({source: f"has no header row{wanted}"})
    return separator, -line
