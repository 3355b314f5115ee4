"""The observed values that a calibration aims at."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from crcdash.errors import InputError
from crcdash.study.fields import Checked, Number, plain_errors, whole_number

MOST_TARGETS = 100

_SEXES = {"m": "male", "men": "male", "f": "female", "women": "female"}


def _as_sex(value: object) -> str:
    text = str(value).strip().lower()
    return _SEXES.get(text, text)


Sex = Annotated[Literal["male", "female"], BeforeValidator(_as_sex)]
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
    def people(self) -> str:
        return f"{'men' if self.sex == 'male' else 'women'} {self.age_from}–{self.age_to}"


class Target(Subgroup):
    """The observed value of one model output in one subgroup."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
    value: Number
    se: Annotated[Number, Field(gt=0)] | None = None
    lb: Number | None = None
    ub: Number | None = None

    @model_validator(mode="after")
    def _interval_holds_value(self) -> Self:
        if self.lb is None and self.ub is None:
            return self
        if self.lb is None or self.ub is None:
            raise InputError({"lb" if self.lb is None else "ub": "is missing; give both lb and ub"})
        if not self.lb <= self.value <= self.ub or self.lb == self.ub:
            raise InputError({"value": f"must lie inside its interval, {self.lb:g} to {self.ub:g}"})
        return self

    def limits(self, tolerance: float) -> tuple[float, float]:
        """Its own 95% interval where it has one, and otherwise a share of its value either way."""
        if self.lb is not None and self.ub is not None:
            return self.lb, self.ub
        margin = 1.96 * self.se if self.se else tolerance * (abs(self.value) or 1)
        return self.value - margin, self.value + margin

    @property
    def key(self) -> str:
        """What tables call it: its name, with its subgroup unless that is the default one."""
        if self.people == Subgroup().people:
            return self.name
        return f"{self.name}_{self.sex}_{self.age_from}_{self.age_to}"


def age_band(ages: Sequence[int] | str | int) -> dict[str, object]:
    """A subgroup's two age fields, from a pair, one age, or text such as "55-79"."""
    ends = re.split(r"\s*[-–]\s*", str(ages).strip()) if isinstance(ages, str | int) else ages
    if len(ends) not in (1, 2) or "" in ends:
        raise InputError({"ages": "must be a first and a last age from 0 to 99, such as 55-79"})
    return {"age_from": ends[0], "age_to": ends[-1]}


def read_targets(path: Path) -> tuple[Target, ...]:
    """The targets in a table with the columns `name` and `value`."""
    from crcdash.tables import column_name, read_table

    fields = ["name", "value", "se", "lb", "ub", *Subgroup.model_fields]
    table = read_table(path, fields)
    headers = {column_name(header): header for header in table.cells}
    for required in ("name", "value"):
        if required not in headers:
            raise InputError({table.source: f"needs a column named {required!r}"})
    for name in headers.keys() - fields:
        # Ignoring it would silently aim at men aged 55 to 79.
        if re.search(r"(^|_)(sex|gender|ages?)(_|$)", name):
            problem = "is not understood; name the columns sex, age_from and age_to"
            raise InputError({f"{table.source}, column {headers[name]}": problem})
    if len(table.cells) > MOST_TARGETS:
        raise InputError({table.source: f"has more than the limit of {MOST_TARGETS} targets"})
    targets = []
    for line, row in table.cells.iterrows():
        given = {field: row[headers[field]] for field in fields if row.get(headers.get(field))}
        for field in given.keys() & {"value", "se", "lb", "ub"}:
            given[field] = table.number(line, headers[field])
        try:
            with plain_errors():
                targets.append(Target.model_validate(given))
        except InputError as error:
            raise error.within(f"{table.source}, line {line}") from None
    return tuple(targets)
