"""How well a surrogate predicts simulations."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats

NEAR = 0.25
"""A simulation is near a target when its value is within this share of it."""


@dataclass(frozen=True)
class Accuracy:
    """Figures that the sets at hand cannot give are NaN."""

    sets: int
    r_squared: float
    rmse: float
    median_relative_error: float
    sets_near_target: int
    rmse_near_target: float
    median_relative_error_near_target: float


def accuracy(predicted: Floats, simulated: Floats, target: float) -> Accuracy:
    known = np.isfinite(simulated)
    errors, simulated = predicted[known] - simulated[known], simulated[known]
    near = np.abs(simulated - target) <= NEAR * abs(target)
    rmse, relative = _sizes(errors, simulated)
    r_squared = 1 - rmse**2 / simulated.var() if len(set(simulated)) > 1 else np.nan
    return Accuracy(
        len(errors),
        float(r_squared),
        rmse,
        relative,
        int(near.sum()),
        *_sizes(errors[near], simulated[near]),
    )


def _sizes(errors: Floats, simulated: Floats) -> tuple[float, float]:
    """The root mean square error, and the median relative one over values that are not 0."""
    relative = np.abs(errors[simulated != 0] / simulated[simulated != 0])
    return (
        float(np.sqrt(np.mean(errors**2))) if len(errors) else np.nan,
        float(np.median(relative)) if len(relative) else np.nan,
    )
