"""Tables of runs made elsewhere: a row a simulation, with its parameters and its outputs.

Those may be in one table, or in a table of parameters that a table of outputs follows.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats, Ints
from crcdash.errors import InputError
from crcdash.io.tables import Table, read_table
from crcdash.models.external.tables.batches import Batch, recognised, same_sets
from crcdash.models.external.tables.columns import (
    BATCH,
    counts_rows,
    has_any,
    header_for,
    headers_of,
    ids_in,
    is_bookkeeping,
    matching_rows,
)
from crcdash.models.simulator import ModelInstance

MAX_RUNS = 100_000
"""A judgement: it bounds the time and memory taken to match and store runs."""


@dataclass(frozen=True)
class RunTables(ModelInstance):
    sets: Floats
    outputs: Floats
    """NaN where a simulation gave no value."""
    batches: Ints
    notes: dict[str, list[str]]
    """By table, how it was read."""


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
    designs = [table for table in tables if not has_any(table, outputs)]
    apart = [table for table in tables if designs and has_any(table, outputs)]
    first = (designs or tables)[0]
    # Results may repeat the parameters. A few shared columns are ids, though, whatever their names.
    shared = headers_of(first).keys() & headers_of(apart[0]).keys() if apart else set()
    of_outputs = set(map(first.find, outputs))
    columns = {
        name: header
        for name, header in headers_of(first).items()
        if header not in of_outputs and not is_bookkeeping(first, header)
    }
    if not shared >= columns.keys():
        columns = {n: h for n, h in columns.items() if n not in shared or not counts_rows(first, h)}
    return [header for header in columns.values() if first.has_numbers(header)], bool(designs)


def table_notes(tables: Sequence[Table], used: Collection[str]) -> dict[str, list[str]]:
    """By table, how it was read and which of its columns are not used."""
    notes = {}
    for table in tables:
        named = set(map(table.find, used))
        read = [h for h in table.cells if h in named or is_bookkeeping(table, h)]
        notes[table.source] = table.notes_with_unused(read)
    return notes


def read_runs(
    tables: Sequence[Table],
    parameters: Sequence[str],
    outputs: Sequence[str],
    issued: Sequence[Batch] = (),
) -> tuple[Floats, Floats, Ints]:
    """Every run's parameters, outputs and batch. `issued` has the batches of earlier runs."""
    if sum(len(table.cells) for table in tables) > 2 * MAX_RUNS:
        raise InputError({"model.tables": f"hold more than the limit of {MAX_RUNS:,} runs"})
    with_outputs = [table for table in tables if has_any(table, outputs)]
    if not with_outputs:
        header_for(tables[-1], outputs[0])
    whole = [_sets_in(table, parameters) for table in with_outputs if has_any(table, parameters)]
    designs, batches = [], list(issued)
    for table in (table for table in tables if not has_any(table, outputs)):
        sets, number = _sets_in(table, parameters), int(np.nan_to_num(_marks(table)).max())
        if not any(_repeats(sets, each) for each in whole):
            designs.append(table)
        elif number and not any(_repeats(sets, batch.sets) for batch in issued):
            batches.append(Batch(number, sets, _run_ids(table), sets[:0]))

    parts = []
    for results in with_outputs:
        design = _design_for(results, designs, parameters, issued)
        rows = slice(None) if design is results else matching_rows(design, results)
        sets, marks = _sets_in(design, parameters), _marks(design)
        values = np.full((len(sets), len(outputs)), np.nan)
        values[rows] = np.column_stack([_output(results, header_for(results, n)) for n in outputs])
        known = recognised(sets, _run_ids(design), batches)
        numbers = np.where(np.isnan(marks), known, marks).astype(np.int64)
        parts.append((sets, values, numbers, _streams(design, sets, known > 0)))
    if designs:
        raise InputError({designs[0].source: "has no outputs; add the table of its results"})
    all_sets, all_values, all_numbers, streams = map(np.concatenate, zip(*parts, strict=True))
    # A run that is listed twice would pass for a repeat that showed no noise.
    runs = pd.DataFrame(np.hstack([all_sets, all_values])).assign(stream=streams)
    is_new = ~runs.duplicated().to_numpy()
    return all_sets[is_new], all_values[is_new], all_numbers[is_new]


def ranges_of(tables: Sequence[Table], name: str) -> tuple[float, float]:
    columns = [table.numbers(header_for(table, name)) for table in tables if has_any(table, [name])]
    values = np.concatenate(columns or [tables[0].numbers(header_for(tables[0], name))])
    return float(values.min()), float(values.max())


def _design_for(
    results: Table, designs: list[Table], parameters: Sequence[str], issued: Sequence[Batch]
) -> Table:
    """The table that has the parameters of these results. It is taken out of `designs`."""
    if has_any(results, parameters):
        return results
    run_ids = _run_ids(results)
    for index, design in enumerate(designs):
        if np.isin(run_ids, _run_ids(design)).all():
            return designs.pop(index)
    for batch in issued:
        if np.isin(run_ids, batch.run_ids).all():
            cells = pd.DataFrame(batch.sets, columns=parameters)
            cells = cells.assign(**{BATCH: batch.number, "run": batch.run_ids.astype(np.int64)})
            return read_table(cells, name="the batch that was asked for")
    return designs.pop(0) if designs else results


def _sets_in(table: Table, parameters: Sequence[str]) -> Floats:
    return np.column_stack([table.numbers(header_for(table, name)) for name in parameters])


def _marks(table: Table) -> Floats:
    """Each row's batch, where the table gives it."""
    header = table.find(BATCH)
    return _output(table, header) if header else np.full(len(table.cells), np.nan)


def _run_ids(table: Table) -> Floats:
    header = table.find("run") or table.find("run_id")
    ids = table.cells[header] if header else pd.Series(np.nan, table.cells.index)
    return pd.to_numeric(ids, errors="coerce").to_numpy(float)


def _streams(design: Table, sets: Floats, was_asked_for: Flags) -> np.ndarray:
    """What tells two runs of one set apart, even where they gave the same outputs."""
    if header := design.find("seed") or design.find("run"):
        return ids_in(design, header).to_numpy(object)
    repeat = pd.DataFrame(sets).groupby(list(range(sets.shape[1]))).cumcount().to_numpy()
    return np.where(was_asked_for, repeat, 0).astype(object)


def _repeats(design: Floats, results: Floats) -> bool:
    """Whether most of either is in the other. Some runs may have failed, or be of other designs."""
    return any((same_sets(*pair) >= 0).mean() > 0.5 for pair in permutations([design, results]))


def _output(table: Table, header: str) -> Floats:
    """NaN where a simulation gave no finite number."""
    filled = table.filled(header)
    filled = filled[~filled.str.lower().str.lstrip("+-").isin(["inf", "infinity"])]
    numbers = replace(table, cells=filled.to_frame()).numbers(header)
    return pd.Series(numbers, filled.index).reindex(table.cells.index).to_numpy(float)
