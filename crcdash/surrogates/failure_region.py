"""Where a model fails, as a best estimate. `Surrogates.would_fail` errs to one side on purpose."""

from collections.abc import Callable

import numpy as np

from crcdash.arrays import Flags, Floats
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.ensemble import Surrogates

# Of each of two tests. Three failures at one end of an axis, among 100 sets, reach it.
_SIGNIFICANCE = 0.001


def where_it_runs(surrogates: Surrogates) -> Callable[[Floats], Flags] | None:
    """A test of parameter sets, or None if failures do not depend on the parameters."""
    process, inputs = surrogates.failure, surrogates.training_inputs
    if process is None:
        return None
    # What the process was fitted to: its mean, plus the residual that each weight stands for.
    residuals = process.weights * process.noise / process.variance
    failed = process.predict(inputs, inputs) + residuals > 0.5
    # The process itself cannot settle this, as it finds patterns in a few random failures.
    if not (_differ_along_an_axis(inputs, failed) or _are_clustered(inputs, failed)):
        return None
    # Halfway between certain failure and the rate of failures that strike anywhere.
    boundary = (1 + np.median(process.predict(inputs[~failed], inputs))) / 2
    return lambda sets: process.predict(surrogates.box.to_unit(sets), inputs) < boundary


def _differ_along_an_axis(inputs: Floats, failed: Flags) -> bool:
    """Kolmogorov-Smirnov tests, with Bonferroni's correction."""
    from scipy.stats import ks_2samp

    return ks_2samp(inputs[failed], inputs[~failed]).pvalue.min() * inputs.shape[1] < _SIGNIFICANCE


def _are_clustered(inputs: Floats, failed: Flags) -> bool:
    """A permutation test of Moran's I, for regions that no one axis shows."""
    # The length scale is about half the usual distance between two points of the unit cube.
    points = inputs / (np.sqrt(inputs.shape[1]) / 5)
    orders = np.tile(failed - failed.mean(), (round(1 / _SIGNIFICANCE), 1))
    orders[1:] = np.random.default_rng(1).permuted(orders[1:], axis=1)
    statistics = (orders @ Correlation().between(points, points) * orders).sum(axis=1)
    return statistics[0] > statistics[1:].max()
