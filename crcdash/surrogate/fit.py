"""Fitting one output's Gaussian process."""

import numpy as np

from crcdash.arrays import Floats
from crcdash.study.settings import BasisName
from crcdash.surrogate.covariance import Correlation
from crcdash.surrogate.gaussian_process import GaussianProcess, basis_matrix
from crcdash.surrogate.transforms import PercentLogit

# Hyperparameters from more points than this predict no better, and their cost is cubic.
POINTS_FOR_HYPERPARAMETERS = 1_000


def fit_process(
    inputs: Floats,
    outputs: Floats,
    transform: PercentLogit,
    correlation: Correlation,
    basis: BasisName,
) -> GaussianProcess:
    """Fit the basis by least squares and the hyperparameters by marginal likelihood.

    `inputs` (points, parameters) lie in the unit cube, in random order. The hyperparameters come
    from the first of them, and the process is then conditioned on all. An output that is NaN
    gets a weight of zero.
    """
    from crcdash.surrogate.regressor import FastRegressor, most_likely_kernel, starting_kernel

    known = np.isfinite(outputs)
    inputs, latent = inputs[known], transform.forward(outputs[known])
    design = basis_matrix(inputs, basis == "linear")
    coefficients = np.linalg.lstsq(design, latent)[0]
    residuals = latent - design @ coefficients
    scale = float(residuals.std()) or 1.0
    known_noise = transform.sampling_variance(outputs[known]) / scale**2
    subset = slice(POINTS_FOR_HYPERPARAMETERS)
    start = starting_kernel(correlation, inputs.shape[1])
    kernel = most_likely_kernel(
        start, inputs[subset], residuals[subset] / scale, known_noise[subset]
    )
    regressor = FastRegressor(kernel, alpha=known_noise, optimizer=None).fit(
        inputs, residuals / scale
    )
    weights = np.zeros(len(known))
    weights[known] = regressor.alpha_ * kernel.variance * scale
    return GaussianProcess(
        transform=transform,
        correlation=correlation,
        length_scales=np.atleast_1d(kernel.length_scales),
        variance=kernel.variance * scale**2,
        noise=kernel.noise * scale**2,
        coefficients=coefficients,
        weights=weights,
    )
