"""How far a new simulation may fall from a stored Gaussian process's prediction."""

import numpy as np

from crcdash.arrays import Floats
from crcdash.surrogates.gaussian_process import GaussianProcess


def predictive_deviation(process: GaussianProcess, inputs: Floats, queries: Floats) -> Floats:
    """At each query, noise included, on the scale of the process's transform."""
    from scipy.linalg import cholesky, solve_triangular

    def noise_at(points: Floats) -> Floats:
        # A process does not keep its training outputs, so predictions stand in for them.
        return process.noise + process.transform.sampling_variance(process.predict(points, inputs))

    # A missing output has a weight of 0, but so has every point of a constant output.
    known = inputs[process.weights != 0] if process.weights.any() else inputs
    points = known / process.length_scales
    matrix = process.correlation.between(points, points)
    # With no noise the matrix may only just have factorised in training, so allow for rounding.
    jitter = len(points) * np.finfo(float).eps
    np.fill_diagonal(matrix, 1 + jitter + noise_at(known) / process.variance)
    factor = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    across = process.correlation.between(queries / process.length_scales, points)
    # Rasmussen and Williams (2006), algorithm 2.1.
    whitened = solve_triangular(factor, across.T, lower=True, check_finite=False)
    explained = (whitened**2).sum(axis=0)
    return np.sqrt(process.variance * np.maximum(1 - explained, 0) + noise_at(queries))
