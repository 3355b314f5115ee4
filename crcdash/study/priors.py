"""What is believed of each parameter before the targets are seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.study.fields import Checked, Number, plain_errors
from crcdash.study.parameters import Box, Parameter
from crcdash.tables import Upload, column_name, read_table

_DISTRIBUTIONS = {
    "unif": "uniform",
    "loguniform": "log-uniform",
    "log_uniform": "log-uniform",
    "logunif": "log-uniform",
    "norm": "normal",
    "truncnorm": "normal",
    "truncated_normal": "normal",
}
_COLUMNS = {"parameter_name": "name", "parameter": "name", "dist_base_name": "distribution"}
_NUMBERS = ("mean", "sd", "min", "max")


def _as_distribution(value: object) -> str:
    return _DISTRIBUTIONS.get(column_name(value), column_name(value))


class Prior(Checked):
    """Every prior is cut off at its own `min` and `max`, and at the study's bounds."""

    distribution: Annotated[
        Literal["uniform", "log-uniform", "normal", "fixed"], BeforeValidator(_as_distribution)
    ] = "uniform"
    mean: Number | None = None
    sd: Annotated[Number, Field(ge=0)] | None = None
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"distribution": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.distribution in ("normal", "fixed") and self.mean is None:
            raise InputError({"mean": f"is needed for a {self.distribution} prior"})
        if self.distribution == "normal" and not self.sd:
            raise InputError({"sd": "must be above 0 for a normal prior"})
        if (
            self.distribution != "fixed"
            and self.min is not None
            and self.max is not None
            and self.min >= self.max
        ):
            raise InputError({"max": f"must be above min, {self.min:g}"})
        return self

    def within(self, low: float, high: float) -> tuple[float, float]:
        return max(low, low if self.min is None else self.min), min(
            high, high if self.max is None else self.max
        )

    def quantiles(self, shares: Floats, low: float, high: float) -> Floats:
        low, high = self.within(low, high)
        if self.distribution == "log-uniform":
            return low * (high / low) ** shares
        if self.distribution != "normal" or self.mean is None or self.sd is None:
            return low + (high - low) * shares
        from scipy.special import log_ndtr, ndtri_exp

        # In logs, and mirrored into the lower tail, for bounds that are far from the mean.
        side = -1 if low + high > 2 * self.mean else 1
        at_low, at_high = log_ndtr(side * (np.array([low, high]) - self.mean) / self.sd)
        with np.errstate(divide="ignore"):
            mixed = np.logaddexp(at_low + np.log1p(-shares), at_high + np.log(shares))
        return np.clip(self.mean + side * self.sd * ndtri_exp(mixed), low, high)


@dataclass(frozen=True)
class JointPrior:
    """Independent priors on the free parameters."""

    bounds: Box
    priors: tuple[Prior, ...]

    @classmethod
    def of(cls, priors: Mapping[str, Prior], parameters: Sequence[Parameter], bounds: Box) -> Self:
        free = [p for p, is_free in zip(parameters, bounds.free, strict=True) if is_free]
        return cls(bounds, tuple(priors.get(p.name, Prior()) for p in free))

    def sets(self, shares: Floats) -> Floats:
        """Parameter sets, from each free parameter's quantile (sets, free)."""
        sets = np.tile(self.bounds.low, (len(shares), 1))
        for prior, index, column in zip(
            self.priors, np.flatnonzero(self.bounds.free), shares.T, strict=True
        ):
            sets[:, index] = prior.quantiles(
                column, self.bounds.low[index], self.bounds.high[index]
            )
        return sets

    def evenly_spread(self, count: int) -> Floats:
        """Sets whose every column follows its prior. The columns rise together."""
        return self.sets(np.tile((np.arange(count)[:, None] + 0.5) / count, len(self.priors)))


def read_priors(file: Path | Upload) -> dict[str, Prior]:
    """A table with `name` and `distribution`, or imabc's, and any of `mean`, `sd`, `min`, `max`."""
    table = read_table(file, ["name", "distribution", *_COLUMNS, *_NUMBERS])
    headers = {_COLUMNS.get(column_name(h), column_name(h)): h for h in table.cells}
    if not headers.keys() >= {"name", "distribution"}:
        raise InputError({table.source: "needs the columns name and distribution"})
    # imabc gives a truncated normal's ends as a and b, where min and max may be absent.
    headers = {
        ours: headers[theirs]
        for ours, theirs in (("min", "a"), ("max", "b"), ("min", "lower"), ("max", "upper"))
        if theirs in headers
    } | headers
    priors: dict[str, Prior] = {}
    for line, row in table.cells.iterrows():
        filled = [
            field for field in _NUMBERS if row.get(headers.get(field), "").upper() not in ("", "NA")
        ]
        given = {field: table.number(line, headers[field]) for field in filled}
        if (name := row[headers["name"]]) in priors or not name:
            raise table.error(line, headers["name"], "must be a parameter that no other row names")
        try:
            with plain_errors():
                priors[name] = Prior.model_validate(
                    given | {"distribution": row[headers["distribution"]]}
                )
        except InputError as error:
            raise error.within(f"{table.source}, {table.row_word} {line}") from None
    return priors
