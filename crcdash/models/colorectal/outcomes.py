"""What a parameter set means for the disease, from the exact engine."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats
from crcdash.models.colorectal.exact import expectation, expected_shares
from crcdash.models.colorectal.life_table import LifeTable
from crcdash.models.colorectal.rates import OLDEST_AGE, rates_for


@dataclass(frozen=True)
class Outcomes:
    """Of one sex, with no screening, from birth to the 100th birthday."""

    prevalence: Floats
    """(sets, ages, 3): percent with an early adenoma, an advanced one or cancer as worst lesion."""
    incidence: Floats
    """(sets, ages): first cancers a year, per 100,000 who have had none. Diagnosis comes later."""
    lifetime_risk: Floats
    """(sets,): percent who get cancer before they die of something else."""
    dwell_time: Floats
    """(sets,): mean years from an adenoma's onset to cancer, over first cancers from adenomas."""


def prevalence_by_age(sets: Floats, sex: str) -> Floats:
    return _in_percent(expected_shares(sets, sex, 0, OLDEST_AGE))


def _in_percent(shares: Floats) -> Floats:
    return 100 * shares[..., 1:] / np.maximum(shares.sum(axis=2, keepdims=True), 1e-300)


def outcomes_of(sets: Floats, sex: str, life_table: LifeTable | None = None) -> Outcomes:
    rates = rates_for(sets, sex, OLDEST_AGE, life_table)
    shares, formed, no_adenoma_cancer = expectation(rates)
    # Cancers are linear in onset, so weighting onset by age gives their summed ages at onset.
    ages = np.arange(OLDEST_AGE + 1) + 0.5
    onset_ages = expectation(rates._replace(onset=rates.onset * ages)).cancers

    no_direct = np.cumprod(1 - rates.direct_cancer.repeat(4, axis=1), axis=1)
    cancer_free = no_adenoma_cancer * no_direct
    a_quarter = (rates.survival / np.append(1, rates.survival[:-1])) ** 0.25
    alive = np.cumprod(a_quarter.repeat(4))
    new_cancers = -np.diff(cancer_free, prepend=1) * alive
    at_risk = np.column_stack([np.ones(len(sets)), cancer_free[:, :-1]]) * alive / 4

    def by_year(quarters: Floats) -> Floats:
        return quarters.reshape(len(sets), -1, 4).sum(axis=2)

    from_adenomas = -np.diff(no_adenoma_cancer, prepend=1) * no_direct * alive
    age_at_onset = np.diff(onset_ages, prepend=0) / np.maximum(np.diff(formed, prepend=0), 1e-300)
    dwell = (np.arange(len(alive)) + 0.5) / 4 - age_at_onset
    adenoma_cancers = np.maximum(from_adenomas.sum(axis=1), 1e-300)
    return Outcomes(
        prevalence=_in_percent(shares),
        incidence=1e5 * by_year(new_cancers) / np.maximum(by_year(at_risk), 1e-300),
        lifetime_risk=100 * new_cancers.sum(axis=1),
        dwell_time=(from_adenomas * dwell).sum(axis=1) / adenoma_cancers,
    )
