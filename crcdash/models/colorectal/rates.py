"""The one table of rates that the microsimulation and the exact engine both read.

The fixed quantities are the CMOST13 settings of Prakash et al. (2017), rounded or fitted.
"""

from typing import NamedTuple

import numpy as np

from crcdash.arrays import Floats
from crcdash.models.colorectal import factors
from crcdash.models.colorectal.life_table import LifeTable
from crcdash.models.colorectal.parameters import PARAMETERS, completed
from crcdash.vectormath import LOG2_E, exp2, inlined

OLDEST_AGE = 99
STATES = ("none", "early_adenoma", "advanced_adenoma", "crc")

_RISK_PERCENTILES = np.array([0, 0.05, 0.30, 0.45, 0.60, 0.75, 0.95, 1])
_PERSONAL_RISKS = np.array([0.034, 0.036, 0.21, 0.53, 1.39, 3.42, 4.21, 56.5])
_REGRESSION = np.array([0.055, 0.045, 0.033, 0.018, 0.015, 0])
_FAST_CANCER = np.array([0.036, 0.033, 0.143, 0.110, 3.32, 0])
_DIRECT_CANCER_AGES = (15, 20, 30, 40, 50, 60, 70, 80, 90)
_RECTAL_SHARE = 0.09
_RECTAL_FACTOR = 4.83
_LEAVING = 1 / 14


_GOMPERTZ_MAKEHAM = {"male": (5.0e-4, 5.6e-5, 0.0887), "female": (2.3e-4, 2.5e-5, 0.0944)}
_DIRECT_CANCER_PER_100K = {
    "male": (0, 0.05, 0.27, 1.05, 3.9, 9.0, 18.4, 28.0, 33.5),
    "female": (0, 0.05, 0.26, 1.0, 3.1, 6.2, 12.5, 21.2, 27.0),
}


class Rates(NamedTuple):
    """Rates a quarter, for one sex and a batch of parameter sets, from birth to a last age."""

    onset: Floats
    """(sets, years): new adenomas for each unit of personal risk."""
    progression: Floats
    """(sets, 6, years): the chance of moving up, before the site factor and adenoma risk."""
    fast_cancer: Floats
    """(sets, 6, years): the chance of cancer for one that stays, before the site factor."""
    risk_scale: Floats
    risk_slope: Floats
    """(sets, 2): adenoma risk is scale * exp(slope * percentile), early and advanced."""
    regression: Floats
    """(sets, 6): the chance of moving down."""
    direct_cancer: Floats
    """(sets, years): the chance of a cancer with no adenoma."""
    survival: Floats
    """(years,): the chance of no death from other causes by the end of each age-year."""
    risk_percentiles: Floats
    personal_risks: Floats
    """The knots of the piecewise-linear quantile function of personal risk."""
    rectal_share: float
    rectal_factor: float
    leaving: float


def rates_for(sets: Floats, sex: str, last_age: int, life_table: LifeTable | None = None) -> Rates:
    """The table for parameter sets with 19 columns, or with the optional parameters too."""
    ages = np.arange(last_age + 1) + 0.5
    female, multipliers = np.hsplit(completed(sets)[:, len(PARAMETERS) :], 2)
    by_sex = female if sex == "female" else np.ones_like(female)
    regression, fast, direct = multipliers.T[..., None]
    by_stage = by_sex[:, 1 + factors.PHASE_OF_STAGE, None]
    progression = factors.progression_by_age(sets, ages) * by_stage
    constant, level, growth = _GOMPERTZ_MAKEHAM[sex]
    hazards = constant + level * np.exp(growth * ages)
    if life_table:
        hazards = -np.log1p(-np.array(getattr(life_table, sex)[: len(ages)]))
    direct_per_100k = np.interp(ages, _DIRECT_CANCER_AGES, _DIRECT_CANCER_PER_100K[sex])
    scale, slope = factors.risk_scale_and_slope(sets)
    # One memory layout, so that each engine is compiled once.
    packed = np.ascontiguousarray
    return Rates(
        onset=packed(by_sex[:, :1] * factors.onset(sets, ages)),
        progression=packed(progression),
        # Fast cancer scales stage VI's progression at every stage.
        fast_cancer=packed((fast * _FAST_CANCER)[..., None] * progression[:, -1:]),
        risk_scale=packed(scale),
        risk_slope=packed(slope),
        regression=packed(regression * _REGRESSION),
        direct_cancer=packed(direct * direct_per_100k / 1e5),
        survival=np.exp(-np.cumsum(hazards)),
        risk_percentiles=_RISK_PERCENTILES,
        personal_risks=_PERSONAL_RISKS,
        rectal_share=_RECTAL_SHARE,
        rectal_factor=_RECTAL_FACTOR,
        leaving=_LEAVING,
    )


@inlined
def adenoma_risk(scale_and_slope: tuple[float, float], percentile: float) -> float:
    """One adenoma's early or advanced risk, for compiled code."""
    scale, slope = scale_and_slope
    return scale * exp2(LOG2_E * slope * percentile)
