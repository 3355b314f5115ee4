"""Reading and writing tables of targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from crcdash.errors import InputError
from crcdash.headers import column_name
from crcdash.numerals import LABELS_TOO, is_missing, parse_number
from crcdash.study.fields import plain_errors
from crcdash.study.target_columns import (
    COLUMNS,
    NUMBERS,
    check_unread,
    columns_for,
    naming_headers,
    target_headers,
)
from crcdash.study.targets import MOST_TARGETS, Subgroup, Target, age_band
from crcdash.tables import Table, TableSource, mention, read_table
from crcdash.wording import listed


@dataclass(frozen=True)
class TargetRows:
    """A table's cells under our own column names, not yet checked as targets."""

    table: Table
    headers: dict[str, str]
    """By field, the header that it was read from."""
    naming: list[str]
    """The headers whose cells were joined to the names."""
    rows: dict[object, dict[str, str]]
    """By line. Empty cells are left out, and numbers have decimal points."""

    @property
    def notes(self) -> list[str]:
        return self.table.notes_with_unused([*self.headers.values(), *self.naming])

    @property
    def renamed(self) -> str:
        """In words, the columns that were read under other names."""
        names = [
            f"{header or 'the row names'} as {field}"
            for field, header in self.headers.items()
            if column_name(header) != field
        ]
        if self.naming:
            names.append(f"{listed(self.naming)} joined to each name")
        return listed(names) if names else ""

    def targets(self) -> tuple[Target, ...]:
        targets, lines = [], dict[str, object]()
        for line, row in self.rows.items():
            try:
                targets.append(target := target_from(row))
            except InputError as error:
                raise error.within(self.table.place(line)) from None
            if target.use != "omit":
                first = lines.setdefault(column_name(target.key), line)
                if first != line:
                    problem = f"repeats {target.key} from {self.table.row_word} {first}; keep one"
                    raise InputError({self.table.place(line): problem})
        return tuple(targets)


def fields_from(row: dict[str, str]) -> dict[str, str]:
    """A percent sign after a number gives the unit."""
    plain = {k: v.rstrip("% ") if k in NUMBERS else v for k, v in row.items()}
    return plain | ({"unit": "%"} if row.get("value", "").strip().endswith("%") else {})


def target_from(row: dict[str, str]) -> Target:
    with plain_errors():
        return Target.model_validate(fields_from(row))


def row_of(target: Target) -> dict[str, str]:
    """The inverse of `target_from`."""
    row = {name: str(cell).removesuffix(".0") for name, cell in target.model_dump().items()}
    return row | {"name": target.name, "value": row["value"] + row.pop("unit", "")}


def read_targets(source: TableSource, is_bundled: bool) -> tuple[Target, ...]:
    found = read_target_rows(source, is_bundled)
    targets = found.targets()
    mention(found.table.source, found.notes)
    return targets


def read_target_rows(source: TableSource, is_bundled: bool) -> TargetRows:
    table = read_table(source, COLUMNS, "targets")
    if len(table.cells) > MOST_TARGETS:
        raise InputError({table.source: f"has more than the limit of {MOST_TARGETS} targets"})
    headers = target_headers(table, is_bundled)
    naming = [] if is_bundled else naming_headers(table, headers)
    check_unread(table, headers, [*headers.values(), *naming], is_bundled)
    rows = {line: _row(table, line, headers, naming) for line in table.cells.index}
    return TargetRows(table, headers, naming, rows)


def _row(table: Table, line: object, headers: dict[str, str], naming: list[str]) -> dict[str, str]:
    cells = table.cells.loc[line]
    row = {field: cells[h] for field, h in headers.items() if not is_missing(cells[h])}
    row |= {field: _number(table, line, headers[field]) for field in row.keys() & NUMBERS}
    if name := cells[headers["name"]]:
        row["name"] = name
    in_percent = [row[field].endswith("%") for field in NUMBERS if field in row]
    # A sheet's 0.004 beside its 20% may well be 0.4%, while typed text leaves the sign out.
    is_sheet = table.row_word == "row" and table.decimal_mark
    if "value" in row and any(in_percent) and not (all(in_percent) if is_sheet else in_percent[0]):
        problem = "and its interval or se differ in their percent signs; write them alike"
        raise table.error(line, headers["value"], problem)
    if unit := row.pop("unit", None):
        if unit.lower() not in ("%", "percent", "per cent", "pct"):
            raise table.error(line, headers["unit"], "must be %, as the model's outputs are")
        if "value" in row:
            row["value"] = row["value"].rstrip("%") + "%"
    if "age" in row:
        try:
            band = {field: str(age) for field, age in age_band(row.pop("age")).items()}
        except InputError as error:
            raise table.error(line, headers["age"], error.problems["ages"]) from None
        if any(row.setdefault(field, age) != age for field, age in band.items()):
            raise table.error(line, headers["age"], "disagrees with age_from or age_to")
    parts = [cells[h] for h in naming if cells[h].lower() in LABELS_TOO or not is_missing(cells[h])]
    if name and parts:
        joined = "_".join([name, *(part.removesuffix(".0") for part in parts)])
        row = {"group": name} | row | {"name": joined}
    return row


def _number(table: Table, line: object, header: str) -> str:
    text = table.cells.loc[line, header]
    try:
        number = parse_number(text.rstrip("% "), table.decimal_mark)
    except ValueError as error:
        raise table.error(line, header, str(error)) from None
    return repr(number).removesuffix(".0") + ("%" if text.endswith("%") else "")


def targets_frame(targets: Sequence[Target], is_bundled: bool) -> pd.DataFrame:
    """A table with every column, to fill in and read again."""
    usual = {"use": "fit"} | Subgroup().model_dump()
    return pd.DataFrame([usual | row_of(t) for t in targets], columns=columns_for(is_bundled))
