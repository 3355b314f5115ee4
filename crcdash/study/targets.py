"""The observed values that a calibration aims at."""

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
from crcdash.study.fields import Checked, Number

MAX_TARGETS = 200
"""A judgement: each target costs a surrogate, and a row on the page."""
Z_95 = NormalDist().inv_cdf(0.975)
HARD_LIMITS = {"lower_limit": "stopping_lower_bounds", "upper_limit": "stopping_upper_bounds"}
"""Our names, and imabc's."""

Rule = Literal["tolerance", "interval", "hard limits"]

_USES = {"validation": "validate", "ignore": "omit", "no": "omit", "yes": "fit"}


def _as_use(value: object) -> str:
    text = str(value).strip().lower()
    return _USES.get(text, text)


Name = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if isinstance(value, int) else value),
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
]


def _hard_limit(name: str) -> Any:
    return Field(None, validation_alias=AliasChoices(name, HARD_LIMITS[name]))


class Target(Checked):
    """The observed value of one model output. A model's subclass may add strata, such as ages."""

    name: Name
    value: Number
    unit: Literal["%"] | None = None
    """Says that a very small value really is in percent."""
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
        """What results call it: its name, with any stratum other than its model's default."""
        return self.name

    @property
    def stratum(self) -> str:
        """In words, whom it is about. Only a model's own kind of target has one."""
        return ""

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
