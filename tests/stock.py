"""Stock scikit-learn, as the tests' and the benchmarks' reference."""

from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, RationalQuadratic, WhiteKernel


def stock_correlation(correlation):
    return {
        "matern32": Matern(nu=1.5),
        "matern52": Matern(nu=2.5),
        "squared_exponential": RBF(),
        "rational_quadratic": RationalQuadratic(alpha=correlation.mixture),
    }[correlation.kernel]


def stock_regressor(process, inputs, outputs):
    """With the process's hyperparameters. It takes inputs divided by their length scales."""
    stock = GaussianProcessRegressor(
        process.variance * stock_correlation(process.correlation) + WhiteKernel(process.noise),
        alpha=process.transform.sampling_variance(outputs),
        optimizer=None,
    )
    residuals = process.transform.forward(outputs) - process.trend(inputs)
    return stock.fit(inputs / process.length_scales, residuals)


def stock_mean(process, inputs, outputs):
    stock = stock_regressor(process, inputs, outputs)
    return lambda queries: process.trend(queries) + stock.predict(queries / process.length_scales)
