"""Reading a table of priors."""

import math
from dataclasses import dataclass

from crcdash.errors import InputError, placed_in
from crcdash.io.headers import Columns, column_name
from crcdash.io.id_columns import numbers_rows
from crcdash.io.numerals import is_missing
from crcdash.io.tables import Table, TableSource, mention, read_table
from crcdash.study.fields import plain_errors
from crcdash.study.priors import Prior

COLUMNS = Columns(
    name="parameter_name parameter param parm par term variable",
    distribution="dist_base_name dist distr prior family",
    mean="mu value",
    sd="sigma std_dev stdev std standard_deviation se",
    min="minimum lb lower low lo lwr lower_bound lower_limit min_value from",
    max="maximum ub upper high hi upr upper_bound upper_limit max_value to",
    a="",  # imabc cuts a truncated normal at a and b, as well as at min and max
    b="",
)
_INFINITE = ("inf", "infinity", "∞")


@dataclass(frozen=True)
class PriorTable:
    priors: dict[str, Prior]
    notes: list[str]


def read_priors(source: TableSource) -> dict[str, Prior]:
    table = read_table(source, COLUMNS, "priors")
    found = priors_in(table)
    mention(table.source, found.notes)
    return found.priors


def priors_in(table: Table) -> PriorTable:
    headers = COLUMNS.headers_among(table.cells, table.source)
    if "" in table.cells and not table.has_numbers(""):
        headers.setdefault("name", "")  # R's row names
    if not headers.keys() >= {"name", "distribution"}:
        raise InputError({table.source: "needs the columns name and distribution"})
    others = table.cells.columns.drop(list(headers.values()))
    unknown = [h for h in others if table.has_numbers(h) and not numbers_rows(table, h)]
    priors: dict[str, Prior] = {}
    for line, row in table.cells.iterrows():
        name = row[headers["name"]]
        if not name or column_name(name) in map(column_name, priors):
            raise table.error(line, headers["name"], "must be a parameter that no other row names")
        fields = _fields(table, line, headers)
        could_be_ends = [header for header in unknown if not is_missing(row[header])]
        if could_be_ends and not fields.keys() >= {"min", "max"}:
            problem = "is not understood, and could be a prior's end; name it min or max"
            raise table.column_error(could_be_ends[0], f"{problem}, or remove it")
        with placed_in(table.place(line)):
            priors[name] = _prior(row[headers["distribution"]], fields)
    return PriorTable(priors, table.notes_with_unused(headers.values()))


def _fields(table: Table, line: object, headers: dict[str, str]) -> dict[str, float]:
    def number(header: str) -> float:
        text = table.cells.loc[line, header].lower()
        if text.lstrip("+-−") in _INFINITE:
            return -math.inf if text[0] in "-−" else math.inf
        return table.number(line, header)

    given = {
        field: number(header)
        for field, header in headers.items()
        if field not in ("name", "distribution") and not is_missing(table.cells.loc[line, header])
    }
    for end, also, tighter in (("min", "a", max), ("max", "b", min)):
        if also in given:
            given[end] = tighter(given.get(end, given[also]), given.pop(also))
    return given


def _prior(distribution: str, fields: dict[str, float]) -> Prior:
    if column_name(distribution) == "fixed" and fields.get("min", 0) == fields.get("max"):
        fields = {"mean": fields["max"]} | fields  # as imabc writes it
    open_ends = (("min", -math.inf), ("max", math.inf))
    given = {field: value for field, value in fields.items() if (field, value) not in open_ends}
    with plain_errors():
        return Prior.model_validate(given | {"distribution": distribution})
