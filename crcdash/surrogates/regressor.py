"""scikit-learn's Gaussian process, with a faster kernel, likelihood gradient and optimiser."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import OptimizeResult, minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Hyperparameter, Kernel, StationaryKernelMixin

from crcdash.arrays import Floats
from crcdash.compute import stopping
from crcdash.surrogates.covariance import Correlation

# For inputs in the unit cube and outputs of unit variance.
LENGTH_SCALE_BOUNDS = (0.03, 1e3)
NOISE_BOUNDS = (1e-7, 10.0)
VARIANCE_BOUNDS = (1e-3, 1e4)


class NoisyKernel(StationaryKernelMixin, Kernel):
    """`variance * correlation + noise`, with a length scale for each input.

    Its `theta` is the logarithm of (length scales, noise, variance), as scikit-learn orders
    hyperparameters by name.
    """

    def __init__(
        self, correlation: Correlation, length_scales: Floats, noise: float, variance: float
    ) -> None:
        self.correlation = correlation
        self.length_scales = length_scales
        self.noise = noise
        self.variance = variance

    @property
    def hyperparameter_length_scales(self) -> Hyperparameter:
        inputs = np.size(self.length_scales)
        return Hyperparameter("length_scales", "numeric", LENGTH_SCALE_BOUNDS, inputs)

    @property
    def hyperparameter_noise(self) -> Hyperparameter:
        return Hyperparameter("noise", "numeric", NOISE_BOUNDS)

    @property
    def hyperparameter_variance(self) -> Hyperparameter:
        return Hyperparameter("variance", "numeric", VARIANCE_BOUNDS)

    def __call__(self, X: Floats, Y: Floats | None = None, eval_gradient: bool = False) -> Floats:  # noqa: N803
        if eval_gradient:
            raise NotImplementedError("Use FastRegressor, which needs no gradient of the kernel.")
        other = X if Y is None else Y
        matrix = self.correlation.between(X / self.length_scales, other / self.length_scales)
        matrix *= self.variance
        if Y is None:
            np.fill_diagonal(matrix, self.variance + self.noise)
            stopping.check()  # the factorising that follows cannot be cut
        return matrix

    def diag(self, X: Floats) -> Floats:  # noqa: N803
        return np.full(len(X), self.variance + self.noise)

    def _check_bounds_params(self) -> None:
        """Do not warn: an input with no effect rightly ends at the longest length scale."""


class FastRegressor(GaussianProcessRegressor):
    """A regressor for a `NoisyKernel`. Its gradient needs no (points, points, inputs) array."""

    def log_marginal_likelihood(
        self, theta: Floats | None = None, eval_gradient: bool = False, clone_kernel: bool = True
    ) -> float | tuple[float, Floats]:
        if theta is None or not eval_gradient:
            return super().log_marginal_likelihood(theta, eval_gradient, clone_kernel)
        noise, variance = np.exp(theta[-2:])
        points = (self.X_train_ - self.X_train_.mean(axis=0)) / np.exp(theta[:-2])
        outputs, count = self.y_train_, len(points)

        # The variance is factored out: the covariance is variance * matrix.
        matrix, slopes = self.kernel_.correlation.with_slopes(points)
        nugget = (noise + self.alpha) / variance
        np.fill_diagonal(matrix, 1 + nugget)
        factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if failed:
            return -np.inf, np.zeros_like(theta)
        weights, _ = lapack.dpotrs(factor, outputs, lower=True)
        misfit = outputs @ weights / variance
        log_determinant = 2 * np.log(factor.diagonal()).sum() + count * np.log(variance)
        # Rasmussen and Williams (2006), equation 5.8.
        likelihood = -0.5 * (misfit + log_determinant + count * np.log(2 * np.pi))

        # Equation 5.9: half the trace of (weights weights' - inverse) times the derivative.
        inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T  # one triangle of it
        by_diagonal = 0.5 * (weights**2 / variance - inverse.diagonal())
        by_noise = by_diagonal.sum() * noise / variance
        by_variance = 0.5 * (misfit - count) - (by_diagonal * nugget).sum()
        # Summed against squared differences, one triangle counted twice stands for both.
        inverse *= -2
        inverse += np.outer(weights / variance, weights)
        inverse *= slopes
        margins = inverse.sum(axis=0) + inverse.sum(axis=1)
        by_length = 0.5 * margins @ points**2 - np.einsum("ij,ij->j", points, inverse @ points)
        return likelihood, np.append(by_length, [by_noise, by_variance])


class FixedRegressor(GaussianProcessRegressor):
    """A regressor for a kernel that is already chosen."""

    def log_marginal_likelihood(self, *_: object, **__: object) -> float:
        """Not computed: `fit` asks for it, and would factorise the covariance twice."""
        return np.nan


def starting_kernel(correlation: Correlation, inputs: int) -> NoisyKernel:
    """A start at which any two points of the unit cube are still correlated."""
    return NoisyKernel(correlation, np.full(inputs, np.sqrt(inputs) / 2), noise=0.01, variance=1.0)


def most_likely_kernel(
    start: NoisyKernel, inputs: Floats, outputs: Floats, known_noise: Floats
) -> NoisyKernel:
    """The hyperparameters of highest marginal likelihood, for outputs of unit variance."""
    regressor = FastRegressor(start, alpha=known_noise, optimizer=_optimise)
    return regressor.fit(inputs, outputs).kernel_


def _optimise(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, bounds: Floats
) -> tuple[Floats, float]:
    """L-BFGS-B, stopped once a step gains too little likelihood to change a prediction."""
    first, gradient = objective(start)
    # With bounds, the first step is the whole gradient; unscaled, it would land in a corner.
    scale = max(float(np.linalg.norm(gradient)), 1.0)
    history = [first]

    def scaled(theta: Floats) -> tuple[float, Floats]:
        stopping.check()
        value, slope = (first, gradient) if np.array_equal(theta, start) else objective(theta)
        return value / scale, slope / scale

    def stop_when_flat(intermediate_result: OptimizeResult) -> None:
        history.append(intermediate_result.fun * scale)
        if len(history) > 3 and history[-4] - history[-1] < 0.3:
            raise StopIteration

    result = minimize(
        scaled,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        callback=stop_when_flat,
        options={"maxiter": 100, "maxcor": 30},
    )
    return result.x, result.fun * scale
