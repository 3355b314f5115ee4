"""Fitting one output's Gaussian process, and asking it how sure it is.

Inputs (points, parameters) lie in the unit cube. An output that is NaN is left out.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from crcdash.arrays import Floats
from crcdash.compute import stopping
from crcdash.study.settings import BasisName
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.gaussian_process import GaussianProcess, basis_matrix
from crcdash.surrogates.transforms import Transform

if TYPE_CHECKING:
    from crcdash.surrogates.regressor import FixedRegressor

# Hyperparameters from more points than this predict no better, and their cost is cubic.
POINTS_FOR_HYPERPARAMETERS = 1_000


@dataclass(frozen=True)
class GPSpec:
    """What is chosen about a Gaussian process before it is fitted."""

    transform: Transform
    correlation: Correlation = field(default_factory=Correlation)
    basis: BasisName = "constant"


def fit_process(inputs: Floats, outputs: Floats, form: GPSpec) -> GaussianProcess:
    """Fit the basis by least squares and the hyperparameters by marginal likelihood.

    The hyperparameters come from the first points, so these must be in random order. The process
    is then conditioned on all.
    """
    from crcdash.surrogates.regressor import most_likely_kernel, starting_kernel

    known = np.isfinite(outputs)
    design = basis_matrix(inputs[known], form.basis)
    latent = form.transform.forward(outputs[known])
    coefficients = np.linalg.lstsq(design, latent)[0]
    residuals = latent - design @ coefficients
    scale = max(float(residuals.std()), 1e-6)
    subset = slice(POINTS_FOR_HYPERPARAMETERS)
    kernel = most_likely_kernel(
        starting_kernel(form.correlation, inputs.shape[1]),
        inputs[known][subset],
        residuals[subset] / scale,
        form.transform.sampling_variance(outputs[known][subset]) / scale**2,
    )
    prior = GaussianProcess(
        transform=form.transform,
        correlation=form.correlation,
        length_scales=np.atleast_1d(kernel.length_scales),
        variance=kernel.variance * scale**2,
        noise=kernel.noise * scale**2,
        coefficients=coefficients,
        weights=np.empty(0),
    )
    return conditioned(prior, inputs, outputs)


def conditioned(process: GaussianProcess, inputs: Floats, outputs: Floats) -> GaussianProcess:
    """The same hyperparameters, with weights for these points."""
    weights = np.zeros(len(inputs))
    try:
        regressor = _regressor(process, inputs, outputs)
    except np.linalg.LinAlgError:
        # With no noise, points that nearly coincide make the covariance singular.
        if process.noise > process.variance:
            raise
        return conditioned(replace(process, noise=100 * process.noise), inputs, outputs)
    weights[np.isfinite(outputs)] = regressor.alpha_ * process.variance
    return replace(process, weights=weights)


def latent_deviation(
    process: GaussianProcess, inputs: Floats, outputs: Floats, queries: Floats
) -> Floats:
    """The posterior standard deviation at each query. It rebuilds the Cholesky factor."""
    return _regressor(process, inputs, outputs).predict(queries, return_std=True)[1]


def _regressor(process: GaussianProcess, inputs: Floats, outputs: Floats) -> "FixedRegressor":
    from crcdash.surrogates.regressor import FixedRegressor, NoisyKernel

    stopping.check()
    known = np.isfinite(outputs)
    inputs, outputs = inputs[known], outputs[known]
    kernel = NoisyKernel(
        process.correlation, process.length_scales, process.noise, process.variance
    )
    regressor = FixedRegressor(
        kernel, alpha=process.transform.sampling_variance(outputs), optimizer=None
    )
    return regressor.fit(inputs, process.transform.forward(outputs) - process.trend(inputs))
