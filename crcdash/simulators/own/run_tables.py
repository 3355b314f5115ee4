"""Tables of runs made elsewhere: a row a simulation, with its parameters and its outputs.

Those may be in one table, or in a table of parameters that a table of outputs follows.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from crcdash.arrays import Floats, Ints
from crcdash.errors import InputError
from crcdash.simulators.own.columns import (
    BATCH,
    counts_rows,
    has_any,
    header_for,
    headers_of,
    ids_in,
    is_bookkeeping,
    matching_rows,
)
from crcdash.simulators.own.model import OwnModel
from crcdash.tables import Table, column_name, read_table

MOST_RUNS = 100_000

_MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none", "inf", "-inf")


@dataclass(frozen=True)
class RunTables(OwnModel):
    sets: Floats
    outputs: Floats
    """NaN where a simulation gave no value."""
    batches: Ints


@lru_cache(8)
def _remembered(path: Path, *_stamp: int) -> Table:
    return read_table(path)


def open_tables(paths: Sequence[Path]) -> list[Table]:
    for path in paths:
        if not path.is_file():
            problem = "does not exist; `crcdash design` writes the first sets to simulate"
            raise InputError({str(path): problem})
    return [_remembered(path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths]


def possible_parameters(
    tables: Sequence[Table], outputs: Collection[str]
) -> tuple[list[str], bool]:
    """The columns that could be parameters, and whether a table with no outputs shows that
    they are."""
    wanted = set(map(column_name, outputs))
    designs = [table for table in tables if wanted.isdisjoint(headers_of(table))]
    apart = [table for table in tables if designs and not wanted.isdisjoint(headers_of(table))]
    first = (designs or tables)[0]
    # Results may repeat the parameters. A few shared columns are ids, though, whatever their names.
    shared = headers_of(first).keys() & headers_of(apart[0]).keys() if apart else set()
    columns = {
        n: h
        for n, h in headers_of(first).items()
        if n not in wanted and not is_bookkeeping(first, h)
    }
    if not shared >= columns.keys():
        columns = {n: h for n, h in columns.items() if n not in shared or not counts_rows(first, h)}
    return [header for header in columns.values() if _is_mostly_numbers(first, header)], bool(
        designs
    )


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
    with_outputs = [table for table in tables if has_any(table, outputs)]
    if not with_outputs:
        header_for(tables[-1], outputs[0])
    whole = [table for table in with_outputs if has_any(table, parameters)]
    designs = [
        table
        for table in tables
        if not has_any(table, outputs)
        and not any(_repeats(table, each, parameters) for each in whole)
    ]
    parts, streams = [], list[object]()
    for results in with_outputs:
        design, rows = results, np.arange(len(results.cells))
        if designs and not has_any(results, parameters):
            design = designs.pop(0)
            rows = matching_rows(design, results)
        sets = np.column_stack([design.numbers(header_for(design, name)) for name in parameters])
        values = np.full((len(sets), len(outputs)), np.nan)
        values[rows] = np.column_stack(
            [_output(results, header_for(results, name)) for name in outputs]
        )
        has_batch = BATCH in headers_of(design)
        batches = _output(design, header_for(design, BATCH)) if has_batch else np.zeros(len(sets))
        parts.append((sets, values, np.nan_to_num(batches).astype(np.int64)))
        names = [header_for(design, name) for name in ("seed", "run") if has_any(design, [name])]
        streams += ids_in(design, names[0]).tolist() if names else [""] * len(sets)
    for design in designs:
        raise InputError({design.source: "has no outputs; add the table of its results"})
    all_sets, all_values, all_batches = map(np.concatenate, zip(*parts, strict=True))
    # A run that is listed twice would pass for a repeat that showed no noise.
    is_new = (
        ~pd.DataFrame(np.hstack([all_sets, all_values]))
        .assign(stream=streams)
        .duplicated()
        .to_numpy()
    )
    return all_sets[is_new], all_values[is_new], all_batches[is_new]


def ranges_of(tables: Sequence[Table], name: str) -> tuple[float, float]:
    columns = [table.numbers(header_for(table, name)) for table in tables if has_any(table, [name])]
    values = np.concatenate(columns or [tables[0].numbers(header_for(tables[0], name))])
    return float(values.min()), float(values.max())


def _repeats(design: Table, results: Table, parameters: Sequence[str]) -> bool:
    """Whether a table of results is of this design, which then adds nothing."""
    names = [
        *parameters,
        *([BATCH] if has_any(design, [BATCH]) and has_any(results, [BATCH]) else []),
    ]
    ours, theirs = (
        np.column_stack([t.numbers(header_for(t, n)) for n in names]) for t in (design, results)
    )
    is_same = all(np.isclose(ours, row, rtol=1e-4, atol=0).all(axis=1).any() for row in theirs[:30])
    if (
        is_same
        and BATCH not in names
        and has_any(design, [BATCH])
        and design.numbers(header_for(design, BATCH)).any()
    ):
        problem = (
            f"has the sets of {design.source} without their column {BATCH}; add it, so that they "
            "can be verified"
        )
        raise InputError({results.source: problem})
    return is_same


def _output(table: Table, header: str) -> Floats:
    given = ~table.cells[header].str.lower().isin(_MISSING).to_numpy()
    values = np.full(len(given), np.nan)
    filled = Table(
        table.source, table.cells.loc[given, [header]], table.decimal_mark, table.row_word
    )
    values[given] = filled.numbers(header)
    return values
