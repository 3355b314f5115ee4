"""The model's exact expectation, with no sampling noise.

Given a person's risk R, adenomas are a Poisson process with independent fates. So it is enough to
carry forward the expected number of lesions for each unit of R; with x of some kind expected, the
chance of having none is E[exp(-R x)].
"""

import math
from typing import NamedTuple

import numpy as np

from crcdash.arrays import Floats
from crcdash.models.colorectal.life_table import LifeTable
from crcdash.models.colorectal.rates import STATES, Rates, adenoma_risk, rates_for
from crcdash.vectormath import LOG2_E, compiled, exp2, inlined

# The quadrature over risk percentiles is two-point Gauss on equal panels: the kinks of min(1, .)
# spoil rules of higher order. Slopes beyond the default bounds get more panels.
_PANELS = 24
_PANELS_PER_UNIT_OF_SLOPE = 2
_SETS_PER_BATCH = 256


class Expectation(NamedTuple):
    shares: Floats
    """(sets, years, 4): the share of a birth cohort present in each state after each age-year."""
    cancers: Floats
    """(sets, quarters): cancers formed by adenomas so far, for each unit of personal risk."""
    no_cancer: Floats
    """(sets, quarters): the chance that adenomas have formed none so far."""


def expectation(rates: Rates, first_age: int = 0) -> Expectation:
    sets, years = rates.onset.shape
    cancers, no_cancer = np.empty((2, sets, 4 * years))
    result = Expectation(np.empty((sets, years - first_age, len(STATES))), cancers, no_cancer)
    _fill(rates, result)
    return result


def expected_shares(
    sets: Floats, sex: str, first_age: int, last_age: int, life_table: LifeTable | None = None
) -> Floats:
    """`Expectation.shares`, for any number of parameter sets."""
    shares = []
    for start in range(0, len(sets), _SETS_PER_BATCH):
        rates = rates_for(sets[start : start + _SETS_PER_BATCH], sex, last_age, life_table)
        shares.append(expectation(rates, first_age).shares)
    return np.concatenate(shares)


@compiled
def _fill(rates: Rates, result: Expectation) -> None:
    shares = result.shares
    years = len(rates.survival)
    first_age = years - shares.shape[1]
    for row in range(len(shares)):
        cancers, advanced_or_worse, lesions = _expected_lesions(rates, row)
        no_cancer = _chance_of_none(rates, cancers)
        nothing_advanced = _chance_of_none(rates, advanced_or_worse)
        no_lesion = _chance_of_none(rates, lesions)
        no_direct, cancer_free, with_cancer = 1.0, 1.0, 0.0
        for year in range(years):
            for quarter in range(4 * year, 4 * year + 4):
                no_direct *= 1 - rates.direct_cancer[row, year]
                still_free = no_direct * no_cancer[quarter]
                with_cancer = with_cancer * (1 - rates.leaving) + max(cancer_free - still_free, 0.0)
                cancer_free = still_free
                result.cancers[row, quarter] = cancers[quarter]
                result.no_cancer[row, quarter] = no_cancer[quarter]
            if year >= first_age:
                weight = rates.survival[year] * no_direct
                share = shares[row, year - first_age]
                share[0] = weight * no_lesion[year]
                share[1] = weight * max(nothing_advanced[year] - no_lesion[year], 0.0)
                share[2] = weight * max(no_cancer[4 * year + 3] - nothing_advanced[year], 0.0)
                share[3] = rates.survival[year] * with_cancer


@compiled
def _adenoma_kinds(rates: Rates, row: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Each quadrature node's weight, site factor, and site factor times early and advanced risk."""
    scale, slope = rates.risk_scale[row], rates.risk_slope[row]
    steepest = max(slope[0], slope[1])
    panels = max(_PANELS, math.ceil(_PANELS_PER_UNIT_OF_SLOPE * steepest))
    kinds = 4 * panels
    weight, site = np.empty(kinds), np.empty(kinds)
    early, advanced = np.empty(kinds), np.empty(kinds)
    for kind in range(kinds):
        rectal = kind & 1
        percentile = ((kind >> 2) + 0.5 + ((kind & 2) - 1) / math.sqrt(12)) / panels
        weight[kind] = (rates.rectal_share if rectal else 1 - rates.rectal_share) / (2 * panels)
        site[kind] = rates.rectal_factor if rectal else 1.0
        early[kind] = site[kind] * adenoma_risk((scale[0], slope[0]), percentile)
        advanced[kind] = site[kind] * adenoma_risk((scale[1], slope[1]), percentile)
    return weight, site, early, advanced


@inlined
def _fates(rates: Rates, row: int, year: int, stage: int) -> tuple[float, float, float]:
    return (
        rates.progression[row, stage, year],
        rates.fast_cancer[row, stage, year],
        rates.regression[row, stage],
    )


@inlined
def _advance(
    count: float, fates: tuple[float, float, float], risk: float, site: float
) -> tuple[float, float, float]:
    """Split one stage's adenomas into those that move up, become cancer at once, and stay."""
    up, fast = fates[0] * risk, fates[1] * site
    moved = count * (1.0 if up > 1.0 else up)
    cancers = (count - moved) * (1.0 if fast > 1.0 else fast)
    return moved, cancers, count - moved - cancers


@compiled
def _expected_lesions(rates: Rates, row: int) -> tuple[Floats, Floats, Floats]:
    """For each unit of personal risk: cancers ever formed by quarter, then by year those plus
    advanced adenomas, and those plus all adenomas."""
    weight, site, early, advanced = _adenoma_kinds(rates, row)
    kinds, years = len(weight), len(rates.survival)
    # An array a stage, and the stages written out, so that the loop over kinds vectorises.
    stage_1, stage_2, stage_3 = np.zeros(kinds), np.zeros(kinds), np.zeros(kinds)
    stage_4, stage_5, stage_6 = np.zeros(kinds), np.zeros(kinds), np.zeros(kinds)
    cancers, advanced_or_worse, lesions = np.empty(4 * years), np.empty(years), np.empty(years)
    formed = 0.0
    for year in range(years):
        onset = rates.onset[row, year]
        fates_1, fates_2 = _fates(rates, row, year, 0), _fates(rates, row, year, 1)
        fates_3, fates_4 = _fates(rates, row, year, 2), _fates(rates, row, year, 3)
        fates_5, fates_6 = _fates(rates, row, year, 4), _fates(rates, row, year, 5)
        for quarter in range(4 * year, 4 * year + 4):
            for k in range(kinds):
                born = stage_1[k] + onset * weight[k]
                up_1, fast_1, now_1 = _advance(born, fates_1, early[k], site[k])
                up_2, fast_2, now_2 = _advance(stage_2[k], fates_2, early[k], site[k])
                up_3, fast_3, now_3 = _advance(stage_3[k], fates_3, early[k], site[k])
                up_4, fast_4, now_4 = _advance(stage_4[k], fates_4, early[k], site[k])
                up_5, fast_5, now_5 = _advance(stage_5[k], fates_5, advanced[k], site[k])
                up_6, fast_6, now_6 = _advance(stage_6[k], fates_6, advanced[k], site[k])
                formed += fast_1 + fast_2 + fast_3 + fast_4 + fast_5 + fast_6 + up_6
                now_2, now_3, now_4 = now_2 + up_1, now_3 + up_2, now_4 + up_3
                now_5, now_6 = now_5 + up_4, now_6 + up_5
                stage_1[k] = now_1 * (1 - fates_1[2]) + now_2 * fates_2[2]
                stage_2[k] = now_2 * (1 - fates_2[2]) + now_3 * fates_3[2]
                stage_3[k] = now_3 * (1 - fates_3[2]) + now_4 * fates_4[2]
                stage_4[k] = now_4 * (1 - fates_4[2]) + now_5 * fates_5[2]
                stage_5[k] = now_5 * (1 - fates_5[2]) + now_6 * fates_6[2]
                stage_6[k] = now_6 * (1 - fates_6[2])
            cancers[quarter] = formed
        early_count, advanced_count = 0.0, 0.0
        for k in range(kinds):
            early_count += stage_1[k] + stage_2[k] + stage_3[k] + stage_4[k]
            advanced_count += stage_5[k] + stage_6[k]
        advanced_or_worse[year] = formed + advanced_count
        lesions[year] = advanced_or_worse[year] + early_count
    return cancers, advanced_or_worse, lesions


@compiled
def _chance_of_none(rates: Rates, expected: Floats) -> Floats:
    """E[exp(-R x)] for each x, in closed form as R is uniform between neighbouring knots."""
    chance, at_knot = np.zeros(len(expected)), np.empty(len(expected))
    lowest = rates.personal_risks[0]
    for i in range(len(expected)):
        at_knot[i] = exp2(-LOG2_E * lowest * expected[i])
    for knot in range(1, len(rates.personal_risks)):
        share = rates.risk_percentiles[knot] - rates.risk_percentiles[knot - 1]
        width = rates.personal_risks[knot] - rates.personal_risks[knot - 1]
        for i in range(len(expected)):
            z = width * expected[i]
            decay = exp2(-LOG2_E * z)
            # (1 - exp(-z)) / z cancels badly for small z, where its series is exact.
            series = 1 - z * (1 / 2 - z * (1 / 6 - z * (1 / 24 - z / 120)))
            chance[i] += share * at_knot[i] * (series if z < 0.005 else (1 - decay) / z)
            at_knot[i] *= decay
    return chance
