"""What is believed of each parameter before the targets are seen."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.io.headers import column_name
from crcdash.study.fields import Checked, Number
from crcdash.study.parameters import Box, Parameter

_DISTRIBUTIONS = {
    "unif": "uniform",
    "loguniform": "log-uniform",
    "log_uniform": "log-uniform",
    "logunif": "log-uniform",
    "norm": "normal",
    "gaussian": "normal",
    "truncnorm": "normal",
    "truncated_normal": "normal",
}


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
        low, high = self.within(-math.inf, math.inf)
        if self.distribution != "fixed" and low >= high:
            raise InputError({"max": f"must be above min, {self.min:g}"})
        return self

    def within(self, low: float, high: float) -> tuple[float, float]:
        low = low if self.min is None else max(low, self.min)
        return low, high if self.max is None else min(high, self.max)

    def share_within(self, low: float, high: float) -> float:
        """How much of the prior lies between two bounds. An end that it lacks is the bound."""
        low, high = self.within(low, high)
        if low >= high:
            return 0.0
        cumulative: Callable[[float], float] = float
        ends = low, high
        if self.distribution == "normal":
            cumulative, ends = NormalDist(self.mean or 0, self.sd or 1).cdf, (-math.inf, math.inf)
        elif self.distribution == "log-uniform":
            cumulative = math.log
        least = ends[0] if self.min is None else self.min
        most = ends[1] if self.max is None else self.max
        whole = cumulative(most) - cumulative(least)
        # A normal whose own ends lie far in a tail has no mass to compare, and is as was asked.
        return (cumulative(high) - cumulative(low)) / whole if whole > 1e-12 else 1.0

    @property
    def in_words(self) -> str:
        if self.distribution == "fixed":
            return f"Fixed at {self.mean:g}"
        words = [self.distribution.capitalize()]
        if self.distribution == "normal":
            words.append(f"with mean {self.mean:g} and SD {self.sd:g}")
        ends = {"from": self.min, "up to" if self.min is None else "to": self.max}
        words += [f"{word} {end:g}" for word, end in ends.items() if end is not None]
        return " ".join(words)

    def quantiles(self, shares: Floats, low: float, high: float) -> Floats:
        low, high = self.within(low, high)
        if self.distribution == "log-uniform":
            return low * (high / low) ** shares
        if self.distribution != "normal" or self.mean is None or self.sd is None:
            return low + (high - low) * shares
        from scipy.special import log_ndtr, ndtri_exp

        # SciPy's `truncnorm` takes ten times as long, and the sampler calls this at every move.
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
        low, high, free = self.bounds.low, self.bounds.high, np.flatnonzero(self.bounds.free)
        sets = np.tile(low, (len(shares), 1))
        for prior, index, column in zip(self.priors, free, shares.T, strict=True):
            sets[:, index] = prior.quantiles(column, low[index], high[index])
        return sets

    def scores(self, sets: Floats) -> Floats:
        """(sets, free): each free parameter as a standard normal score, up to 5 in size."""
        from scipy.special import ndtr

        grid = np.linspace(-5, 5, 2_001)
        table = self.sets(np.tile(ndtr(grid)[:, None], len(self.priors)))[:, self.bounds.free]
        pairs = zip(sets[:, self.bounds.free].T, table.T, strict=True)
        return np.column_stack([np.interp(values, known, grid) for values, known in pairs])

    def evenly_spread(self, count: int) -> Floats:
        """Sets whose every column follows its prior. The columns rise together."""
        return self.sets(np.tile((np.arange(count)[:, None] + 0.5) / count, len(self.priors)))
