"""The colorectal model's targets, each for one sex and a band of ages, and tables of them."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import BeforeValidator, model_validator

from crcdash.errors import InputError
from crcdash.io.headers import column_name, unit_of
from crcdash.io.tables import Table
from crcdash.study.fields import Checked, whole_number
from crcdash.study.target_columns import NUMBERS, PERCENT, rows_with, words_of
from crcdash.study.target_tables import TargetReader
from crcdash.study.targets import Target

OUTPUTS = {
    "early_adenoma": "Early adenoma",
    "advanced_adenoma": "Advanced adenoma",
    "crc": "Cancer",
}
SEXES: dict[Literal["male", "female"], str] = {"male": "men", "female": "women"}

_OUTPUT_NAMES = {column_name(label): name for name, label in OUTPUTS.items()} | {
    "crc": "crc",
    "colorectal_cancer": "crc",
}
_SEX_NAMES = {"m": "male", "men": "male", "f": "female", "women": "female"}
_LIKE_A_SUBGROUP = re.compile(r"(^|_)(sex|gender|ages?)(_|$)")


def as_sex(value: object) -> str:
    text = str(value).strip().lower()
    return _SEX_NAMES.get(text, text.removesuffix("s"))


Sex = Annotated[Literal["male", "female"], BeforeValidator(as_sex)]
Age = Annotated[int, whole_number(0, 99)]


class Subgroup(Checked):
    """A sex and a band of ages, both ends included."""

    sex: Sex = "male"
    age_from: Age = 55
    age_to: Age = 79

    @model_validator(mode="after")
    def _ages_in_order(self) -> Self:
        if self.age_from > self.age_to:
            raise InputError({"age_to": f"must not be below the first age, {self.age_from}"})
        return self

    @property
    def stratum(self) -> str:
        return f"{SEXES[self.sex]} {self.age_from}–{self.age_to}"


_USUAL_STRATUM = Subgroup().stratum


class ColorectalTarget(Subgroup, Target):
    """A prevalence in percent."""

    @model_validator(mode="before")
    @classmethod
    def _with_output_name(cls, given: Any) -> Any:
        """It may also be named by its label or its key, as pages and results show them."""
        if not isinstance(given, dict):
            return given
        words = words_of(str(given.get("name")))
        found = re.fullmatch(r"(.+?)s?(?:_(men|women|male|female)_(\d\d?)_(\d\d?))?", words)
        if not found or found[1] not in _OUTPUT_NAMES:
            return given
        people = dict(zip(Subgroup.model_fields, found.groups()[1:], strict=True))
        people = people if found[2] else {}
        if any(as_sex(given.get(field, said)) != as_sex(said) for field, said in people.items()):
            raise InputError({"name": "names other people than its sex and ages do"})
        return given | people | {"name": _OUTPUT_NAMES[found[1]]}

    @property
    def key(self) -> str:
        if self.stratum == _USUAL_STRATUM:
            return self.name
        return f"{self.name}_{self.sex}_{self.age_from}_{self.age_to}"


# Men aged 55 to 79: Brenner et al. (2013), as given by Sai et al. (2019).
DEFAULT_TARGETS = (
    ColorectalTarget(name="early_adenoma", value=17.88),
    ColorectalTarget(name="advanced_adenoma", value=8.86),
    ColorectalTarget(name="crc", value=1.46),
)


def age_band(ages: Sequence[int] | str | int) -> dict[str, object]:
    """A subgroup's two age fields, from a pair, one age, or text such as "55-79" or "75+"."""
    ends = _ends_of_band(str(ages)) if isinstance(ages, str | int) else ages
    if len(ends) not in (1, 2):
        raise InputError({"ages": "must be a first and a last age from 0 to 99, such as 55-79"})
    return {"age_from": ends[0], "age_to": ends[-1]}


def _ends_of_band(text: str) -> list[int]:
    text = re.sub(r"^ages?d?|(years?|yrs?|y)( old)?|\s", "", text.strip().lower())
    if found := re.fullmatch(r"(\d+)(?:\.0|(?:[-–—−_]|to)(\d+))?", text):
        return [int(found[1]), int(found[2] or found[1])]
    if found := re.fullmatch(r"(?:≥|>=)(\d+)|(\d+)(?:\+|plus|andover|andolder)", text):
        return [int(found[1] or found[2]), 99]
    if found := re.fullmatch(r"([(\[])(\d+),(\d+)([)\]])", text):  # as R's `cut` writes them
        return [int(found[2]) + (found[1] == "("), int(found[3]) - (found[4] == ")")]
    return []


def _are_ages(cells: pd.Series) -> bool:
    return all(ends and max(ends) <= 120 for ends in map(_ends_of_band, cells))


def _are_sexes(cells: pd.Series) -> bool:
    sexes = set(map(as_sex, cells))
    return "female" in sexes and sexes <= SEXES.keys()


class ColorectalTargetReader(TargetReader):
    target_type = ColorectalTarget
    other_columns = ("age", "unit")
    hint = "Values are in percent, and blank people are men aged 55–79."

    def check_columns(self, table: Table, headers: dict[str, str], unread: Sequence[str]) -> None:
        for field, header in headers.items():
            if field in NUMBERS and re.search(r"(per|/) ?\d|‰|proportion|fract", unit_of(header)):
                raise table.column_error(header, "must be in percent, as the model's outputs are")
            if field.startswith("age") and re.match(r"mo|w(ee)?k|d", unit_of(header)):
                raise table.column_error(header, "must be in years")
        lacks_sex = "sex" not in headers
        if lacks_sex and "group" in headers and _are_sexes(table.filled(headers["group"])):
            problem = "groups objectives, and chooses no people; give a column named sex too"
            raise table.column_error(headers["group"], problem)
        with_ages = [rows_with(table, headers, "age", end) for end in ("age_from", "age_to")]
        for header in unread:
            cells = table.filled(header)
            lacks_ages = not all(cells.index.isin(rows).all() for rows in with_ages)
            if (
                (_LIKE_A_SUBGROUP.search(words_of(header)) and (lacks_ages or lacks_sex))
                or (lacks_ages and _are_ages(cells))
                or (lacks_sex and _are_sexes(cells))
            ):
                problem = "is not understood; name it sex, age, age_from or age_to, or remove it"
                raise table.column_error(header, problem)

    def with_other_columns(self, row: dict[str, str]) -> dict[str, str]:
        if unit := row.pop("unit", None):
            if unit.lower() not in PERCENT:
                raise InputError({"unit": "must be %, as the model's outputs are"})
            if "value" in row:
                row["value"] = row["value"].rstrip("%") + "%"
        if "age" in row:
            band = age_band(row.pop("age"))
            if any(row.setdefault(field, str(age)) != str(age) for field, age in band.items()):
                raise InputError({"age": "disagrees with age_from or age_to"})
        return row
