"""The columns of tables of runs: finding them, and telling ids from parameters."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from crcdash.arrays import Ints
from crcdash.errors import InputError
from crcdash.io.headers import column_name
from crcdash.io.tables import Table
from crcdash.study.fields import suggestion

BATCH = "crcdash_batch"
"""Marks the rows that an earlier run asked for. Only those can verify a set."""

_BOOKKEEPING = re.compile(rf"|{BATCH}|id|run|seed|sample_wt|unnamed.*")
# These may name a parameter too, but not one that is always a whole number.
_COUNTERS = re.compile(
    r"x|v1|set|row|index|(actual_)?iter(ation)?|draw|step|rep(licat(e|ion))?|batch|job|task|.*_(id|seed)"
)
# What R and pandas call their row names, which two tables need not mean alike.
_ROW_NAMES = ("", "x", "v1")
_WHOLE_NUMBER = r"-?\d+(\.0|e\+\d+)?"


def headers_of(table: Table) -> dict[str, str]:
    return {column_name(header): header for header in table.cells}


def has_any(table: Table, names: Iterable[str]) -> bool:
    return any(table.find(name) is not None for name in names)


def header_for(table: Table, name: str) -> str:
    if (header := table.find(name)) is None:
        remedy = suggestion(name, list(table.cells.columns)[:60])
        raise InputError({table.source: f"has no column {name}; {remedy}"})
    return header


def _is_whole(table: Table, header: str) -> bool:
    return table.cells[header].str.fullmatch(_WHOLE_NUMBER).all()


def is_bookkeeping(table: Table, header: str) -> bool:
    name = column_name(header)
    return bool(
        _BOOKKEEPING.fullmatch(name) or (_COUNTERS.fullmatch(name) and _is_whole(table, header))
    )


def counts_rows(table: Table, header: str) -> bool:
    return table.cells[header].is_unique and _is_whole(table, header)


def ids_in(table: Table, header: str) -> pd.Series:
    """R writes 100000 as 1e+05."""
    return table.cells[header].astype(float) if _is_whole(table, header) else table.cells[header]


def matching_rows(design: Table, results: Table) -> Ints:
    """The design's row for each result: by the ids that both have, or else in order."""
    pairs = _id_columns(design, results)
    is_alike = len(design.cells) == len(results.cells)
    if pairs:
        ours, theirs = (
            pd.MultiIndex.from_arrays([ids_in(table, pair[side]) for pair in pairs])
            for side, table in enumerate((design, results))
        )
        if ours.is_unique:
            rows = ours.get_indexer(theirs)
            for row in np.flatnonzero((rows < 0) | theirs.duplicated())[:1]:
                problem = (
                    "repeats an earlier row" if rows[row] >= 0 else f"is not in {design.source}"
                )
                raise results.error(
                    results.cells.index[row], " and ".join(p[1] for p in pairs), problem
                )
            return rows
        is_alike = is_alike and ours.equals(theirs)
    is_shuffled = any(
        not ids_in(results, h).is_monotonic_increasing
        for h in _own_ids(results)
        if "seed" not in h.lower()
    )
    if not is_alike or is_shuffled:
        problem = (
            f"its {len(results.cells):,} rows cannot be matched with the {len(design.cells):,} of "
            f"{design.source}; give both a column `run` that tells the rows apart"
        )
        raise InputError({results.source: problem})
    return np.arange(len(design.cells))


def _own_ids(table: Table) -> list[str]:
    return [h for h in table.cells if is_bookkeeping(table, h) and counts_rows(table, h)]


def _id_columns(design: Table, results: Table) -> list[tuple[str, str]]:
    """Those of one name, and those of any name that hold the same ids."""
    theirs = headers_of(results)
    named = [
        (header, theirs[name])
        for name, header in headers_of(design).items()
        if name in theirs
        and name not in _ROW_NAMES
        and (is_bookkeeping(design, header) or counts_rows(design, header))
    ]
    if any(design.cells[header].is_unique for header, _ in named):
        return named
    return (
        named
        + [
            (one, other)
            for one in _own_ids(design)
            for other in _own_ids(results)
            if column_name(other) not in _ROW_NAMES
            and ids_in(results, other).isin(ids_in(design, one)).all()
        ][:1]
    )
