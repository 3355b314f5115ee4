"""From delimited text to a header and the rows below it, for the table reader."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from crcdash.errors import InputError
from crcdash.io.headers import Columns
from crcdash.io.numerals import is_missing, is_number

MAX_CELLS = 60_000_000
"""A judgement: it bounds the memory that a small file with one very wide row could take."""
_SEPARATORS = ",;\t|"
_SPACES = " "
_LINES_ABOVE_HEADER = 50
_FIRST_ROWS = 200
_HEAD_BYTES = 2_000_000
"""These three are judgements: looking further copes with odder files, and slows every read."""
_NUMBER = re.compile(r"[\d.,;+-]+[eE][\d.,;eE+-]+")


@dataclass(frozen=True)
class Delimited:
    source: str
    content: bytes
    """UTF-8, with bare line feeds."""
    separator: str
    header_line: int
    headers: list[str]
    first_rows: list[list[str]]
    title: str
    """Whatever stands above the header."""
    skipped_lines: list[int]
    """Above the header, those that are too full to be titles."""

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
                lines += [c.count("\n") if isinstance(c, str) else 0 for c in frame[column]]
        for column in texts:
            frame[column] = _stripped(frame[column])
        return frame.set_axis(self.header_line + lines.cumsum())

    @property
    def _lines(self) -> int:
        return self.content.count(b"\n") + (not self.content.endswith(b"\n"))

    def _parsed(
        self, width: int, text_columns: Collection[int] | None, parsing: dict[str, Any]
    ) -> pd.DataFrame:
        if width * self._lines > MAX_CELLS:
            raise InputError({self.source: f"has more than the limit of {MAX_CELLS:,} cells"})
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


def delimited(source: str, content: bytes, columns: Columns) -> Delimited:
    """Raises `csv.Error` for what is not a table."""
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator, line = _find_header(source, content[:100_000].decode(errors="ignore"), columns)
    if separator == _SPACES:
        content, separator = _with_tabs(source, content.decode(), line).encode(), "\t"
    head = content[:_HEAD_BYTES].decode(errors="ignore")
    rows = list(islice(_rows(head, separator), line + _FIRST_ROWS))
    headers, *first_rows = (row for at, row in rows if at >= line)
    if _has_row_names(headers, first_rows, separator, head.split("\n", line)[-1]):
        headers = ["", *headers]
    width = max(sum(map(bool, headers)), 2)
    above = [(at, row) for at, row in rows if at < line]
    skipped = [at for at, row in above if sum(map(bool, row)) >= width and any(map(is_number, row))]
    title = " ".join(cell for _, row in above for cell in row)
    return Delimited(source, content, separator, line, headers, first_rows, title, skipped)


def _has_row_names(headers: list[str], rows: list[list[str]], separator: str, body: str) -> bool:
    """R's `write.table` starts each row with its name, and gives that column no header."""
    rows = [row for row in rows if row]
    names = {row[0] for row in rows if len(row) == len(headers) + 1}
    if len(names) < len(rows) or not any(row[-1] for row in rows):
        return False
    signs = body.startswith('"'), all(map(str.isdigit, names))
    # Between commas, the extra cell is more often the end of a number with a decimal comma.
    return all(signs) if separator == "," else any(signs)


def _with_tabs(source: str, text: str, header_line: int) -> str:
    """A table that is aligned with spaces. An empty cell would shift the rest, so is refused."""
    tabbed, width = io.StringIO(), 0
    writer = csv.writer(tabbed, delimiter="\t", lineterminator="\n")
    for line, row in _rows(text, _SPACES):
        if line < header_line or row[:1] == ["#"]:
            row = [" ".join(row)]
        elif row and len(row) < width:
            problem = f"has {len(row)} cells where others have {width}; write NA for an empty one"
            raise InputError({f"{source}, line {line}": problem})
        else:
            width = max(width, len(row))
        writer.writerow(row)
    return tabbed.getvalue()


def _stripped(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column.to_numpy())
    texts = np.array([*(str(cell).strip() for cell in distinct), ""], dtype=object)
    return pd.Series(texts[codes], index=column.index, dtype=object)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == _SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def _find_header(source: str, text: str, columns: Columns) -> tuple[str, int]:
    """The separator and the line that show the most known columns, or else the most names."""

    def names(row: list[str]) -> int:
        if columns.names:
            return len(set(map(columns.name_for, row)) - {None})
        words = (cell for cell in row if any(map(str.isalpha, cell)) and not is_missing(cell))
        return len({cell for cell in words if not _NUMBER.fullmatch(cell)})

    def first_rows(separator: str) -> list[tuple[int, list[str]]]:
        return list(islice(_rows(text, separator), _LINES_ABOVE_HEADER))

    candidates = [(sep, line, row) for sep in _SEPARATORS for line, row in first_rows(sep)]
    # Any text splits at its spaces, so a header also needs a row of numbers as wide below it.
    split = {line for _, line, row in candidates if len(row) > 1}
    spaced = [(line, row) for line, row in first_rows(_SPACES) if row]
    candidates += [
        (_SPACES, line, row)
        for (line, row), (_, below) in pairwise(spaced)
        if line not in split and len(below) - len(row) in (0, 1) and any(map(is_number, below))
    ]
    separator, line, row = max(
        candidates,
        key=lambda c: (names(c[2]), len(c[2]) if columns.names else 0, -c[1]),
        default=("", 0, []),
    )
    if not names(row):
        wanted = f" with any of: {', '.join(columns.names[:12])}" if columns.names else ""
        raise InputError({source: f"has no header row{wanted}"})
    return separator, line
