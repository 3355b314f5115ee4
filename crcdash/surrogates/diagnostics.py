"""Whether a surrogate's uncertainty matches its held-out errors (Bastos and O'Hagan, 2009)."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats
from crcdash.surrogates.gaussian_process import GaussianProcess
from crcdash.surrogates.variance import predictive_deviation

Z_95 = 1.96
# History matching's usual cut-off, from Pukelsheim's three-sigma rule.
IMPLAUSIBLE = 3


@dataclass(frozen=True)
class Diagnostics:
    """Figures that the sets at hand cannot give are NaN."""

    sets: int
    mean_standardised_error: float
    rms_standardised_error: float
    coverage: float
    """The share of sets inside their 95% predictive intervals."""
    sets_within_limits: int
    ruled_out: int
    """Those of the sets within the limits that the surrogate calls implausible."""


def diagnose(
    process: GaussianProcess,
    training_inputs: Floats,
    queries: Floats,
    simulated: Floats,
    limits: tuple[float, float],
) -> tuple[Floats, Diagnostics]:
    """Each query's standardised error, which is NaN where its simulation failed, and a summary.

    An error is simulated minus predicted, on the scale that the process was fitted on.
    """
    transform, (low, high) = process.transform, limits
    mean = process.latent_mean(queries, training_inputs)
    deviation = predictive_deviation(process, training_inputs, queries)
    # The log of a negative output falls as the output rises.
    direction = np.sign(getattr(transform, "scale", 1))
    errors = direction * (transform.forward(simulated) - mean) / deviation
    known = errors[np.isfinite(simulated)]
    ends = transform.inverse(mean + np.outer([-IMPLAUSIBLE, IMPLAUSIBLE], deviation))
    implausible = (ends.max(axis=0) < low) | (ends.min(axis=0) > high)
    within = (simulated >= low) & (simulated <= high)
    return errors, Diagnostics(
        sets=len(known),
        mean_standardised_error=_mean(known),
        rms_standardised_error=_mean(known**2) ** 0.5,
        coverage=_mean(np.abs(known) <= Z_95),
        sets_within_limits=int(within.sum()),
        ruled_out=int((within & implausible).sum()),
    )


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
