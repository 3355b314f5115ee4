"""Correcting a model, and judging the correction on people to whom it was not fitted."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats
from crcdash.risk.corrections import Correction, Method, fit_correction
from crcdash.risk.estimates import Estimate, mean_of
from crcdash.risk.logistic import NotEstimableError
from crcdash.risk.ranked import Ranked
from crcdash.risk.statistics import Statistics, statistics_of
from crcdash.risk.subgroups import Model, Partition

FOLDS = 10
"""The conventional number."""
MIN_PEOPLE = 20
"""A judgement: two people in each fold."""


@dataclass(frozen=True)
class Recalibration:
    correction: Correction
    """Fitted to everybody."""
    risks: Floats
    """As it corrects them, in the table's order."""
    held_out: Statistics
    """Of risks that were each corrected by a fit to the other folds."""
    brier_change: Estimate
    """Out of sample, and paired by person. Below 0 is better."""


def recalibrate(model: Model, method: Method, partition: Partition | None = None) -> Recalibration:
    """Raises `NotEstimableError` if the method cannot be both fitted and judged."""
    people, order = model.people, model.order
    codes = (partition.codes if partition else np.zeros(len(people))).astype(np.uint8)
    if partition:
        # People alike in risk and outcome are ordered by subgroup, so that folds are too.
        is_new = (np.diff(people.risks) != 0) | (np.diff(people.outcomes) != 0)
        runs = np.concatenate(([0], is_new.cumsum()))
        order = order[np.argsort(runs << 8 | codes[order], kind="stable")]
    correction = fit_correction(method, people, codes[order], partition)
    if len(people) < MIN_PEOPLE:
        raise NotEstimableError(f"it takes at least {MIN_PEOPLE} people to judge a correction")
    held_out = cross_validated(method, people, codes[order], partition)
    change = (people.outcomes - held_out) ** 2 - (people.outcomes - people.risks) ** 2
    return Recalibration(
        correction,
        correction.apply(model.risks, codes),
        statistics_of(Ranked.of(held_out, people.outcomes > 0)),
        mean_of(change, ideal=0),
    )


def folds_of(count: int) -> np.ndarray:
    return (np.random.default_rng(0).permutation(count) % FOLDS).astype(np.uint8)


def cross_validated(
    method: Method, people: Ranked, codes: np.ndarray, partition: Partition | None
) -> Floats:
    folds, corrected = folds_of(len(people)), np.empty(len(people))
    for fold in range(FOLDS):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        try:
            correction = fit_correction(method, people.where(train), codes[train], partition)
        except NotEstimableError as error:
            raise NotEstimableError(f"with a tenth of the people held out, {error}") from None
        corrected[test] = correction.apply(people.risks[test], codes[test])
    return corrected
