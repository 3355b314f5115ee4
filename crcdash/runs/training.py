"""The second stage of a run: a surrogate for each target."""

from functools import partial

import numpy as np

from crcdash.arrays import Arrays, Floats
from crcdash.errors import RunFailedError
from crcdash.fingerprint import code_version, fingerprint
from crcdash.runs.cache import ArrayCache
from crcdash.runs.context import Context, kept_in
from crcdash.runs.designs import Design, SimulatedDesign
from crcdash.runs.jobs import Chunk, single
from crcdash.study.settings import Settings
from crcdash.surrogate.covariance import Correlation
from crcdash.surrogate.fit import POINTS_FOR_HYPERPARAMETERS, fit_process
from crcdash.surrogate.gaussian_process import GaussianProcess
from crcdash.surrogate.surrogates import Surrogates
from crcdash.surrogate.transforms import PercentLogit

STAGE = "Fitting surrogates"
_FEWEST_USABLE_SETS = 50


def surrogate_keys(training: Design) -> list[str]:
    """A cache key for each target's surrogate. The target's value is no part of it."""
    plan, settings = training.plan, training.plan.study.settings
    shared = list(training.all_chunks), code_version("surrogate"), settings.kernel, settings.basis
    return [fingerprint(shared, target.key) for target in plan.simulator.targets]


def seconds_left(training: Design, cache: ArrayCache) -> float:
    missing = sum(not cache.has(key) for key in surrogate_keys(training))
    return missing * _seconds_a_fit(len(training.sets))


def _seconds_a_fit(points: int) -> float:
    return 1.5e-9 * min(points, POINTS_FOR_HYPERPARAMETERS) ** 3 + 3e-11 * points**3 + 0.5


def train_surrogates(context: Context, training: Design, simulated: SimulatedDesign) -> Surrogates:
    plan = training.plan
    inputs = plan.design_bounds.to_unit(simulated.sets)
    jobs = []
    for column, key in enumerate(surrogate_keys(training)):
        outputs = simulated.outputs[:, column]
        if np.isfinite(outputs).sum() < _FEWEST_USABLE_SETS:
            raise RunFailedError(
                f"Too few simulations gave a value for {plan.simulator.targets[column].key}, "
                "as hardly anybody lives to those ages. Use a larger cohort."
            )
        work = partial(_fit, inputs, outputs, simulated.resolution[column], plan.study.settings)
        jobs.append(kept_in(context.cache, key, single(Chunk(work, _seconds_a_fit(len(inputs))))))
    processes = tuple(map(GaussianProcess.from_arrays, context.run(STAGE, jobs)))
    return Surrogates(plan.design_bounds, inputs, processes)


def _fit(inputs: Floats, outputs: Floats, resolution: float, settings: Settings) -> Arrays:
    transform, correlation = PercentLogit(resolution / 2), Correlation(settings.kernel)
    return fit_process(inputs, outputs, transform, correlation, settings.basis).to_arrays()
