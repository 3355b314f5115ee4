"""Which column of a target table is which, and what to make of the others."""

import re
from collections.abc import Sequence

import pandas as pd

from crcdash.errors import InputError
from crcdash.io.headers import Columns, column_name, unit_of
from crcdash.io.id_columns import numbers_rows
from crcdash.io.tables import Table
from crcdash.study.targets import HARD_LIMITS

UNCERTAINTY = ("se", "lb", "ub", *HARD_LIMITS)
NUMBERS = ("value", *UNCERTAINTY)


def _interval_names(ends: str, others: str) -> str:
    forms = ("ci{}", "{}ci", "95ci{}", "{}95ci", "ci95{}", "{}ci95", "{}95", "95{}", "{}cl")
    return " ".join([*(form.format(end) for form in forms for end in ends.split()), others])


# With the names that R, broom, emmeans, Stata, DARTH and imabc give them.
COLUMNS = Columns(
    name="target_names target_name output outcome term parm",
    value="targets values estimate observed est mean coef coefficient _margin",
    se="standard_error std_error std_err stand_err sterr se_fit sem",
    lb=_interval_names("lower low lo lb l", "conf.low lwr lcl ll min95 asymp.lcl 2.5% x2.5 q2.5"),
    ub=_interval_names(
        "upper high hi ub u", "conf.high upr ucl ul max95 asymp.ucl 97.5% x97.5 q97.5"
    ),
    lower_limit=HARD_LIMITS["lower_limit"],
    upper_limit=HARD_LIMITS["upper_limit"],
    group="target_groups target_group",
    use="",
    sex="gender",
    age_from="from_age age_start start_age age_min min_age age_low age_lo age_lower age_lb",
    age_to="to_age age_end end_age age_max max_age age_high age_hi age_upper age_ub",
    age="ages age_group age_band age_range age_years age_cat",
    unit="units",
    time="",
    target="",
)

# These say whom or when a row is about, and so are never its uncertainty.
_STRATUM = re.compile(
    r"(.*_)?(sex|gender|ages?|years?|months?|weeks?|days?|period|cycle|cohort|genotype|type|"
    r"stage|site|race|region|country|arm)(_.*)?"
)
_ABOUT_THE_DATA = re.compile(
    r"n|num|pop|population|cases|weights?|scales|current_.*|statistic|p_?value|"
    r"(source|note|comment|ref|reference|citation|description|label)s?"
)
_LIKE_UNCERTAINTY = re.compile(
    r"^(?!current_)(.*_)?(lower|upper|lo|hi|low|high|lcl|ucl|ci\d*|sd|std_?err\w*|limits?)(_|$)"
)
PERCENT = ("%", "percent", "per cent", "pct")


def target_headers(table: Table, wanted: Sequence[str]) -> dict[str, str]:
    """By wanted column, the header that it is read from."""
    found = COLUMNS.with_more(wanted).headers_among(table.cells, table.source)
    if "target" in found:  # DARTH's is the name, and others' the value
        found.setdefault("value" if "name" in found else "name", found["target"])
    if "" in table.cells and not table.has_numbers(""):
        found.setdefault("name", "")  # R's row names
    if "b" in table.cells and "se" in found:
        found.setdefault("value", "b")  # Stata's
    for required in ("name", "value"):
        if required not in found:
            raise InputError({table.source: f"needs a column named {required!r}"})
    return {field: header for field, header in found.items() if field in wanted}


def check_units(table: Table, headers: dict[str, str], is_in_percent: bool) -> None:
    """A bracketed unit is passed over, unless it changes what the numbers mean."""
    for field, header in headers.items():
        unit, of_value = unit_of(header), unit_of(headers["value"])
        level = re.search(r"(\d[\d.]*) ?%", unit)
        if field in ("lb", "ub") and level and level[1] not in ("95", "2.5", "97.5"):
            raise table.column_error(header, "must be an end of a 95% interval; or give se")
        if field in UNCERTAINTY and unit in PERCENT and not is_in_percent and unit != of_value:
            problem = "could be a share of the value; give it in the value's own units"
            raise table.column_error(header, problem)


def naming_headers(table: Table, headers: dict[str, str]) -> list[str]:
    """The columns whose cells join the names of targets that have no strata: `time`, and whichever
    others tell apart the rows of one name."""
    cells = table.cells
    if "use" in headers:
        cells = cells[~cells[headers["use"]].str.lower().isin(["omit", "ignore", "no"])]
    others = [h for h in cells if h not in headers.values() and not numbers_rows(table, h)]
    chosen = [header for header in others if COLUMNS.name_for(header) == "time"]

    def told_apart(by: list[str]) -> int:
        names = cells[[headers["name"], *by]].map(column_name)
        return len(names.drop_duplicates())

    if told_apart(chosen) < len(cells):
        by_name = told_apart([])
        chosen += [h for h in others if _is_stratum(h) and told_apart([h]) > by_name]
    for header in others:
        is_about_data = _ABOUT_THE_DATA.fullmatch(column_name(header)) or _is_uncertainty(header)
        if not is_about_data and told_apart([*chosen, header]) > told_apart(chosen):
            chosen.append(header)
    return [header for header in others if header in chosen]


def _is_stratum(header: str) -> bool:
    is_declared = COLUMNS.name_for(header) in ("sex", "age", "age_from", "age_to", "time")
    return is_declared or bool(_STRATUM.fullmatch(words_of(header)))


def _is_uncertainty(header: str) -> bool:
    return bool(_LIKE_UNCERTAINTY.search(words_of(header))) and not _is_stratum(header)


def words_of(header: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", header.lower()))


def rows_with(table: Table, headers: dict[str, str], *fields: str) -> pd.Index:
    """The rows that have a value for any of these fields."""
    filled = (table.filled(headers[field]).index for field in fields if field in headers)
    return pd.Index([row for rows in filled for row in rows])


def check_uncertainty(table: Table, headers: dict[str, str], unread: Sequence[str]) -> None:
    """Refuse an unread column that could be the uncertainty of a target that has none."""
    with_uncertainty = rows_with(table, headers, *UNCERTAINTY)
    for header in unread:
        is_measure = table.has_numbers(header) and not _is_stratum(header)
        could_be = is_measure or _is_uncertainty(header)
        if could_be and not table.filled(header).index.isin(with_uncertainty).all():
            problem = (
                "is not understood, and could be a target's uncertainty; name it se, lb or ub (a "
                "95% interval), or lower_limit or upper_limit (hard limits), or remove it"
            )
            raise table.column_error(header, problem)
