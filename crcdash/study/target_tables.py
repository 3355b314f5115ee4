"""Target tables, in our own layout, in DARTH's and in imabc's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from crcdash.errors import InputError
from crcdash.numerals import parse_number
from crcdash.study.fields import plain_errors
from crcdash.study.targets import HARD_LIMITS, MOST_TARGETS, Subgroup, Target
from crcdash.tables import Table, Upload, column_name, read_table

NUMBERS = ("value", "se", "lb", "ub", *HARD_LIMITS)
_SUBGROUP = tuple(Subgroup.model_fields)
_OTHER_NAMES = {
    "target": "name",
    "target_names": "name",
    "target_groups": "group",
    "targets": "value",
    "standard_error": "se",
} | {theirs: ours for ours, theirs in HARD_LIMITS.items()}
_HEADERS = [*Target.model_fields, *_OTHER_NAMES, "time"]
# To ignore one of these would be to aim, in silence, at other people or other limits.
_LIKE_A_SUBGROUP = re.compile(r"(^|_)(sex|gender|ages?)(_|$)")
_LIKE_UNCERTAINTY = re.compile(
    r"^(?!current_)(.*_)?(lower|upper|lo|hi|low|high|lcl|ucl|ci\d*|sd|std_?err\w*|limits?)(_|$)"
)


def columns_for(is_bundled: bool) -> list[str]:
    return ["name", *(_SUBGROUP if is_bundled else ()), *NUMBERS, "group", "use"]


@dataclass(frozen=True)
class TargetRows:
    """A table's cells under our own column names, not yet checked as targets."""

    table: Table
    headers: dict[str, str]
    """By field, the header that it was read from."""
    rows: dict[object, dict[str, str]]
    """By line. Empty cells are left out, and numbers have decimal points."""

    @property
    def unused(self) -> list[str]:
        return [header for header in self.table.cells if header not in self.headers.values()]

    def targets(self) -> tuple[Target, ...]:
        targets, lines = [], dict[str, object]()
        for line, row in self.rows.items():
            place = f"{self.table.source}, {self.table.row_word} {line}"
            try:
                targets.append(target := target_from(row))
            except InputError as error:
                raise error.within(place) from None
            first = (
                line if target.use == "omit" else lines.setdefault(column_name(target.key), line)
            )
            if first != line:
                problem = f"repeats {target.key} from {self.table.row_word} {first}; keep one"
                raise InputError({place: problem})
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


def read_targets(source: Path | Upload | pd.DataFrame, is_bundled: bool) -> tuple[Target, ...]:
    return read_target_rows(source, is_bundled).targets()


def read_target_rows(source: Path | Upload | pd.DataFrame, is_bundled: bool) -> TargetRows:
    if isinstance(source, pd.DataFrame):
        cells = source.astype(object).where(source.notna(), "").astype(str).rename(columns=str)
        table = Table("targets", cells.reset_index(drop=True), None, row_word="row")
    else:
        table = read_table(source, _HEADERS)
    if len(table.cells) > MOST_TARGETS:
        raise InputError({table.source: f"has more than the limit of {MOST_TARGETS} targets"})
    headers = _headers(table, is_bundled)
    rows: dict[object, dict[str, str]] = {}
    for line, cells_of_row in table.cells.iterrows():
        row = {field: cells_of_row[header] for field, header in headers.items()}
        row = {field: cell for field, cell in row.items() if cell.upper() not in ("", "NA", "N/A")}
        for field in row.keys() & NUMBERS:
            row[field] = _number(table, line, headers[field])
        if any(row.get(k, "").endswith("%") for k in NUMBERS) and not row.get(
            "value", "%"
        ).endswith("%"):
            raise table.error(
                line,
                headers["value"],
                "has no percent sign, but its interval or se has; write them alike",
            )
        if row.pop("unit", "") == "%" and "value" in row:
            row["value"] = row["value"].rstrip("%") + "%"
        if "time" in row and "name" in row:
            time = row["time"].removesuffix(".0")
            row = {"group": row["name"]} | row | {"name": f"{row['name']}_{time}"}
        rows[line] = {field: cell for field, cell in row.items() if field != "time"}
    return TargetRows(table, headers, rows)


def _number(table: Table, line: object, header: str) -> str:
    text = table.cells.loc[line, header]
    try:
        number = parse_number(text.rstrip("% "), table.decimal_mark)
    except ValueError as error:
        raise table.error(line, header, str(error)) from None
    return repr(number).removesuffix(".0") + "%" * text.endswith("%")


def _headers(table: Table, is_bundled: bool) -> dict[str, str]:
    names = {column_name(header): header for header in table.cells}
    wanted = [*columns_for(is_bundled), *(["unit"] if is_bundled else ["time"])]
    others = _OTHER_NAMES | ({"target": "value"} if "name" in names else {})
    headers = {others[name]: header for name, header in names.items() if name in others}
    headers |= {name: header for name, header in names.items() if name in wanted}
    for required in ("name", "value"):
        if required not in headers:
            raise InputError({table.source: f"needs a column named {required!r}"})
    has_uncertainty = headers.keys() & NUMBERS[1:]
    for name, header in names.items():
        if header in headers.values():
            continue
        if is_bundled and _LIKE_A_SUBGROUP.search(name):
            problem = "is not understood; name the columns sex, age_from and age_to"
        elif _LIKE_UNCERTAINTY.search(name) and not has_uncertainty:
            problem = (
                "is not understood; use se, or lb and ub for a 95% interval, or lower_limit and "
                "upper_limit for hard limits"
            )
        else:
            continue
        raise InputError({f"{table.source}, column {header}": problem})
    return headers


def targets_frame(targets: Sequence[Target], is_bundled: bool) -> pd.DataFrame:
    """A table with every column, to fill in and read again."""
    usual = {"use": "fit"} | Subgroup().model_dump()
    return pd.DataFrame([usual | row_of(t) for t in targets], columns=columns_for(is_bundled))
