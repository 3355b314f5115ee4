"""Tables of runs made elsewhere: a row a simulation, with its parameters and its outputs.

Those may be in one table, or in a table of parameters that a table of outputs follows.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, Ints
from crcdash.errors import InputError
from crcdash.simulators.own.model import OwnModel
from crcdash.study.fields import suggestion
from crcdash.tables import Table, column_name, read_table

BATCH = "crcdash_batch"
"""Marks the rows that an earlier run asked for. Only those can verify a set."""
MOST_RUNS = 100_000

_BOOKKEEPING = re.compile(rf"|{BATCH}|id|run|seed|sample_wt|unnamed.*|.*_(id|seed)")
# These may name a parameter too, but not one that is always a whole number.
_COUNTERS = re.compile(
    r"x|v1|set|row|index|(actual_)?iter(ation)?|draw|step|rep(licat(e|ion))?|batch|job|task"
)
_MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none", "inf", "-inf")


@dataclass(frozen=True)
class RunTables(OwnModel):
    sets: Floats
    outputs: Floats
    """NaN where a simulation gave no value."""
    batches: Ints


@lru_cache(16)
def _remembered(path: Path, *_stamp: int) -> Table:
    return read_table(path)


def open_tables(paths: Sequence[Path]) -> list[Table]:
    for path in paths:
        if not path.is_file():
            problem = "does not exist; `crcdash design` writes the first sets to simulate"
            raise InputError({str(path): problem})
    return [_remembered(path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths]


def _headers(table: Table) -> dict[str, str]:
    return {column_name(header): header for header in table.cells}


def possible_parameters(
    tables: Sequence[Table], outputs: Collection[str]
) -> tuple[list[str], bool]:
    """The columns that could be parameters, and whether a table with no outputs shows that
    they are."""
    wanted = set(map(column_name, outputs))
    designs = [table for table in tables if wanted.isdisjoint(_headers(table))]
    apart = [table for table in tables if designs and not wanted.isdisjoint(_headers(table))]
    first = (designs or tables)[0]
    # Results may repeat the parameters. A few shared columns are ids, though, whatever their names.
    shared = _headers(first).keys() & _headers(apart[0]).keys() if apart else set()
    columns = {
        n: h
        for n, h in _headers(first).items()
        if n not in wanted and not _is_bookkeeping(first, h)
    }
    if not shared >= columns.keys():
        columns = {
            n: h for n, h in columns.items() if n not in shared or not _counts_rows(first, h)
        }
    return [header for header in columns.values() if _is_mostly_numbers(first, header)], bool(
        designs
    )


def _is_bookkeeping(table: Table, header: str) -> bool:
    name = column_name(header)
    is_counter = _COUNTERS.fullmatch(name) and table.cells[header].str.fullmatch(r"\d+").all()
    return bool(_BOOKKEEPING.fullmatch(name) or is_counter)


def _counts_rows(table: Table, header: str) -> bool:
    return table.cells[header].str.fullmatch(r"\d+").all() and table.cells[header].is_unique


def _is_mostly_numbers(table: Table, header: str) -> bool:
    return (
        table.cells[header].head(200).str.fullmatch(r"[-+−]?[\d., ]+([eE][-+]?\d+)?").mean() > 0.5
    )


def read_runs(
    tables: Sequence[Table], parameters: Sequence[str], outputs: Sequence[str]
) -> tuple[Floats, Floats, Ints]:
    """Every run's parameters, outputs and batch."""
    if sum(len(table.cells) for table in tables) > 2 * MOST_RUNS:
        raise InputError({"model.tables": f"hold more than the limit of {MOST_RUNS:,} runs"})
    with_outputs = [table for table in tables if _has_any(table, outputs)]
    if not with_outputs:
        _header(tables[-1], outputs[0])
    whole = [table for table in with_outputs if _has_any(table, parameters)]
    designs = [
        table
        for table in tables
        if not _has_any(table, outputs)
        and not any(_repeats(table, each, parameters) for each in whole)
    ]
    parts = []
    for results in with_outputs:
        design, rows = results, np.arange(len(results.cells))
        if designs and not _has_any(results, parameters):
            design = designs.pop(0)
            rows = _matching_rows(design, results)
        sets = np.column_stack([design.numbers(_header(design, name)) for name in parameters])
        values = np.full((len(sets), len(outputs)), np.nan)
        values[rows] = np.column_stack(
            [_output(results, _header(results, name)) for name in outputs]
        )
        has_batch = BATCH in _headers(design)
        batches = _output(design, _header(design, BATCH)) if has_batch else np.zeros(len(sets))
        parts.append((sets, values, np.nan_to_num(batches).astype(np.int64)))
    for design in designs:
        raise InputError({design.source: "has no outputs; add the table of its results"})
    all_sets, all_values, all_batches = map(np.concatenate, zip(*parts, strict=True))
    return all_sets, all_values, all_batches


def ranges_of(tables: Sequence[Table], name: str) -> tuple[float, float]:
    columns = [table.numbers(_header(table, name)) for table in tables if _has_any(table, [name])]
    values = np.concatenate(columns or [tables[0].numbers(_header(tables[0], name))])
    return float(values.min()), float(values.max())


def _has_any(table: Table, names: Sequence[str]) -> bool:
    return not _headers(table).keys().isdisjoint(map(column_name, names))


def _repeats(design: Table, results: Table, parameters: Sequence[str]) -> bool:
    """Whether a table of results is of this design, which then adds nothing."""
    names = [
        *parameters,
        *([BATCH] if _has_any(design, [BATCH]) and _has_any(results, [BATCH]) else []),
    ]
    ours, theirs = (
        np.column_stack([t.numbers(_header(t, n)) for n in names]) for t in (design, results)
    )
    return all(np.isclose(ours, row, rtol=1e-4, atol=0).all(axis=1).any() for row in theirs[:30])


def _header(table: Table, name: str) -> str:
    if (header := _headers(table).get(column_name(name))) is None:
        remedy = suggestion(name, list(table.cells.columns)[:60])
        raise InputError({table.source: f"has no column {name}; {remedy}"})
    return header


def _output(table: Table, header: str) -> Floats:
    given = ~table.cells[header].str.lower().isin(_MISSING).to_numpy()
    values = np.full(len(given), np.nan)
    filled = Table(
        table.source, table.cells.loc[given, [header]], table.decimal_mark, table.row_word
    )
    values[given] = filled.numbers(header)
    return values


def _matching_rows(design: Table, results: Table) -> Ints:
    """The design's row for each result: by the ids that both have, or else in order."""
    shared = [
        name
        for name, header in _headers(design).items()
        if name in _headers(results)
        and name not in ("", "x", "v1")
        and (_is_bookkeeping(design, header) or _counts_rows(design, header))
    ]
    if shared:
        ours, theirs = (
            pd.MultiIndex.from_frame(table.cells[[_headers(table)[name] for name in shared]])
            for table in (design, results)
        )
        if ours.is_unique:
            rows = ours.get_indexer(theirs)
            for row in np.flatnonzero((rows < 0) | theirs.duplicated())[:1]:
                problem = (
                    "repeats an earlier row" if rows[row] >= 0 else f"is not in {design.source}"
                )
                raise results.error(results.cells.index[row], " and ".join(shared), problem)
            return rows
    if len(design.cells) != len(results.cells) or (shared and not ours.equals(theirs)):
        problem = (
            f"its {len(results.cells):,} rows cannot be matched with the {len(design.cells):,} of "
            f"{design.source}; give both a column `run` that tells the rows apart"
        )
        raise InputError({results.source: problem})
    return np.arange(len(design.cells))
