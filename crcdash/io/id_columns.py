"""Telling the columns that identify rows from those that hold data.

The names differ by the kind of table, because so does the cost of a mistake: a model's parameter
may well be called `x` or `step`, and a patient's `record` is never a measurement.
"""

import re

from crcdash.io.headers import column_name
from crcdash.io.tables import Table

ROW_NAMES = ("", "x", "v1")
"""What R and pandas call their row names, which two tables need not mean alike."""
_UNNAMED = r"|unnamed.*"
_POSITION = r"row|index"
_ANY_ID = rf"{_UNNAMED}|id|{_POSITION}"

_ROW_NUMBER = "|".join([_ANY_ID, *ROW_NAMES, "_1|#|no|nr"])
_PERSON = rf"{_ANY_ID}|mrn|record|patient|subject|.*_(id|no|number)|(pat|patient|subj|subject)id"
_SET_LABEL = rf"{_ANY_ID}|set|name|label|run|notes?|seed|replication|.*_id"
_RUN = rf"{_UNNAMED}|id|run|seed|sample_wt"
_COUNTER = r"set|(actual_)?iter(ation)?|draw|step|rep(licat(e|ion))?|batch|job|task|.*_(id|seed)"


def _is_named(header: str, *patterns: str) -> bool:
    return any(re.fullmatch(pattern, column_name(header)) for pattern in patterns)


def is_unnamed(header: str) -> bool:
    """Whether it is empty, or is what pandas writes for an empty one."""
    return _is_named(header, _UNNAMED)


def identifies_person(header: str) -> bool:
    """In a table of patients, whether a column is named like an identifier."""
    return _is_named(header, _PERSON)


def labels_set(header: str) -> bool:
    """In a table of parameter sets, whether a column is a label, or a result that we wrote."""
    return _is_named(header, _SET_LABEL, r"(predicted|simulated|objective)_.*")


def identifies_run(table: Table, header: str) -> bool:
    """In a table of runs. A counter's name may be a parameter's too, unless all are integers."""
    is_counter = _is_named(header, _COUNTER, _POSITION, *ROW_NAMES)
    return _is_named(header, _RUN) or (is_counter and holds_integers(table, header))


def holds_integers(table: Table, header: str) -> bool:
    """Whether every cell of a text column is a whole number. R writes 100000 as 1e+05."""
    return bool(table.cells[header].str.fullmatch(r"-?\d+(\.0|e\+\d+)?").all())


def numbers_rows(table: Table, header: str) -> bool:
    """Whether a text column is R's or pandas' row numbers."""
    cells = table.cells[header]
    if not cells.str.isdecimal().all():
        return False
    if _is_named(header, _ROW_NUMBER):
        return cells.is_unique
    return len(cells) > 2 and cells.tolist() == [str(n + 1) for n in range(len(cells))]
