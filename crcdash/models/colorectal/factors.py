"""The curves that the 19 parameters define (Table 1 of Sai et al., 2019).

Each function takes parameter sets of shape (sets, 19). Where a result has an axis of length 2,
it is (early, advanced).
"""

import numpy as np

from crcdash.arrays import Floats

STAGES = ("I", "II", "III", "IV", "V", "VI")
FIRST_ADVANCED_STAGE = 4
PHASE_OF_STAGE = (np.arange(len(STAGES)) >= FIRST_ADVANCED_STAGE).astype(int)


def onset(sets: Floats, ages: Floats) -> Floats:
    """New adenomas a quarter for a man of personal risk 1: (sets, ages)."""
    highest, slope, offset = sets[:, 0:3].T[..., None]
    return highest / (1 + np.exp(offset - slope * ages))


def base_progression(sets: Floats) -> Floats:
    """The baseline chance a quarter of moving up from each stage: (sets, 6)."""
    return sets[:, 3:9]


def risk_scale_and_slope(sets: Floats) -> tuple[Floats, Floats]:
    """The two coefficients of `adenoma_risk`, each (sets, 2)."""
    return sets[:, [9, 11]], sets[:, [10, 12]]


def adenoma_risk(sets: Floats, percentiles: Floats) -> Floats:
    """The factor on progression for risk percentiles in [0, 1]: (sets, 2, percentiles)."""
    scale, slope = risk_scale_and_slope(sets)
    return scale[..., None] * np.exp(slope[..., None] * percentiles)


def age_risk(sets: Floats, ages: Floats) -> Floats:
    """The factor on progression for a person's age: (sets, 2, ages)."""
    height, slope, offset = sets[:, 13:19].reshape(-1, 2, 3).transpose(2, 0, 1)[..., None]
    return height * np.exp(-((slope * ages - offset) ** 2))


def progression_by_age(sets: Floats, ages: Floats) -> Floats:
    """Baseline progression times the age factor: (sets, 6, ages)."""
    return base_progression(sets)[..., None] * age_risk(sets, ages)[:, PHASE_OF_STAGE]


def effective_progression(sets: Floats, stage: int, ages: Floats, percentile: float) -> Floats:
    """The chance a quarter that a man's colon adenoma moves up from a stage (0 to 5): (sets, ages).

    Data can identify this product, though not its three factors.
    """
    phase = PHASE_OF_STAGE[stage]
    risk = adenoma_risk(sets, np.array([percentile], sets.dtype))[:, phase]
    fixed = base_progression(sets)[:, [stage]] * risk
    return np.minimum(fixed * age_risk(sets, ages)[:, phase], 1)


def identifiable(sets: Floats) -> Floats:
    """The quantities on which every output depends: three fewer than there are parameters.

    θ10 and θ14 act only as factors of θ4 to θ7, and θ17 only as a factor of θ8 and θ9.
    """
    folded = sets.copy()
    folded[:, 3:7] *= sets[:, [9]] * sets[:, [13]]
    folded[:, 7:9] *= sets[:, [16]]
    return np.delete(folded, [9, 13, 16], axis=1)
