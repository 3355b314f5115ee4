"""Figures with 95% intervals, and p-values corrected for their number."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtr, ndtri

from crcdash.arrays import Floats

LEVEL = 0.05
"""The conventional significance level."""
Z_95 = float(ndtri(1 - LEVEL / 2))


@dataclass(frozen=True)
class Estimate:
    """NaN stands for whatever cannot be computed, and `reason` then says why."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    se: float = math.nan
    p: float = math.nan
    reason: str = ""

    @classmethod
    def normal(
        cls,
        value: float,
        se: float,
        ideal: float = math.nan,
        within: tuple[float, float] = (-math.inf, math.inf),
    ) -> Self:
        """With Wald's interval, and his test against the `ideal` value."""
        if not se > 0:
            return cls(value, reason="there is no spread from which to make an interval")
        low, high = max(value - Z_95 * se, within[0]), min(value + Z_95 * se, within[1])
        return cls(value, low, high, se, two_sided((value - ideal) / se))

    @property
    def is_known(self) -> bool:
        return not math.isnan(self.value)


def two_sided(z: float) -> float:
    return float(2 * ndtr(-abs(z)))


def mean_of(values: Floats, **options: Any) -> Estimate:
    se = values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return Estimate.normal(float(values.mean()), float(se), **options)


def wilson(rate: Any, people: Any) -> tuple[Any, Any]:
    """Wilson's interval for a proportion, which stays sound with few events or none.

    SciPy's takes one whole count at a time. statsmodels' took 0.6 s to import, and 7 times as long.
    """
    ratio = Z_95**2 / people
    centre, half = rate + ratio / 2, np.sqrt(ratio * rate * (1 - rate) + ratio**2 / 4)
    low, high = (centre - half) / (1 + ratio), (centre + half) / (1 + ratio)
    return np.minimum(np.maximum(low, 0), rate), np.maximum(np.minimum(high, 1), rate)


def holm(p_values: Floats) -> Floats:
    """Holm's correction, which holds however the tests depend on each other.

    SciPy has none. statsmodels' took 0.6 s to import, and 39 ms against 0.03 ms for 30 p-values.
    """
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]
