import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import (
    ConstantKernel,
    Matern,
    WhiteKernel,
)

from crcdash.study.settings import KERNELS
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.design import latin_hypercube
from crcdash.surrogates.fit import GPSpec, fit_process, latent_deviation
from crcdash.surrogates.gaussian_process import GaussianProcess
from crcdash.surrogates.regressor import (
    FastRegressor,
    NoisyKernel,
    most_likely_kernel,
    starting_kernel,
)
from crcdash.surrogates.transforms import PercentLogit
from crcdash.surrogates.validation import accuracy
from tests.stock import stock_correlation, stock_mean, stock_regressor

MIXTURE = 0.7


def sample(points, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.random((points, 4))
    truth = np.sin(5 * inputs[:, 0]) + inputs[:, 1] * inputs[:, 2] ** 2
    return inputs, truth + 0.05 * rng.normal(size=points)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("sizes", [(1, 1), (97, 513), (200, 30)])
def test_correlations_match_scikit_learn(kernel, sizes):
    rng = np.random.default_rng(1)
    queries, points = (3 * rng.random((size, 5)) for size in sizes)
    weights, ours = rng.normal(size=len(points)), Correlation(kernel, MIXTURE)
    expected = stock_correlation(ours)(queries, points)
    np.testing.assert_allclose(ours.between(queries, points), expected, atol=1e-10)
    np.testing.assert_allclose(
        ours.weighted_sums(queries, points, weights), expected @ weights, atol=1e-9
    )


def test_likelihood_and_gradient_match_scikit_learn():
    inputs, outputs = sample(80)
    lengths, known_noise = np.array([0.3, 1, 2, 5]), np.linspace(1e-3, 0.1, 80)
    stock_kernel = Matern(lengths, nu=2.5) * ConstantKernel(1.7) + WhiteKernel(0.02)
    stock = GaussianProcessRegressor(stock_kernel, alpha=known_noise, optimizer=None).fit(
        inputs, outputs
    )
    kernel = NoisyKernel(Correlation(), lengths, 0.02, 1.7)
    fast = FastRegressor(kernel, alpha=known_noise, optimizer=None).fit(inputs, outputs)
    value, gradient = fast.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    stock_value, stock_gradient = stock.log_marginal_likelihood(
        stock_kernel.theta, eval_gradient=True
    )
    assert value == pytest.approx(stock_value, abs=1e-7)
    np.testing.assert_allclose(gradient[[0, 1, 2, 3, 5, 4]], stock_gradient, atol=1e-7)


@pytest.mark.parametrize("name", KERNELS)
def test_gradient_matches_finite_differences(name):
    kernel = NoisyKernel(Correlation(name, MIXTURE), np.array([0.3, 1, 2, 5]), 0.05, 1.7)
    regressor = FastRegressor(kernel, optimizer=None).fit(*sample(60))
    _, gradient = regressor.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    numerical = approx_fprime(kernel.theta, regressor.log_marginal_likelihood, 1e-6)
    np.testing.assert_allclose(gradient, numerical, atol=1e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_fast_fit_predicts_as_well_as_the_stock_fit():
    (inputs, outputs), (queries, truth) = sample(200), sample(1000, seed=1)
    stock = GaussianProcessRegressor(
        ConstantKernel() * Matern(np.ones(4), nu=2.5) + WhiteKernel(0.01)
    )
    stock.fit(inputs, outputs)
    kernel = most_likely_kernel(starting_kernel(Correlation(), 4), inputs, outputs, np.zeros(200))
    fast = FastRegressor(kernel, optimizer=None).fit(inputs, outputs)
    assert fast.log_marginal_likelihood_value_ > stock.log_marginal_likelihood_value_ - 1.5
    assert np.std(fast.predict(queries) - truth) < 1.05 * np.std(stock.predict(queries) - truth)
    assert kernel.length_scales.argmax() == 3


@pytest.mark.parametrize("basis", ["constant", "linear"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_stored_process_predicts_what_stock_scikit_learn_does(kernel, basis):
    (inputs, latent), (queries, _) = sample(150), sample(300, seed=1)
    transform = PercentLogit(1e-3)
    outputs = transform.inverse(latent)
    fitted = fit_process(inputs, outputs, GPSpec(transform, Correlation(kernel, MIXTURE), basis))
    process = GaussianProcess.from_arrays(fitted.to_arrays())

    expected = stock_mean(process, inputs, outputs)(queries)
    np.testing.assert_allclose(process.latent_mean(queries, inputs), expected, atol=1e-6)
    stock = stock_regressor(process, inputs, outputs)
    _, deviations = stock.predict(queries / process.length_scales, return_std=True)
    np.testing.assert_allclose(
        latent_deviation(process, inputs, outputs, queries), deviations, atol=1e-6
    )


@given(st.floats(0.01, 99.9), st.floats(0.5, 1e4))
def test_the_transform_inverts(percent, pseudo_count):
    transform = PercentLogit(1e-3, pseudo_count)
    assert transform.inverse(transform.forward(np.array(percent))) == pytest.approx(percent)


def test_missing_and_constant_outputs_still_give_a_surrogate():
    inputs, _ = sample(60)
    outputs = np.where(np.arange(60) % 5, 0.0, np.nan)
    process = fit_process(inputs, outputs, GPSpec(PercentLogit(0.01)))
    np.testing.assert_allclose(process.predict(inputs, inputs), 1e-4)


@given(st.integers(1, 60), st.integers(1, 6), st.integers(0, 99))
def test_a_latin_hypercube_has_one_point_in_each_slice(points, dimensions, seed):
    design = latin_hypercube(points, dimensions, np.random.default_rng(seed))
    assert (np.arange(points) == np.sort((design * points).astype(int), axis=0).T).all()


def test_accuracy_by_hand():
    found = accuracy(np.array([1.0, 11, 26, 5]), np.array([0.0, 10, 20, np.nan]), target=9)
    assert (found.sets, found.sets_near_target) == (3, 1)
    assert found.r_squared == pytest.approx(1 - 38 / 200)
    assert found.median_relative_error == pytest.approx(0.2)
    assert (found.rmse_near_target, found.median_relative_error_near_target) == (1, 0.1)
