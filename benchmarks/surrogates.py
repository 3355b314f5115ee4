"""The Gaussian process against stock scikit-learn, on one core."""

import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import (
    ConstantKernel,
    Matern,
    WhiteKernel,
)

from benchmarks.harness import Row, design, timed
from crcdash import Study
from crcdash.arrays import Floats, row_streams
from crcdash.models.colorectal.parameters import PARAMETERS
from crcdash.models.colorectal.simulator import ColorectalSimulator
from crcdash.models.colorectal.targets import DEFAULT_TARGETS
from crcdash.surrogates import regressor
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.fit import GPSpec, fit_process
from crcdash.surrogates.gaussian_process import GaussianProcess
from crcdash.surrogates.transforms import PercentLogit
from tests.stock import stock_mean

_CANCER = 2


def rows() -> Iterator[Row]:
    model = ColorectalSimulator(PARAMETERS, DEFAULT_TARGETS, dict(Study().settings)["cohort"])
    (inputs, sets), (queries, test_sets) = design(5_000, seed=21), design(5_000, seed=22)
    counts = [model.experiments[0].simulate(sets, row_streams([0], len(sets)))]
    outputs = model.outputs(counts)[:, _CANCER]
    transform = PercentLogit(model.resolution(counts)[_CANCER])
    truth = transform.forward(model.expected(test_sets)[:, _CANCER])

    def fit(points: int) -> GaussianProcess:
        return fit_process(inputs[:points], outputs[:points], GPSpec(transform))

    fit(50).predict(queries[:9], inputs[:50])
    ours, process = timed(lambda: fit(800), repeats=3)
    peer, stock = timed(lambda: _stock_fit(inputs[:800], outputs[:800], transform))
    errors = process.latent_mean(queries, inputs[:800]) - truth, stock.predict(queries) - truth
    ratio = float(np.linalg.norm(errors[0]) / np.linalg.norm(errors[1]))
    yield Row(
        "GP fit, 800 × 19",
        f"{ours:.2f} s, {peer / ours:.0f}× scikit-learn's {peer:.1f} s, "
        f"with {ratio:.2f}× its test error",
        "10×, within 1.1×",
        peer / ours >= 10 and ratio <= 1.1,
    )

    process = fit(5_000)
    twin = stock_mean(process, inputs, outputs)
    ours, mean = timed(lambda: process.latent_mean(queries, inputs), repeats=9)
    peer, expected = timed(lambda: twin(queries), repeats=5)
    gap = np.abs(mean - expected).max()
    yield Row(
        "GP mean, 5,000 queries on 5,000 points",
        f"{ours * 1e3:.0f} ms, {peer / ours:.1f}× scikit-learn's {peer * 1e3:.0f} ms, "
        f"agreeing to {gap:.0e}",
        "25×, to 1e-6",
        peer / ours >= 25 and gap <= 1e-6,
    )
    square = np.random.default_rng(0).random((1_500, 1_500))
    floor = timed(lambda: square @ square, repeats=5)[0] / 1_500**3 * 5_000**2 * 19
    yield Row(
        "The distances alone, at this core's peak float64 rate",
        f"{floor * 1e3:.0f} ms, so at most {peer / floor:.0f}× with a free kernel",
    )


def _stock_fit(
    inputs: Floats, outputs: Floats, transform: PercentLogit
) -> GaussianProcessRegressor:
    """The same model, start and bounds as ours."""
    start, latent = regressor.starting_kernel(Correlation(), 19), transform.forward(outputs)
    kernel = ConstantKernel(start.variance, regressor.VARIANCE_BOUNDS) * Matern(
        start.length_scales, regressor.LENGTH_SCALE_BOUNDS, nu=2.5
    ) + WhiteKernel(start.noise, regressor.NOISE_BOUNDS)
    known_noise = transform.sampling_variance(outputs) / latent.var()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return GaussianProcessRegressor(kernel, alpha=known_noise, normalize_y=True).fit(
            inputs, latent
        )
