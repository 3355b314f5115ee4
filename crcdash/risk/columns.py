"""A column of a user's table as numbers or as labels, with its missing values marked."""

import math
import re
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats, Ints
from crcdash.errors import InputError
from crcdash.io.numerals import LABELS_TOO, MISSING, DecimalMark, decimal_mark_of, parse_number
from crcdash.io.tables import Table, cell_text
from crcdash.study.fields import suggestion

_WITH_UNIT = re.compile(r"([$€£]?)-?[\d.,]+((?: ?[^\W\d][^\d,;]*| ?[$€£])?)")
_MAX_NAMED_AMOUNTS = 5
"""So few doses, say, are better taken as categories. The number is a judgement."""
_TRIAL_CELLS = 1_000
"""A judgement: enough to show how a column is written, without parsing all of it."""


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN where a cell is missing or unreadable."""
    has_percent_sign: Flags
    unreadable: Flags


@dataclass(frozen=True)
class Labels:
    codes: Ints
    """Positions in `names`, and -1 where a cell is missing."""
    names: tuple[str, ...]
    """Sorted, so that they do not depend on the order of the rows."""


def header_in(table: Table, name: str) -> str:
    """The table's own spelling of a column's name."""
    if (header := table.find(name)) is None:
        remedy = suggestion(name, list(table.cells))[:400]
        raise InputError({table.source: f"has no column {name!r}; {remedy}"})
    return header


def numbers_in(table: Table, header: str, may_have_unit: bool = True) -> Numbers:
    column = table.cells[header]
    if column.dtype.kind in "iuf":
        none = np.zeros(len(column), dtype=bool)
        return Numbers(column.to_numpy(np.float64, na_value=np.nan), none, none)
    codes, texts = _distinct(column)
    bare = _without_unit(texts) if may_have_unit else texts
    # A column that was pasted in may have another decimal mark than the rest.
    mark = decimal_mark_of(bare[:_TRIAL_CELLS]) or table.decimal_mark
    values = np.array([_number(text, mark) for text in bare])
    has_sign = np.array([text.endswith("%") for text in texts])
    is_present = np.array([text.lower() not in MISSING for text in texts])
    return Numbers(values[codes], has_sign[codes], (np.isnan(values) & is_present)[codes])


def holds_numbers(table: Table, header: str) -> bool:
    """Whether nine in ten of its filled cells are numbers."""
    column = table.cells[header]
    if column.dtype.kind in "iuf":
        return True
    # A trial spares parsing a million names.
    for cells in (column.iloc[:: len(column) // _TRIAL_CELLS + 1], column):
        found = numbers_in(Table(table.source, cells.to_frame(), table.decimal_mark), header)
        read, unread = np.isfinite(found.values).sum(), found.unreadable.sum()
        if unread > read:
            return False
    return bool(read >= 9 * unread)


def labels_in(table: Table, header: str) -> Labels:
    """Spellings of one label are merged: Yes and yes, or 1 and 1.0."""
    codes, texts = _distinct(table.cells[header])
    keys = [label_key(text, table.decimal_mark) for text in texts]
    spellings = sorted(zip(texts, keys, strict=True), key=lambda pair: (len(pair[0]), pair[0]))
    missing = MISSING - (LABELS_TOO if "+" in texts else LABELS_TOO - {"-"})
    names = {key: text for text, key in reversed(spellings) if text.lower() not in missing}
    order = sorted(names, key=lambda key: (isinstance(key, str), key))
    position = {key: at for at, key in enumerate(order)}
    recoded = np.array([position.get(key, -1) for key in keys], dtype=np.int64)
    return Labels(recoded[codes], tuple(names[key] for key in order))


def label_key(label: object, mark: DecimalMark | None = None) -> str | float:
    text = cell_text(label)
    number = _number(text, mark) if text[-1:].isdigit() else math.nan
    words = normalize("NFKC", text).casefold().rstrip(".").split()
    return " ".join(words) if math.isnan(number) else number


def _distinct(column: pd.Series) -> tuple[Ints, list[str]]:
    """The last text is empty, and is what the code -1 of a missing cell picks."""
    codes, cells = pd.factorize(column)
    return codes, [*map(cell_text, cells.tolist()), ""]


def _without_unit(texts: list[str]) -> list[str]:
    """63 kg is 63 if the other cells are in kg too."""
    found = [_WITH_UNIT.fullmatch(t) for t in texts[:_TRIAL_CELLS] if t.lower() not in MISSING]
    units = {(each[1], each[2]) if each else None for each in found}
    if len(units) != 1 or (unit := units.pop()) is None or len(found) <= _MAX_NAMED_AMOUNTS:
        return texts
    return [text.removeprefix(unit[0]).removesuffix(unit[1]) for text in texts]


def _number(text: str, mark: DecimalMark | None) -> float:
    try:
        return parse_number(text.removesuffix("%").rstrip(), mark)
    except ValueError:
        return math.nan
