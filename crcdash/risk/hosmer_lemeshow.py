"""Hosmer and Lemeshow's tests, on groups of like predicted risk."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from crcdash.arrays import Floats, Ints
from crcdash.risk.estimates import wilson
from crcdash.risk.ranked import Ranked

Setting = Literal["external", "development"]
SETTINGS: tuple[Setting, ...] = ("external", "development")
_GROUPS = 10


@dataclass(frozen=True)
class RiskGroups:
    """A group holds the risks above its lower end, up to and including its upper end.

    The ends of a group that is a single level of risk may be equal.
    """

    lower: Floats
    upper: Floats
    people: Ints
    observed: Ints
    expected: Floats

    def __len__(self) -> int:
        return len(self.people)

    @property
    def cells(self) -> Floats:
        """The expected events (first row) and non-events of each group."""
        return np.array([self.expected, np.maximum(self.people - self.expected, 0)])

    @property
    def statistic(self) -> float:
        """Infinite if something happened in a group whose risks all ruled it out."""
        squares, cells = (self.observed - self.expected) ** 2, self.cells
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return float(np.where(squares > 0, squares / cells, 0).sum())

    def degrees_of_freedom(self, setting: Setting) -> int:
        return max(len(self) - (2 if setting == "development" else 0), 0)

    def p(self, setting: Setting) -> float:
        degrees = self.degrees_of_freedom(setting)
        return float(chdtrc(degrees, self.statistic)) if degrees else math.nan

    def cells_below(self, count: float) -> int:
        return int((self.cells < count).sum())

    @property
    def table(self) -> pd.DataFrame:
        rate = self.observed / self.people
        low, high = wilson(rate, self.people)
        counts = {"n": self.people, "observed": self.observed, "expected": self.expected}
        rates = {"mean_risk": self.expected / self.people, "observed_rate": rate}
        rest = {"rate_low": low, "rate_high": high, "small_expected": self.cells.min(axis=0) < 5}
        return pd.DataFrame({"lower": self.lower, "upper": self.upper} | counts | rates | rest)


def by_deciles(people: Ranked) -> RiskGroups:
    """For the C statistic. Equal risks stay together, so there may be fewer than ten groups.

    With up to ten distinct risks, each is a group.
    """
    starts = people.tie_edges[:-1]
    if len(starts) <= _GROUPS:
        levels = people.risks[starts]
        return replace(_grouped(people, np.append(0, levels)), lower=levels)
    # In whole numbers, so that a cut that should fall on a person's risk does so exactly.
    below, tenths = np.divmod((len(people) - 1) * np.arange(_GROUPS + 1), _GROUPS)
    lower, upper = people.risks[below], people.risks[below + (tenths > 0)]
    # R drops repeated cuts, which joins a lowest risk that fills a decile to the next group.
    return _grouped(people, lower + (upper - lower) * tenths / _GROUPS)


def by_fixed_ranges(people: Ranked) -> RiskGroups:
    """For the H statistic."""
    return _grouped(people, np.arange(_GROUPS + 1) / _GROUPS)


def _grouped(people: Ranked, cuts: Floats) -> RiskGroups:
    edges = np.concatenate(([0], people.risks.searchsorted(cuts[1:], "right")))
    formed = edges[1:] > edges[:-1]
    starts, ends = edges[:-1][formed], edges[1:][formed]
    observed = np.add.reduceat(people.outcomes, starts).astype(np.int64)
    expected = np.add.reduceat(people.risks, starts)
    return RiskGroups(cuts[:-1][formed], cuts[1:][formed], ends - starts, observed, expected)
