"""A surrogate for each target."""

from functools import partial

import numpy as np
import pandas as pd

from crcdash.arrays import Arrays, Floats
from crcdash.errors import RunFailedError
from crcdash.fingerprint import code_version, fingerprint
from crcdash.runs.cache import ArrayCache
from crcdash.runs.context import Context, kept_in
from crcdash.runs.jobs import Chunk, Job
from crcdash.runs.stages.designs import Design, SimulatedDesign
from crcdash.study.settings import Settings
from crcdash.surrogate.covariance import Correlation
from crcdash.surrogate.fit import POINTS_FOR_HYPERPARAMETERS, Form, fit_process
from crcdash.surrogate.gaussian_process import GaussianProcess
from crcdash.surrogate.surrogates import Surrogates
from crcdash.surrogate.transforms import PercentLogit
from crcdash.surrogate.tuning import MOST_FITTED_POINTS, Tuner, score, validation_rmse

STAGE = "Fitting surrogates"
_FEWEST_USABLE_SETS = 50
_TRIAL = np.dtype(
    [
        ("kernel", "U20"),
        ("basis", "U8"),
        ("alpha", float),
        ("pseudo_count", float),
        ("validation_rmse", float),
        ("chosen", bool),
    ]
)


def surrogate_keys(training: Design) -> list[str]:
    """A cache key for each target's surrogate. The target's value is no part of it."""
    plan, settings = training.plan, training.plan.study.settings
    form = settings.tuning_trials or (settings.kernel, settings.basis)
    shared = list(training.all_chunks), code_version("surrogate"), form
    return [fingerprint(shared, target.key) for target in plan.simulator.targets]


def seconds_left(training: Design, cache: ArrayCache) -> float:
    missing = sum(not cache.has(key) for key in surrogate_keys(training))
    points, trials = len(training.sets), training.plan.study.settings.tuning_trials
    return missing * (_seconds_a_fit(points) + trials * _seconds_a_trial(points))


def seconds_to_condition(points: int) -> float:
    return 3e-11 * points**3 + 0.1


def _seconds_a_fit(points: int) -> float:
    return 2e-9 * min(points, POINTS_FOR_HYPERPARAMETERS) ** 3 + seconds_to_condition(points)


def _seconds_a_trial(points: int) -> float:
    return _seconds_a_fit(min(points, MOST_FITTED_POINTS))


def train_surrogates(
    context: Context, training: Design, simulated: SimulatedDesign
) -> tuple[Surrogates, pd.DataFrame]:
    """The surrogates, and a row for each tuning trial."""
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
        job = _train(inputs, outputs, simulated.resolution[column], plan.study.settings)
        jobs.append(kept_in(context.cache, key, job))
    trained = context.run(STAGE, jobs)
    trials = [
        pd.DataFrame(arrays["trials"]).assign(target=output.key)
        for output, arrays in zip(plan.outputs, trained, strict=True)
    ]
    processes = tuple(map(GaussianProcess.from_arrays, trained))
    return Surrogates(plan.design_bounds, inputs, processes), pd.concat(trials, ignore_index=True)


def _train(inputs: Floats, outputs: Floats, resolution: float, settings: Settings) -> Job[Arrays]:
    form = Form(PercentLogit(resolution), Correlation(settings.kernel), settings.basis)
    errors: list[tuple[Form, float]] = []
    if settings.tuning_trials:
        tuner = Tuner(resolution, settings.design_seed)
        for _ in range(settings.tuning_trials):
            form = tuner.ask()
            work = partial(validation_rmse, inputs, outputs, form)
            errors.append((form, (yield Chunk(work, _seconds_a_trial(len(inputs))))))
            tuner.tell(score(*errors[-1]))
        form = min(errors, key=lambda tried: score(*tried))[0]
    process = yield Chunk(partial(fit_process, inputs, outputs, form), _seconds_a_fit(len(inputs)))
    rows = [
        (
            f.correlation.kernel,
            f.basis,
            f.correlation.mixture,
            f.transform.pseudo_count,
            error,
            f is form,
        )
        for f, error in errors
    ]
    return process.to_arrays() | {"trials": np.array(rows, dtype=_TRIAL)}
