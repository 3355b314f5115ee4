"""Features as coordinates in which a Gaussian mixture can be fitted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from crcdash.arrays import Floats
from crcdash.io.headers import column_name
from crcdash.risk.features import Feature

Encoder = Callable[[Floats], Floats]
"""From a feature's values (people) to coordinates (people, one or more)."""

_COMMONEST_CATEGORIES = 12
"""A judgement: each adds a coordinate to the mixture, and rare ones add little else."""
_TAIL = 0.005
"""A judgement: the share clipped at each end. More would hide a small group that is extreme."""


def standardiser(features: Sequence[Feature]) -> Callable[[Sequence[Feature]], list[Feature]]:
    """Puts features in order of name, and numbers categories from the commonest, so that neither
    the order of the columns nor the spelling of a label changes the clusters."""
    ranks = {
        each.name: np.argsort(np.argsort(-np.bincount(each.values.astype(int)), kind="stable"))
        for each in features
        if each.categories
    }

    def standard(feature: Feature) -> Feature:
        if not feature.categories:
            return feature
        codes = ranks[feature.name][feature.values.astype(int)]
        return replace(feature, values=codes.astype(float))

    return lambda given: sorted(map(standard, given), key=lambda each: column_name(each.name))


def encoder_for(sample: Feature) -> Encoder:
    """For a feature from `standardiser`. Numbers get a standard deviation of 1. Any two categories
    lie 2 apart, as the two halves of a number's range roughly do."""
    if len(sample.categories) == 2:
        return lambda values: 2 * values[:, None]
    if sample.categories:
        commonest = np.arange(min(len(sample.categories), _COMMONEST_CATEGORIES))
        return lambda values: math.sqrt(2) * (values[:, None] == commonest)
    known = sample.values[~sample.missing]
    if not len(known):
        return lambda values: np.zeros((len(values), 1))
    # The tails are pulled in, so that a code such as 9999 does not flatten everybody else.
    low, median, high = np.quantile(known, [_TAIL, 0.5, 1 - _TAIL], method="nearest")
    width = high - low or 1
    spread = width * ((known.clip(low, high) - median) / width).std() or 1
    return lambda values: np.nan_to_num((values.clip(low, high) - median) / spread)[:, None]
