"""The columns of tables of runs: finding them, and telling ids from parameters."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from crcdash.arrays import Ints
from crcdash.errors import InputError
from crcdash.io.headers import column_name
from crcdash.io.id_columns import ROW_NAMES, holds_integers, identifies_run
from crcdash.io.tables import Table
from crcdash.study.fields import suggestion

BATCH = "crcdash_batch"
"""Marks the rows that an earlier run asked for. Only those can verify a set."""


def headers_of(table: Table) -> dict[str, str]:
    return {column_name(header): header for header in table.cells}


def has_any(table: Table, names: Iterable[str]) -> bool:
    return any(table.find(name) is not None for name in names)


def header_for(table: Table, name: str) -> str:
    if (header := table.find(name)) is None:
        remedy = suggestion(name, list(table.cells.columns)[:60])
        raise InputError({table.source: f"has no column {name}; {remedy}"})
    return header


def is_bookkeeping(table: Table, header: str) -> bool:
    return column_name(header) == BATCH or identifies_run(table, header)


def counts_rows(table: Table, header: str) -> bool:
    return table.cells[header].is_unique and holds_integers(table, header)


def ids_in(table: Table, header: str) -> pd.Series:
    """As numbers if they are, so that 100000 matches R's 1e+05."""
    cells = table.cells[header]
    return cells.astype(float) if holds_integers(table, header) else cells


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
            if (is_faulty := (rows < 0) | theirs.duplicated()).any():
                row, headers = is_faulty.argmax(), " and ".join(pair[1] for pair in pairs)
                fault = "repeats an earlier row" if rows[row] >= 0 else f"is not in {design.source}"
                raise results.error(results.cells.index[row], headers, fault)
            return rows
        is_alike = is_alike and ours.equals(theirs)
    counters = [header for header in _unique_ids(results) if "seed" not in header.lower()]
    is_shuffled = any(not ids_in(results, h).is_monotonic_increasing for h in counters)
    if not is_alike or is_shuffled:
        problem = (
            f"its {len(results.cells):,} rows cannot be matched with the {len(design.cells):,} of "
            f"{design.source}; give both a column `run` that tells the rows apart"
        )
        raise InputError({results.source: problem})
    return np.arange(len(design.cells))


def _unique_ids(table: Table) -> list[str]:
    return [h for h in table.cells if is_bookkeeping(table, h) and counts_rows(table, h)]


def _id_columns(design: Table, results: Table) -> list[tuple[str, str]]:
    """Those of one name, and those of any name that hold the same ids."""
    theirs = headers_of(results)
    named = [
        (header, theirs[name])
        for name, header in headers_of(design).items()
        if name in theirs
        and name not in ROW_NAMES
        and (is_bookkeeping(design, header) or counts_rows(design, header))
    ]
    if any(design.cells[header].is_unique for header, _ in named):
        return named
    alike = [
        (one, other)
        for one in _unique_ids(design)
        for other in _unique_ids(results)
        if column_name(other) not in ROW_NAMES
        and ids_in(results, other).isin(ids_in(design, one)).all()
    ]
    return named + alike[:1]
