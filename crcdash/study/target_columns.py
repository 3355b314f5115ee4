"""Which column of a target table is which, and what to make of the others."""

import re

import pandas as pd

from crcdash.errors import InputError
from crcdash.headers import Columns, column_name, unit_of
from crcdash.study.targets import HARD_LIMITS, Subgroup, as_sex, is_age_band
from crcdash.tables import Table

UNCERTAINTY = ("se", "lb", "ub", *HARD_LIMITS)
NUMBERS = ("value", *UNCERTAINTY)
_SUBGROUP = tuple(Subgroup.model_fields)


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
_LIKE_A_SUBGROUP = re.compile(r"(^|_)(sex|gender|ages?)(_|$)")
_LIKE_UNCERTAINTY = re.compile(
    r"^(?!current_)(.*_)?(lower|upper|lo|hi|low|high|lcl|ucl|ci\d*|sd|std_?err\w*|limits?)(_|$)"
)
_PERCENT = ("%", "percent", "per cent", "pct")


def columns_for(is_bundled: bool) -> list[str]:
    return ["name", *(_SUBGROUP if is_bundled else ()), *NUMBERS, "group", "use"]


def target_headers(table: Table, is_bundled: bool) -> dict[str, str]:
    """By field, the header that it is read from."""
    found = COLUMNS.headers_among(table.cells, table.source)
    if "target" in found:  # DARTH's is the name, and others' the value
        found.setdefault("value" if "name" in found else "name", found["target"])
    if "" in table.cells and not table.has_numbers(""):
        found.setdefault("name", "")  # R's row names
    if "b" in table.cells and "se" in found:
        found.setdefault("value", "b")  # Stata's
    for required in ("name", "value"):
        if required not in found:
            raise InputError({table.source: f"needs a column named {required!r}"})
    wanted = [*columns_for(is_bundled), *(("age", "unit") if is_bundled else ())]
    headers = {field: header for field, header in found.items() if field in wanted}
    _check_units(table, headers, is_bundled)
    return headers


def _check_units(table: Table, headers: dict[str, str], is_bundled: bool) -> None:
    """A bracketed unit is passed over, unless it changes what the numbers mean."""
    for field, header in headers.items():
        unit, of_value = unit_of(header), unit_of(headers["value"])
        level = re.search(r"(\d[\d.]*) ?%", unit)
        if field in ("lb", "ub") and level and level[1] not in ("95", "2.5", "97.5"):
            raise table.column_error(header, "must be an end of a 95% interval; or give se")
        if is_bundled and field in NUMBERS and re.search(r"per ?\d|/ ?\d|‰|proportion|fract", unit):
            raise table.column_error(header, "must be in percent, as the model's outputs are")
        if field.startswith("age") and re.match(r"mo|w(ee)?k|d", unit):
            raise table.column_error(header, "must be in years")
        if field in UNCERTAINTY and unit in _PERCENT and not is_bundled and unit != of_value:
            problem = "could be a share of the value; give it in the value's own units"
            raise table.column_error(header, problem)


def naming_headers(table: Table, headers: dict[str, str]) -> list[str]:
    """The columns whose cells join the names of a user's own targets: `time`, and whichever
    others tell apart the rows of one name."""
    cells = table.cells
    if "use" in headers:
        cells = cells[~cells[headers["use"]].str.lower().isin(["omit", "ignore", "no"])]
    others = [h for h in cells if h not in headers.values() and not table.numbers_rows(h)]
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
    is_declared = COLUMNS.name_for(header) in (*_SUBGROUP, "age", "time")
    return is_declared or bool(_STRATUM.fullmatch(_words_of(header)))


def _is_uncertainty(header: str) -> bool:
    return bool(_LIKE_UNCERTAINTY.search(_words_of(header))) and not _is_stratum(header)


def _words_of(header: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", header.lower()))


def check_unread(table: Table, headers: dict[str, str], read: list[str], is_bundled: bool) -> None:
    """Refuse a column whose loss would aim the run at other people or other limits."""

    def rows_with(*fields: str) -> pd.Index:
        filled = (table.filled(headers[field]).index for field in fields if field in headers)
        return pd.Index([row for rows in filled for row in rows])

    for header in table.cells.columns.drop(read):
        cells = table.filled(header)
        if cells.empty or table.numbers_rows(header):
            continue
        has_ages = (rows_with("age", end) for end in ("age_from", "age_to"))
        lacks_ages = not all(cells.index.isin(rows).all() for rows in has_ages)
        if is_bundled and (
            (_LIKE_A_SUBGROUP.search(_words_of(header)) and (lacks_ages or "sex" not in headers))
            or (lacks_ages and cells.map(is_age_band).all())
            or ("sex" not in headers and _are_sexes(cells))
        ):
            problem = "is not understood; name it sex, age, age_from or age_to, or remove it"
            raise table.column_error(header, problem)
        could_be_uncertainty = _is_uncertainty(header) or (
            table.has_numbers(header) and not _is_stratum(header)
        )
        if could_be_uncertainty and not cells.index.isin(rows_with(*UNCERTAINTY)).all():
            problem = (
                "is not understood, and could be a target's uncertainty; name it se, lb or ub (a "
                "95% interval), or lower_limit or upper_limit (hard limits), or remove it"
            )
            raise table.column_error(header, problem)
    may_mean_sex = is_bundled and "group" in headers and "sex" not in headers
    if may_mean_sex and _are_sexes(table.filled(headers["group"])):
        problem = "groups objectives, and chooses no people; give a column named sex too"
        raise table.column_error(headers["group"], problem)


def _are_sexes(cells: pd.Series) -> bool:
    sexes = set(map(as_sex, cells))
    return "female" in sexes and sexes <= {"male", "female"}
