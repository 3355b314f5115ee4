"""Models against each other on the same people, and populations against each other."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from crcdash.arrays import Flags, Floats
from crcdash.risk.discrimination import c_difference
from crcdash.risk.estimates import Estimate, mean_of


@dataclass(frozen=True)
class Difference:
    """One model less the reference, paired by person."""

    brier: Estimate
    c_statistic: Estimate


def difference(risks: Floats, reference: Floats, outcomes: Flags) -> Difference:
    squares = np.sort((outcomes - risks) ** 2 - (outcomes - reference) ** 2)
    return Difference(mean_of(squares, ideal=0), c_difference(risks, reference, outcomes))


def heterogeneity(estimates: Iterable[Estimate]) -> float:
    """The p-value of Cochran's Q, that separate populations share one true value."""
    known = np.array([(each.value, each.se) for each in estimates if each.se > 0])
    if len(known) < 2:
        return math.nan
    values, weights = known[:, 0], known[:, 1] ** -2
    q = weights @ (values - np.average(values, weights=weights)) ** 2
    return float(chdtrc(len(known) - 1, q))
