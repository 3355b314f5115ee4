"""What was known about each person: a number, or one of some categories."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crcdash.arrays import Flags, Floats, Ints
from crcdash.io.tables import Table
from crcdash.risk.columns import holds_numbers, labels_in, numbers_in

MAX_CATEGORIES = 200
"""A judgement: more are rarely real groups. Subgroups' codes must also fit in a byte."""
MISSING_LABEL = "(missing)"
_TRIAL_ROWS = 5_000


class UnusableError(Exception):
    """Its message says why a column tells no groups of people apart."""


@dataclass(frozen=True)
class Feature:
    name: str
    values: Floats
    """Numbers, with NaN where one is missing; or positions in `categories`."""
    categories: tuple[str, ...] = ()

    def where(self, rows: Flags | Ints) -> Self:
        return replace(self, values=self.values[rows])

    @property
    def missing(self) -> Flags:
        if self.categories[-1:] == (MISSING_LABEL,):
            return self.values == len(self.categories) - 1
        return np.isnan(self.values)


def read_feature(table: Table, header: str) -> Feature:
    """Numbers with only two values are categories. A stray word among numbers is missing."""
    if holds_numbers(table, header):
        values = numbers_in(table, header).values
        values = np.where(np.isfinite(values), values, np.nan)
        known = values[~np.isnan(values)]
        if len(known) and ((known > known.min()) & (known < known.max())).any():
            return Feature(header, values)
    feature = read_categories(table, header)
    if len(feature.categories) < 2:
        raise UnusableError("is the same for everybody")
    if len(feature.categories) > max(len(feature.values) / 2, 10):
        raise UnusableError("is different for most people, as a name or a date is")
    return feature


def read_categories(table: Table, header: str) -> Feature:
    too_many = UnusableError(f"has more than the limit of {MAX_CATEGORIES} categories")
    if table.cells[header].iloc[:_TRIAL_ROWS].nunique() > 10 * MAX_CATEGORIES:
        raise too_many
    labels = labels_in(table, header)
    if len(labels.names) > MAX_CATEGORIES:
        raise too_many
    is_missing = labels.codes < 0
    codes = np.where(is_missing, len(labels.names), labels.codes).astype(np.float64)
    names = (*labels.names, MISSING_LABEL) if is_missing.any() else labels.names
    return Feature(header, codes, names)
