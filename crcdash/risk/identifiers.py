"""Telling row numbers and identifiers from features.

A file is often sorted by outcome before it is numbered, so an identifier that is taken for a
feature makes any model look wrong.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import bdtr

from crcdash.arrays import Floats
from crcdash.io.id_columns import identifies_person, is_unnamed
from crcdash.io.tables import Table, cell_text
from crcdash.risk.columns import holds_numbers, numbers_in

_CODE = re.compile(r"(?=.*\d)[\w-]+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?-\w{1,3}-\d{2,4}")
_DIGITS_ONLY = re.compile(r"0\d{4,}|\d{16,}")
_TRIAL_ROWS = 1_000
_MIN_ROWS = 10
"""A judgement: fewer values show no pattern."""
_MIN_ROWS_FOR_SHAPE = 100
"""A judgement: in a smaller sample, a measurement may look evenly spread by chance."""
_MAX_ROWS_PER_PERSON = 20
"""A judgement: it allows repeat visits. Values that repeat more are taken for a feature's."""
_MAX_CHANCE = 1e-4
"""A judgement: small, since conclusive evidence overrules a user who names a feature."""
_MAX_RANGE_IN_SDS = 3.8
"""Evenly spread numbers span 3.5 standard deviations, and a hundred normal ones about 5."""


@dataclass(frozen=True)
class Evidence:
    reason: str
    """Completes a sentence that starts with "it"."""
    is_conclusive: bool = False
    """If not, a user who names the column as a feature is believed."""


def identifier_evidence(table: Table, header: str) -> Evidence | None:
    """Why a column is taken for an identifier, if it is."""
    if is_unnamed(header):
        return Evidence("has no name, like a column of row names")
    if identifies_person(header):
        return Evidence("is named like an identifier")
    return evidence_in_values(table, header)


def evidence_in_values(table: Table, header: str) -> Evidence | None:
    column = table.cells[header]
    # A trial spares parsing and sorting a million cells of an ordinary feature.
    cells = column.iloc[:: len(column) // _TRIAL_ROWS + 1]
    if len(column) < _MIN_ROWS or cells.nunique() * _MAX_ROWS_PER_PERSON < len(cells):
        return None
    trial = replace(table, cells=cells.to_frame())
    is_numeric = holds_numbers(trial, header)
    if cells.dtype.kind not in "iuf" and _are_codes(cells, is_numeric):
        return Evidence("holds a different code for most people, like an identifier", True)
    sample = _whole_numbers(trial, header) if is_numeric else None
    if sample is None or np.ptp(sample) * _MAX_ROWS_PER_PERSON < len(column):
        return None
    numbers = _whole_numbers(table, header)
    return None if numbers is None else _evidence_in_numbers(numbers)


def _are_codes(cells: pd.Series, is_numeric: bool) -> bool:
    """Such as P0042 or a UUID; or digits that are padded with zeros, or too many for a number."""
    texts = [text for text in map(cell_text, cells.dropna()) if text]
    if 2 * len(set(texts)) <= len(texts):
        return False
    if is_numeric:
        return any(map(_DIGITS_ONLY.fullmatch, texts)) and all(map(str.isdigit, texts))
    codes = sum(bool(_CODE.fullmatch(text) and not _DATE.match(text)) for text in texts)
    return codes > 0.9 * len(texts)


def _whole_numbers(table: Table, header: str) -> Floats | None:
    values = numbers_in(table, header, may_have_unit=False).values
    known = values[np.isfinite(values)]
    is_whole = (known == known.round()) & (np.abs(known) < 2**62)
    return known if len(known) >= _MIN_ROWS and is_whole.all() else None


def _evidence_in_numbers(numbers: Floats) -> Evidence | None:
    gaps = np.diff(np.sort(numbers)).astype(np.int64)
    steps = gaps[gaps > 0]
    if len(steps) + 1 < _MIN_ROWS:
        return None
    unit, repeats = np.gcd.reduce(steps), len(gaps) - len(steps)
    neighbours, distinct = int((steps == unit).sum()), len(steps) + 1
    # Whatever its distribution, a measurement repeats a value at least half as often as it takes
    # two neighbouring ones. Numbers that were handed out, in any order and with any gaps, do not.
    if bdtr(repeats, repeats + neighbours, 1 / 3) < _MAX_CHANCE:
        return Evidence("numbers the rows or the people, like an identifier", True)
    # With a few rows for each value, a measurement would have missed some values in its range.
    chance_of_no_gap = (1 - np.exp(-len(numbers) / distinct)) ** distinct
    if neighbours == len(steps) and chance_of_no_gap < _MAX_CHANCE:
        return Evidence("numbers the people, like an identifier", True)
    if repeats:
        return None
    if (np.diff(numbers) > 0).all() or (np.diff(numbers) < 0).all():
        return Evidence("counts up or down the rows, like an identifier")
    is_even = np.ptp(numbers) < _MAX_RANGE_IN_SDS * numbers.std()
    is_long = numbers.min() / unit >= 1e6 and numbers.max() < 10 * numbers.min()
    if is_long or (is_even and len(numbers) >= _MIN_ROWS_FOR_SHAPE):
        return Evidence("holds a different whole number for everybody, like an identifier")
    return None
