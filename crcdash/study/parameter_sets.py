"""A user's table of parameter sets: a row for each set, and a column for each parameter."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.io.headers import Columns, check_distinct_headers, column_name
from crcdash.io.id_columns import labels_set
from crcdash.io.tables import Table, mention, read_table
from crcdash.study.fields import suggestion
from crcdash.study.parameters import Parameter

SetsSource: TypeAlias = pd.DataFrame | Mapping[str, Any] | str | PathLike[str] | None

MAX_SETS = 1_000_000
"""A judgement: it bounds memory, since all sets are held at once."""


def read_parameter_sets(
    source: SetsSource,
    usual: Sequence[Parameter],
    outputs: Sequence[str],
    optional: Sequence[Parameter] = (),
) -> tuple[pd.DataFrame, Floats]:
    """The table's columns, and its sets (rows, parameters) with defaults for absent parameters.

    Columns of labels pass through. Any column that could be a misnamed parameter is refused, as
    that parameter would silently take its default.
    """
    parameters = [*usual, *optional]
    known = {parameter.name: parameter for parameter in parameters}
    if isinstance(source, str | PathLike):
        table = read_table(Path(source), Columns.named(known))
        check_distinct_headers(table.source, table.cells)
        mention(table.source, table.notes)
        frame = table.cells.reset_index(drop=True)
    else:
        frame = _as_frame(source, usual)
        check_distinct_headers("params", frame.columns)
        table = Table("params", frame, None, row_word="row")
    if not 0 < len(frame) <= MAX_SETS:
        raise InputError({table.source: f"must have from 1 to {MAX_SETS:,} parameter sets"})

    headers = {column_name(header): header for header in frame}
    for name in known.keys() - headers.keys():
        if header := table.find(name):
            headers[name] = headers.pop(column_name(header))
    absent = [name for name in known if name not in headers]
    has_usual = all(parameter.name in headers for parameter in usual)
    for name, header in headers.items():
        is_plain = name in known or name in outputs or labels_set(header)
        if not is_plain and (
            get_close_matches(name, absent, cutoff=0.8)
            or (not has_usual and _is_numeric(table, header))
        ):
            problem = f"is not a parameter; {suggestion(name, known)}"
            raise InputError({f"{table.source}, column {header}": problem})

    sets = np.tile([parameter.default for parameter in parameters], (len(frame), 1))
    for column, parameter in enumerate(parameters):
        if header := headers.get(parameter.name):
            sets[:, column] = values = table.numbers(header)
            frame = frame.assign(**{header: values})
            if len(outside := table.cells.index[(values < 0) | (values > parameter.largest)]):
                problem = f"must lie between 0 and {parameter.largest:g}"
                raise table.error(outside[0], header, problem)
    frame = frame.drop(columns=[headers[name] for name in outputs if name in headers])
    frame = frame.rename(columns={headers[name]: name for name in known if name in headers})
    return frame, sets


def _as_frame(
    source: pd.DataFrame | Mapping[str, Any] | None, parameters: Sequence[Parameter]
) -> pd.DataFrame:
    if source is None:
        source = {parameter.name: parameter.default for parameter in parameters}
    if isinstance(source, Mapping) and not any(map(np.ndim, source.values())):
        return pd.DataFrame([source])
    return pd.DataFrame(source)


def _is_numeric(table: Table, header: str) -> bool:
    try:
        table.numbers(header)
    except InputError:
        return False
    return True
