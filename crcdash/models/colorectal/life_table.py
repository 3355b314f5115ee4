"""A user's life table, for deaths from other causes."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from crcdash.errors import InputError
from crcdash.io.headers import Columns, unit_of
from crcdash.io.numerals import is_number
from crcdash.io.tables import Table, Upload, mention, read_table
from crcdash.models.colorectal.targets import as_sex
from crcdash.study.fields import Checked
from crcdash.wording import listed

_AGES = range(100)
_SEXES = ("male", "female")
_Chances = Annotated[
    tuple[Annotated[float, Field(ge=0, lt=1)], ...],
    Field(min_length=len(_AGES), max_length=len(_AGES)),
]

_PROBABILITY = "qx nqx 1qx q death_probability probability_of_dying probability prob"
_RATE = "mx nmx 1mx death_rate mortality_rate central_death_rate rate hazard"


def _names_for(sex: str, measures: str) -> str:
    return " ".join(f"{s}_{m} {m}_{s}" for s in sex.split() for m in measures.split())


_MALE, _FEMALE = "male males men m", "female females women f"
COLUMNS = Columns(
    age="x exact_age age_x",
    sex="gender",
    year="period calendar_year",
    qx=_PROBABILITY,
    mx=_RATE,
    male="males men",
    female="females women",
    male_qx=_names_for(_MALE, _PROBABILITY),
    female_qx=_names_for(_FEMALE, _PROBABILITY),
    male_mx=_names_for(_MALE, _RATE),
    female_mx=_names_for(_FEMALE, _RATE),
)
_SAYS_RATE = re.compile(r"(?<![a-z])(rates?|m\(?x\)?|hazards?)(?![a-z])")
_SAYS_PROBABILITY = re.compile(r"(?<![a-z])(prob[a-z]*|q\(?x\)?|chances?)(?![a-z])")
_SAYS_SEX = {
    "male": re.compile(r"(?<![a-z])(males?|men|mltper)(?![a-z])|_m[_.]"),
    "female": re.compile(r"(?<![a-z])(females?|women|fltper)(?![a-z])|_f[_.]"),
}


class LifeTable(Checked):
    """The chance of dying within each year of age, from 0 to 99."""

    male: _Chances
    female: _Chances


@dataclass(frozen=True)
class LifeTablePart:
    """What one file gives: the chances of one sex, or of both."""

    chances: dict[str, tuple[float, ...]]
    notes: list[str]


class SeveralYearsError(InputError):
    """The table has many years, and none of them was chosen."""


def read_life_table(given: Any, folder: Path = Path()) -> LifeTable:
    """From a file, a list of files, or a mapping of `file` (or `male` and `female`) and `year`."""
    fields = dict(given) if isinstance(given, dict) else {"file": given}
    year = fields.pop("year", None)
    chances: dict[str, tuple[float, ...]] = {}
    for key, files in fields.items():
        if key not in ("file", *_SEXES):
            raise InputError({f"life_table.{key}": "is not file, male, female or year"})
        for file in files if isinstance(files, list | tuple) else [files]:
            file = file if isinstance(file, Upload) else folder / str(file)
            try:
                part = read_part(file, year, None if key == "file" else key)
            except SeveralYearsError as error:
                how = ', with --life-table-year or life_table = { file = "...", year = 2020 }'
                raise error.with_remedy(how) from None
            mention(str(file), part.notes)
            for sex, values in part.chances.items():
                if chances.setdefault(sex, values) is not values:
                    raise InputError({str(file): f"is a second {sex} table; keep one"})
    if absent := [sex for sex in _SEXES if sex not in chances]:
        raise InputError({"life_table": f"has no {listed(absent)} table; add its file"})
    return LifeTable(**chances)


def names_files(given: Any) -> bool:
    """Whether a study's `life_table` is still to be read."""
    parts = given.values() if isinstance(given, dict) else [given]
    items = (p[0] if isinstance(p, list | tuple) and p else p for p in parts)
    return any(isinstance(item, str | PathLike) for item in items)


def read_part(file: Path | Upload, year: object = None, sex: str | None = None) -> LifeTablePart:
    table = read_table(file, COLUMNS)
    headers = COLUMNS.headers_among(table.cells, table.source)
    if "age" not in headers:
        raise InputError({table.source: "needs a column named 'age'"})
    rows, notes = _rows_of_year(table, headers, year), []
    is_footnote = (rows != "").sum(axis=1).eq(1) & ~rows.map(is_number).any(axis=1)
    if is_footnote.any():
        lines = listed([str(line) for line in rows.index[is_footnote]])
        rows, notes = rows[~is_footnote], [f"Taken for footnotes: {table.row_word} {lines}."]
    measures = _measures(table, headers, f"{file.name} {table.title}".lower(), sex)
    chances, used = {}, {headers[name] for name in ("age", "sex", "year") if name in headers}
    for each, (header, is_rate) in measures.items():
        of_sex = rows[rows[headers["sex"]].map(as_sex) == each] if "sex" in headers else rows
        if len(of_sex):
            chances[each] = _by_age(table, of_sex, headers["age"], each, header, is_rate)
            used.add(header)
        if len(of_sex) and is_rate:
            notes.append(f"{header} was read as a death rate, and turned into a chance of dying.")
    if not chances:
        raise table.column_error(headers["sex"], "must hold male or female")
    if "sex" in headers and (others := set(rows[headers["sex"]].map(as_sex)) - set(_SEXES)):
        notes.append(f"The rows for {listed(sorted(others))} were not used.")
    return LifeTablePart(chances, [*dict.fromkeys(notes), *table.notes_with_unused(used)])


def _rows_of_year(table: Table, headers: dict[str, str], year: object) -> pd.DataFrame:
    if "year" not in headers:
        return table.cells
    cells = table.cells[headers["year"]]
    years = sorted({each for each in cells.unique() if each[:1].isdigit()})
    if str(year) in years:
        return table.cells[cells == str(year)]
    if len(years) > 1 or year is not None:
        span = f"the years {years[0]} to {years[-1]}" if years else "no years"
        problem = f"has {span}" + (f", but not {year}" if year else "") + "; say which to use"
        raise SeveralYearsError({table.source: problem})
    return table.cells


def _measures(
    table: Table, headers: dict[str, str], about: str, sex: str | None
) -> dict[str, tuple[str, bool]]:
    """By sex, the header of its column, and whether that holds rates. `about` is the file's name
    and title, which are all that a published table may have to say so."""
    if shared := headers.get("qx") or headers.get("mx"):
        said = [each for each, words in _SAYS_SEX.items() if words.search(about)]
        if "sex" not in headers and len(said) == 1 and sex not in (None, *said):
            raise InputError({table.source: f"is given as the {sex} table, but says {said[0]}"})
        if "sex" not in headers and not sex and len(said) != 1:
            problem = "does not say whose it is; put male or female in its name, or in a column sex"
            raise InputError({table.source: problem})
        sexes: Sequence[str] = [sex] if sex else _SEXES if "sex" in headers else said
        return dict.fromkeys(sexes, (shared, "qx" not in headers))
    found = {}
    for each in [sex] if sex else _SEXES:
        if header := headers.get(f"{each}_qx") or headers.get(f"{each}_mx"):
            found[each] = header, f"{each}_qx" not in headers
        elif header := headers.get(each):
            found[each] = header, _holds_rates(table, header, about)
    if not found:
        problem = "needs the columns male and female; or qx or mx, for one sex or with a column sex"
        raise InputError({table.source: problem})
    return found


def _holds_rates(table: Table, header: str, about: str) -> bool:
    for text in (unit_of(header), about):
        is_rate, is_probability = _SAYS_RATE.search(text), _SAYS_PROBABILITY.search(text)
        if is_rate and is_probability:
            problem = "could be a rate or a probability; end its header with mx or qx"
            raise table.column_error(header, problem)
        if is_rate or is_probability:
            return bool(is_rate)
    return False


def _by_age(
    table: Table, rows: pd.DataFrame, age_header: str, sex: str, header: str, is_rate: bool
) -> tuple[float, ...]:
    chances: dict[int, float] = {}
    for line, text in rows[age_header].items():
        if re.search(r"\+$|over$|older$", text):
            continue
        # "40–41" is from the 40th birthday to the 41st.
        span = re.fullmatch(r"(\d+) ?[-–] ?(\d+)", text)
        if span:
            age = int(span[1]) if int(span[2]) == int(span[1]) + 1 else -1.0
        else:
            age = table.number(line, age_header)
        if age > _AGES[-1]:
            continue
        if age not in _AGES or age in chances:
            problem = "must be a single year of age, given once for each sex"
            raise table.error(line, age_header, problem)
        value = table.number(line, header)
        if not 0 <= value < (5 if is_rate else 1):
            problem = "must be a chance of dying within the year, from 0 to below 1, not per 1,000"
            raise table.error(line, header, problem)
        chances[int(age)] = -math.expm1(-value) if is_rate else value
    if missing := sorted(set(_AGES) - chances.keys()):
        problem = f"has no {sex} value for age {missing[0]}; give every year of age from 0 to 99"
        raise InputError({table.source: problem})
    return tuple(chances[age] for age in _AGES)
