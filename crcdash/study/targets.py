"""The observed values that a calibration aims at."""

import re
from collections.abc import Sequence
from statistics import NormalDist
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AliasChoices,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
    model_validator,
)

from crcdash.errors import InputError
from crcdash.study.fields import Checked, Number, whole_number

MOST_TARGETS = 200
Z_95 = NormalDist().inv_cdf(0.975)
HARD_LIMITS = {"lower_limit": "stopping_lower_bounds", "upper_limit": "stopping_upper_bounds"}
"""Our names, and imabc's."""

Rule = Literal["tolerance", "interval", "hard limits"]

_SEXES = {"m": "male", "men": "male", "f": "female", "women": "female"}
_USES = {"validation": "validate", "ignore": "omit", "no": "omit", "yes": "fit"}


def as_sex(value: object) -> str:
    text = str(value).strip().lower()
    return _SEXES.get(text, text.removesuffix("s"))


def _as_use(value: object) -> str:
    text = str(value).strip().lower()
    return _USES.get(text, text)


Sex = Annotated[Literal["male", "female"], BeforeValidator(as_sex)]
Age = Annotated[int, whole_number(0, 99)]
Name = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if isinstance(value, int) else value),
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
]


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


_USUAL_PEOPLE = Subgroup().people


def _hard_limit(name: str) -> Any:
    return Field(None, validation_alias=AliasChoices(name, HARD_LIMITS[name]))


class Target(Subgroup):
    """The observed value of one model output. Only the bundled model has subgroups."""

    name: Name
    value: Number
    unit: Literal["%"] | None = None
    """Says that a very small prevalence really is in percent."""
    group: Name | None = None
    use: Annotated[Literal["fit", "validate", "omit"], BeforeValidator(_as_use)] = "fit"
    se: Annotated[Number, Field(gt=0)] | None = None
    lb: Number | None = None
    ub: Number | None = None
    lower_limit: Number | None = _hard_limit("lower_limit")
    upper_limit: Number | None = _hard_limit("upper_limit")

    @model_validator(mode="after")
    def _intervals_hold_value(self) -> Self:
        for ends, what in ((("lb", "ub"), "interval"), (tuple(HARD_LIMITS), "hard limits")):
            low, high = (getattr(self, end) for end in ends)
            if (low is None) != (high is None):
                problem = f"is missing; give both {' and '.join(ends)}"
                raise InputError({ends[low is not None]: problem})
            if low is not None and (not low <= self.value <= high or low == high):
                raise InputError({"value": f"must lie inside its {what}, {low:g} to {high:g}"})
        return self

    @model_serializer(mode="wrap")
    def _without_defaults(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        return {name: value for name, value in dump(self).items() if value != fields[name].default}

    @property
    def key(self) -> str:
        """What tables call it: its name, with its subgroup unless that is the default one."""
        if self.people == _USUAL_PEOPLE:
            return self.name
        return f"{self.name}_{self.sex}_{self.age_from}_{self.age_to}"

    @property
    def standard_error(self) -> float | None:
        """Hard limits give none: they say what is acceptable, not what is likely."""
        if self.se is None and self.lb is not None and self.ub is not None:
            return (self.ub - self.lb) / (2 * Z_95)
        return self.se

    @property
    def rule(self) -> Rule:
        """Where the limits on a fit come from."""
        if self.lower_limit is not None:
            return "hard limits"
        return "interval" if self.standard_error else "tolerance"

    def limits(self, tolerance: float, widening: float = 1.0) -> tuple[float, float]:
        if self.lower_limit is not None and self.upper_limit is not None:
            return self.lower_limit, self.upper_limit
        if self.lb is not None and self.ub is not None:
            below, above = widening * (self.value - self.lb), widening * (self.ub - self.value)
        elif self.se:
            below = above = widening * Z_95 * self.se
        else:
            below = above = tolerance * (abs(self.value) or 1)
        return self.value - below, self.value + above


def widening(targets: Sequence[Target]) -> float:
    """The factor on 95% intervals at which the truth is inside all of them 95% of the time.

    This is Šidák's correction. If the targets' errors are correlated, the truth passes more often.
    """
    intervals = sum(target.use == "fit" and target.rule == "interval" for target in targets)
    return NormalDist().inv_cdf((1 + 0.95 ** (1 / max(intervals, 1))) / 2) / Z_95


def age_band(ages: Sequence[int] | str | int) -> dict[str, object]:
    """A subgroup's two age fields, from a pair, one age, or text such as "55-79" or "75+"."""
    ends = _ends_of_band(str(ages)) if isinstance(ages, str | int) else ages
    if len(ends) not in (1, 2):
        raise InputError({"ages": "must be a first and a last age from 0 to 99, such as 55-79"})
    return {"age_from": ends[0], "age_to": ends[-1]}


def is_age_band(text: str) -> bool:
    ends = _ends_of_band(text)
    return bool(ends) and max(ends) <= 120


def _ends_of_band(text: str) -> list[int]:
    text = re.sub(r"^ages?d?|(years?|yrs?|y)( old)?|\s", "", text.strip().lower())
    if found := re.fullmatch(r"(\d+)(?:\.0|(?:[-–—−_]|to)(\d+))?", text):
        return [int(found[1]), int(found[2] or found[1])]
    if found := re.fullmatch(r"(?:≥|>=)(\d+)|(\d+)(?:\+|plus|andover|andolder)", text):
        return [int(found[1] or found[2]), 99]
    if found := re.fullmatch(r"([(\[])(\d+),(\d+)([)\]])", text):  # as R's `cut` writes them
        return [int(found[2]) + (found[1] == "("), int(found[3]) - (found[4] == ")")]
    return []
