"""The chance that a noisy model's true mean lies outside the limits, from a few runs of a set.

A set's runs are weighed with what the surrogate predicted before them. How far to believe the
surrogate is itself measured, on the runs of all the sets, and taken at its worst.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri, ndtr, softmax

from crcdash.arrays import Flags, Floats, Ints

MAX_CHANCE_OUTSIDE = 0.025
"""For each verified set. The margin below 5% is for noise that is not quite normal."""
MIN_RUNS, MIN_DEGREES_OF_FREEDOM = 3, 30
"""A verdict on a noisy set needs so many runs of its own, and repeats of any set."""
_POOLED_WEIGHT = 30
"""A set's own variance counts for as much as the pooled one after this many runs. Until then,
a few lucky runs of an outbreak that did not die out would look precise."""
_MARGIN = 1.1
"""In deviations. A set nearer to a limit than this needs over three times its runs so far."""
_INFLATIONS = np.geomspace(1, 1e6, 121)
_DROP_AT_95_PERCENT = 1.35
"""In log likelihood, at a one-sided 95% confidence bound."""
_OUTLIER_SHARE, _OUTLIER_VARIANCE = 0.1, 9.0
"""The surrogate's errors are taken to have heavy tails: one in ten is three times the size."""


@dataclass(frozen=True)
class RepeatedSets:
    """Arrays are (sets, targets), but for `runs`."""

    runs: Ints
    means: Floats
    variances: Floats
    """Of one run, with NaN where a set has only one."""
    predicted: Floats
    predicted_variances: Floats
    """From before a set's runs. An infinite one says that nothing was predicted."""

    @property
    def degrees_of_freedom(self) -> int:
        return int((self.runs - 1).sum())

    @cached_property
    def pooled_variances(self) -> Floats:
        squares = np.nansum(self.variances * (self.runs[:, None] - 1), axis=0)
        return squares / max(self.degrees_of_freedom, 1)

    @property
    def is_noisy(self) -> bool:
        return bool(self.pooled_variances.any())

    @cached_property
    def _variances_of_means(self) -> Floats:
        degrees, runs = max(self.degrees_of_freedom, 1), self.runs[:, None]
        pooled = self.pooled_variances * degrees / chdtri(degrees, 0.84)
        own = np.nan_to_num(self.variances)
        mixed = (_POOLED_WEIGHT * pooled + (runs - 1) * own) / (_POOLED_WEIGHT + runs - 1)
        # A few runs overstate their variance as often as not, so only a clear excess counts.
        is_clear = own * (runs - 1) > pooled * chdtri(np.maximum(runs - 1, 1), 0.02)
        return np.where(is_clear, own, mixed) / runs + 1e-300

    @cached_property
    def _inflations(self) -> tuple[Floats, Floats]:
        """By target, what the predicted variances are likeliest, and at most, too small by."""
        known = np.isfinite(self.predicted_variances).all(axis=1)
        spread = _INFLATIONS[:, None, None] * self.predicted_variances[known]
        spread += self._variances_of_means[known]
        logs = -0.5 * ((self.means - self.predicted)[known] ** 2 / spread + np.log(spread)).sum(1)
        is_plausible = logs >= logs.max(axis=0) - _DROP_AT_95_PERCENT
        return _INFLATIONS[logs.argmax(axis=0)], _INFLATIONS[::-1][
            is_plausible[::-1].argmax(axis=0)
        ]

    def _beliefs(self, at_worst: bool) -> list[tuple[Floats, Floats, Floats]]:
        """The weight, mean and deviation of each normal part of the true means' posterior."""
        noise, errors = self._variances_of_means, self.means - self.predicted
        usual = np.minimum(self.predicted_variances * self._inflations[at_worst], 1e12 * noise)
        priors = np.array([usual, _OUTLIER_VARIANCE * usual])
        logs = -0.5 * (errors**2 / (priors + noise) + np.log(priors + noise))
        weights = softmax(logs + np.log([[[1 - _OUTLIER_SHARE]], [[_OUTLIER_SHARE]]]), axis=0)
        gains = priors / (priors + noise)
        means, deviations = self.predicted + gains * errors, np.sqrt(gains * noise) + 1e-300
        return list(zip(weights, means, deviations, strict=True))

    def chances_outside(self, low: Floats, high: Floats, at_worst: bool = True) -> Floats:
        """(sets,): that any target's true mean is outside its limits."""
        inside = sum(
            weight * (ndtr((high - mean) / deviation) - ndtr((low - mean) / deviation))
            for weight, mean, deviation in self._beliefs(at_worst)
        )
        is_within = (self.means >= low) & (self.means <= high)
        return 1 - np.where(self.pooled_variances == 0, is_within, inside).prod(axis=1)

    def are_promising(self, low: Floats, high: Floats) -> Flags:
        """Whether each true mean is likely to be well inside, or is still too vague to say. Any
        other set is cheaper to replace than to settle."""
        _, mean, deviation = self._beliefs(at_worst=False)[0]
        half = (high - low) / 2
        allowed = np.maximum(
            half - _MARGIN * deviation, np.minimum(deviation, half + deviation / 2)
        )
        is_near = np.abs(mean - (low + high) / 2) <= allowed
        is_within = (self.means >= low) & (self.means <= high)
        return np.asarray(np.where(self.pooled_variances == 0, is_within, is_near).all(axis=1))

    def verified(self, low: Floats, high: Floats) -> Flags:
        """With no noise, a set must have given the same outputs under two seeds."""
        is_within = ((self.means >= low) & (self.means <= high)).all(axis=1)
        if not self.is_noisy:
            return is_within & (self.runs >= 2)
        is_measured = (self.runs >= MIN_RUNS) & (self.degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM)
        return is_within & is_measured & (self.chances_outside(low, high) <= MAX_CHANCE_OUTSIDE)
