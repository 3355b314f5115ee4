"""Reading and writing tables of targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from crcdash.errors import InputError, placed_in
from crcdash.io.headers import column_name
from crcdash.io.id_columns import numbers_rows
from crcdash.io.numerals import LABELS_TOO, is_missing, parse_number
from crcdash.io.tables import Table, TableSource, mention, read_table
from crcdash.study.fields import plain_errors
from crcdash.study.target_columns import (
    COLUMNS,
    NUMBERS,
    check_uncertainty,
    check_units,
    naming_headers,
    target_headers,
)
from crcdash.study.targets import MAX_TARGETS, Target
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


def fields_from(row: dict[str, str]) -> dict[str, str]:
    """A percent sign after a number gives the unit."""
    plain = {k: v.rstrip("% ") if k in NUMBERS else v for k, v in row.items()}
    return plain | ({"unit": "%"} if row.get("value", "").strip().endswith("%") else {})


def row_of(target: Target) -> dict[str, str]:
    """The inverse of `target_from`."""
    row = {name: str(cell).removesuffix(".0") for name, cell in target.model_dump().items()}
    return row | {"name": target.name, "value": row["value"] + row.pop("unit", "")}


class TargetReader:
    """Reads tables of one kind of target. A model whose targets have strata has a subclass.

    Attributes:
        target_type: Any fields that it adds to `Target` are its strata. With none, the columns
            that tell rows apart are joined to their names.
        other_columns: Columns that `with_other_columns` turns into its fields.
        hint: A sentence for the page's editor.
    """

    target_type: type[Target] = Target
    other_columns: tuple[str, ...] = ()
    hint = ""

    @property
    def strata(self) -> list[str]:
        return [name for name in self.target_type.model_fields if name not in Target.model_fields]

    @property
    def columns(self) -> list[str]:
        """Those of the editor and the template."""
        return ["name", *self.strata, *NUMBERS, "group", "use"]

    def check_columns(self, table: Table, headers: dict[str, str], unread: Sequence[str]) -> None:
        """Refuse a column whose unit, or whose loss, would aim the run at something else."""

    def with_other_columns(self, row: dict[str, str]) -> dict[str, str]:
        """A row in the target's own fields alone."""
        return row

    def target_from(self, row: dict[str, str]) -> Target:
        with plain_errors():
            return self.target_type.model_validate(fields_from(row))

    def rows(self, source: TableSource) -> TargetRows:
        table = read_table(source, COLUMNS.with_more(self.strata), "targets")
        if len(table.cells) > MAX_TARGETS:
            raise InputError({table.source: f"has more than the limit of {MAX_TARGETS} targets"})
        headers = target_headers(table, [*self.columns, *self.other_columns])
        check_units(table, headers, is_in_percent="unit" in self.other_columns)
        naming = [] if self.strata else naming_headers(table, headers)
        others = table.cells.columns.drop([*headers.values(), *naming])
        unread = [h for h in others if len(table.filled(h)) and not numbers_rows(table, h)]
        self.check_columns(table, headers, unread)
        check_uncertainty(table, headers, unread)
        rows = {}
        for line in table.cells.index:
            row = _row(table, line, headers, naming)
            with placed_in(table.place(line)):
                rows[line] = self.with_other_columns(row)
        return TargetRows(table, headers, naming, rows)

    def targets(self, source: TableSource) -> tuple[Target, ...]:
        found, targets, lines = self.rows(source), [], dict[str, object]()
        for line, row in found.rows.items():
            with placed_in(place := found.table.place(line)):
                targets.append(target := self.target_from(row))
            if target.use != "omit" and lines.setdefault(column_name(target.key), line) != line:
                first = f"{found.table.row_word} {lines[column_name(target.key)]}"
                raise InputError({place: f"repeats {target.key} from {first}; keep one"})
        mention(found.table.source, found.notes)
        return tuple(targets)

    def template(self, targets: Sequence[Target]) -> pd.DataFrame:
        """A table with every column, to fill in and read again."""
        fields = self.target_type.model_fields
        usual = {name: fields[name].default for name in [*self.strata, "use"]}
        return pd.DataFrame([usual | row_of(target) for target in targets], columns=self.columns)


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
