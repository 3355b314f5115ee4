"""pyABC on the Markov model. Each generation's population is an answer."""

import json
import logging
import sys
from contextlib import suppress
from typing import Any

import numpy as np
import pyabc

from benchmarks.peers.markov_task import NAMES, VALUES, Model, prior_quantile, report, to_sets

_DRAWS = 20_000


class _SpentError(Exception):
    pass


class _Prior(pyabc.DistributionBase):
    """Uniform in the parameters, so rising exponentially in the logarithm of `scale`."""

    low, high = prior_quantile(0), prior_quantile(1)

    def rvs(self) -> pyabc.Parameter:
        point = prior_quantile(np.random.random(len(NAMES)))  # noqa: NPY002
        return pyabc.Parameter(dict(zip(NAMES, point, strict=True)))

    def pdf(self, values: dict[str, float]) -> float:
        point = np.array([values[name] for name in NAMES])
        is_inside = ((self.low <= point) & (point <= self.high)).all()
        return is_inside * np.exp(point[0]) / (to_sets(self.high) - to_sets(self.low)).prod()


def _acceptance(method: str) -> dict[str, Any]:
    if method == "exact":
        return {
            "distance_function": pyabc.IndependentNormalKernel(var=np.ones(len(VALUES))),
            "acceptor": pyabc.StochasticAcceptor(),
            "eps": pyabc.Temperature(),
        }
    if method == "plain":
        return {"distance_function": pyabc.PNormDistance(p=2)}
    # Regression turns the 40 outputs into one statistic for each parameter.
    learned = pyabc.PredictorSumstat(pyabc.LinearPredictor(), fit_ixs=set(range(1, 100)))
    return {"distance_function": pyabc.AdaptivePNormDistance(p=2, sumstat=learned)}


def main(seed: int, noisy: bool, most: int, method: str, population: int) -> None:
    logging.getLogger("ABC").setLevel(logging.ERROR)
    np.random.seed(seed)  # noqa: NPY002  (pyABC draws from the global generator)
    model = Model(seed, noisy)

    def simulate(values: dict[str, float]) -> dict[str, np.ndarray]:
        if model.simulations == most:
            raise _SpentError
        return {"misfits": model.misfits(np.array([values[name] for name in NAMES]))}

    search = pyabc.ABCSMC(
        simulate,
        _Prior(),
        population_size=population,
        sampler=pyabc.SingleCoreSampler(),
        **_acceptance(method),
    )
    history = search.new("sqlite://", {"misfits": np.zeros(len(VALUES))})
    history.stores_sum_stats = False
    # Its own counts include proposals outside the prior, which are never simulated.
    counts, append = [], history.append_population

    def count_and_append(*arguments: Any, **named: Any) -> None:
        counts.append(model.simulations)
        append(*arguments, **named)

    history.append_population = count_and_append
    with suppress(_SpentError):
        search.run()
    for generation, count in enumerate(counts):
        table, weights = history.get_distribution(t=generation)
        rows = np.searchsorted(weights.cumsum(), (np.arange(_DRAWS) + 0.5) / _DRAWS)
        report(count, table[NAMES].to_numpy()[rows])


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
