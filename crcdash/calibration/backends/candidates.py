"""Sets that may be fits: their runs so far, and what those show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crcdash.arrays import Flags, Floats, Ints
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.starts import nearest_first
from crcdash.calibration.verification import Limits, Verification, Verified
from crcdash.inference.limits import MIN_DEGREES_OF_FREEDOM, MIN_RUNS, RepeatedSets
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.diversity import distinct

_Z_OF_VERDICT = 2.5
"""Standard errors from the middle to a limit, at which a set is usually verified."""
_RUNS_WORTH_A_SOFT_LIMIT = 20
"""A tolerance or an interval is widened until this many runs can settle it."""


def region_for(plan: Plan, deviations: Floats) -> AcceptanceRegion:
    """The limits for a model with this much noise in one run. Hard ones are never widened."""
    return plan.region.allowing(_Z_OF_VERDICT * deviations / _RUNS_WORTH_A_SOFT_LIMIT**0.5)


def runs_for(region: AcceptanceRegion, deviations: Floats) -> int:
    """About how many runs verify a set near the middle of the limits, by its runs alone."""
    ratios = _Z_OF_VERDICT * deviations / ((region.high - region.low) / 2)
    return int(np.ceil(ratios[region.counted].max() ** 2 - 1e-9))


def runs_per_fit(region: AcceptanceRegion, deviations: Floats) -> float:
    """A guess for time estimates. It counts the sets that miss."""
    return 4 + 1.3 * runs_for(region, deviations) if deviations.any() else 2


@dataclass(frozen=True)
class Candidates:
    """Arrays are (sets, targets), but for `sets` and `runs`. Means are NaN where a set failed."""

    plan: Plan
    sets: Floats
    runs: Ints
    means: Floats
    variances: Floats
    predicted: Floats
    predicted_variances: Floats

    @classmethod
    def exact(cls, plan: Plan, sets: Floats, outputs: Floats) -> "Candidates":
        """An exact engine's outputs are as good as two runs that agree."""
        zeros = np.zeros_like(outputs)
        return cls(plan, sets, np.full(len(sets), 2), outputs, zeros, outputs, zeros + np.inf)

    @cached_property
    def _works(self) -> Flags:
        return np.asarray(np.isfinite(self.means[:, self.plan.objectives.fitted]).all(axis=1))

    @cached_property
    def _repeated(self) -> RepeatedSets:
        arrays = self.means, self.variances, self.predicted, self.predicted_variances
        kept = np.ix_(self._works, self.plan.objectives.fitted)
        return RepeatedSets(self.runs[self._works], *(array[kept] for array in arrays))

    @cached_property
    def deviations(self) -> Floats:
        """(targets,): of one run, pooled."""
        degrees = np.isfinite(self.variances) * (self.runs[:, None] - 1)
        squares = np.nansum(self.variances * degrees, axis=0)
        return np.sqrt(squares / np.maximum(degrees.sum(axis=0), 1))

    @property
    def is_noisy(self) -> bool:
        return self._repeated.is_noisy

    @cached_property
    def region(self) -> AcceptanceRegion:
        return region_for(self.plan, self.deviations)

    @property
    def _limits(self) -> tuple[Floats, Floats]:
        return self.region.low[self.region.counted], self.region.high[self.region.counted]

    @property
    def runs_needed(self) -> int:
        return runs_for(self.region, self.deviations)

    @cached_property
    def passed(self) -> Ints:
        """Those that are verified, near-copies included."""
        return np.flatnonzero(self._works)[self._repeated.verified(*self._limits)]

    @cached_property
    def fits(self) -> Ints:
        """Those that are verified and differ, best first."""
        kept = self.passed[self._distinct(self.sets[self.passed])][: self.plan.study.settings.fits]
        return kept[nearest_first(self.region, self.means[kept])]

    @cached_property
    def undecided(self) -> Ints:
        """Those that are worth more runs, the likeliest first."""
        chances = self._repeated.chances_outside(*self._limits, at_worst=False)
        order = np.argsort(chances, kind="stable")
        rows = np.flatnonzero(self._works)[
            order[self._repeated.are_promising(*self._limits)[order]]
        ]
        is_spent = self.runs[rows] > 4 * max(self.runs_needed, 3)
        rows = rows[~is_spent & ~np.isin(rows, self.passed)]
        return rows[self.are_new(self.sets[rows], self.fits)]

    @property
    def may_fit(self) -> bool:
        """Whether any set was inside the limits, for all that its runs can tell. Among many single
        runs some are lucky, so those do not count."""
        counted, (low, high) = self.region.counted, self._limits
        means, margins = (
            self.means[:, counted],
            self.deviations[counted] / self.runs[:, None] ** 0.5,
        )
        is_near = ((means >= low - margins) & (means <= high + margins)).all(axis=1)
        is_repeated = self.runs >= (max(self.runs_needed // 4, MIN_RUNS) if self.is_noisy else 1)
        return bool((is_near & is_repeated).any() or len(self.fits) or len(self.undecided))

    @property
    def needs_repeats(self) -> bool:
        """Whether the noise here has yet to be measured."""
        degrees = (self.runs - 1).sum()
        return bool(degrees < (MIN_DEGREES_OF_FREEDOM if self.is_noisy else 2))

    def are_new(self, sets: Floats, beside: Ints) -> Ints:
        """Which of the sets differ from one another, and from these candidates."""
        kept = self._distinct(np.vstack([self.sets[beside], sets]))
        return kept[kept >= len(beside)] - len(beside)

    def _distinct(self, sets: Floats) -> Ints:
        return distinct(self.plan.simulator.traits(sets, self.plan.bounds))

    def further_runs(self, rows: Ints) -> Ints:
        """The next step for each: half as many again, and soon a fair share of what is needed."""
        if not self.is_noisy:
            return np.ones(len(rows), np.int64)
        return np.maximum(self.runs[rows] // 2, max(self.runs_needed // 6, 2))


def verified_from(
    found: Candidates, sets: Floats, outputs: Floats, origins: pd.DataFrame, **fields: Any
) -> Verified:
    """`sets` are the candidates, and then any that a diagnosis tried. `fields` are the record's."""
    plan, region = found.plan, found.region
    runs = found.runs[found.fits] if len(found.fits) else found.runs
    repeats = int(np.median(runs)) if found.is_noisy else 1
    ends = zip(region.low, region.high, found.deviations / repeats**0.5, strict=True)
    record = Verification(
        limits={
            output.key: Limits(low=low, high=high, standard_error=error)
            for output, (low, high, error) in zip(plan.outputs, ends, strict=True)
        },
        repeats=repeats,
        runs_needed=max(found.runs_needed, 1),
        candidates=len(found.sets),
        passed=len(found.passed),
        budget=plan.study.settings.simulation_budget,
        **fields,
    )
    order = np.append(found.fits, np.setdiff1d(np.arange(len(sets)), found.fits))
    return Verified(sets[order], outputs[order], origins.iloc[order], len(found.fits), record)
