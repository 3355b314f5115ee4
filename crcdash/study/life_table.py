"""A user's life table, for the bundled model's deaths from other causes."""

import math
from pathlib import Path
from typing import Annotated

from pydantic import Field

from crcdash.errors import InputError
from crcdash.study.fields import Checked
from crcdash.study.targets import as_sex
from crcdash.tables import Table, Upload, column_name, read_table

_AGES = range(100)
_SEXES = ("male", "female")
_Chances = Annotated[
    tuple[Annotated[float, Field(ge=0, lt=1)], ...],
    Field(min_length=len(_AGES), max_length=len(_AGES)),
]


class LifeTable(Checked):
    """The chance of dying within each year of age, from 0 to 99."""

    male: _Chances
    female: _Chances


def read_life_table(file: Path | Upload) -> LifeTable:
    """Columns `age`, `male` and `female`; or `age`, `sex`, and `qx` or the death rate `mx`."""
    table = read_table(file, ["age", "sex", "qx", "mx", *_SEXES, "men", "women"])
    headers = {as_sex(column_name(header)): header for header in table.cells}
    measure = headers.get("qx") or headers.get("mx")
    is_long = "sex" in headers and measure
    if "age" not in headers or not (is_long or headers.keys() >= set(_SEXES)):
        problem = "needs the columns age, male and female; or age, sex and qx"
        raise InputError({table.source: problem})
    chances: dict[str, dict[int, float]] = {sex: {} for sex in _SEXES}
    for line, row in table.cells.iterrows():
        if row[headers["age"]].endswith("+") or (age := table.number(line, headers["age"])) > 99:
            continue
        if is_long:
            columns = {as_sex(row[headers["sex"]]): measure}
        else:
            columns = {sex: headers[sex] for sex in _SEXES}
        for sex in columns.keys() & _SEXES:
            if age not in _AGES or age in chances[sex]:
                problem = "must be a single year of age, given once for each sex"
                raise table.error(line, headers["age"], problem)
            chances[sex][int(age)] = _chance(table, line, str(columns[sex]))
    for sex, by_age in chances.items():
        for missing in sorted(set(_AGES) - by_age.keys())[:1]:
            problem = f"has no {sex} value for age {missing}; give every year of age from 0 to 99"
            raise InputError({table.source: problem})
    return LifeTable(
        **{sex: tuple(by_age[age] for age in _AGES) for sex, by_age in chances.items()}
    )


def _chance(table: Table, line: object, header: str) -> float:
    value = table.number(line, header)
    is_rate = column_name(header) == "mx"
    if not 0 <= value < (5 if is_rate else 1):
        problem = "must be a chance of dying within the year, from 0 to below 1, not per 1,000"
        raise table.error(line, header, problem)
    return -math.expm1(-value) if is_rate else value
