"""A surrogate for each target."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import crcdash.surrogates
from crcdash.arrays import Arrays, Floats
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.compute.cache import ArrayCache
from crcdash.compute.context import Context, cached
from crcdash.compute.jobs import Chunk, Job, single
from crcdash.compute.progress import Stage
from crcdash.errors import RunFailedError
from crcdash.fingerprint import code_version, fingerprint
from crcdash.optimize.space import Space
from crcdash.study.settings import Settings
from crcdash.surrogates.covariance import Correlation
from crcdash.surrogates.ensemble import Surrogates
from crcdash.surrogates.fit import POINTS_FOR_HYPERPARAMETERS, GPSpec, conditioned, fit_process
from crcdash.surrogates.gaussian_process import GaussianProcess
from crcdash.surrogates.transforms import PercentLogit, Transform, Warp
from crcdash.surrogates.tuning import (
    MAX_FITTED_POINTS,
    POINTS_FOR_TRANSFORM,
    Tuner,
    best_transform,
    score,
    validation_rmse,
)

MIN_VALUES = 6
"""Of a fitted target, in the training design."""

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


def _cache_keys(plan: Plan, output_keys: Sequence[str]) -> list[str]:
    settings, box = plan.study.settings, plan.design_bounds
    form = (
        (settings.tuning_trials, settings.design_seed)
        if settings.tuning_trials
        else (settings.kernel, settings.basis)
    )
    code = code_version(crcdash.surrogates, sys.modules[__name__])
    return [fingerprint(key, code, form, vars(box)) for key in output_keys]


def seconds_left(
    plan: Plan, points: int, cache: ArrayCache, output_keys: Sequence[str] = ()
) -> float:
    missing = len(plan.outputs) - sum(map(cache.has, _cache_keys(plan, output_keys)))
    return missing * (
        _seconds_to_choose_transform(points)
        + _seconds_per_fit(points)
        + plan.study.settings.tuning_trials * _seconds_per_trial(points)
    )


def _seconds_to_choose_transform(points: int) -> float:
    return 2 * _seconds_per_fit(min(points, POINTS_FOR_TRANSFORM))


def seconds_to_condition(points: int) -> float:
    return 3e-11 * points**3 + 0.1


def _seconds_per_fit(points: int) -> float:
    return 2e-9 * min(points, POINTS_FOR_HYPERPARAMETERS) ** 3 + seconds_to_condition(points)


def _seconds_per_trial(points: int) -> float:
    return _seconds_per_fit(min(points, MAX_FITTED_POINTS))


def train_surrogates(
    context: Context, plan: Plan, simulated: SimulatedDesign
) -> tuple[Surrogates, pd.DataFrame]:
    """The surrogates, and a row for each tuning trial."""
    inputs = plan.design_bounds.to_unit(simulated.sets)
    jobs, is_counted = [], simulated.resolution is not None
    for column, key in enumerate(_cache_keys(plan, simulated.output_keys)):
        outputs = simulated.outputs[:, column]
        fewest = 50 if is_counted else MIN_VALUES if plan.objectives.fitted[column] else 3
        if np.isfinite(outputs).sum() < fewest:
            remedy = "Make each simulation larger" if is_counted else "Leave it out"
            raise RunFailedError(
                f"Too few simulations gave a value for {plan.outputs[column].key}. {remedy}."
            )
        counted = (
            None if simulated.resolution is None else PercentLogit(simulated.resolution[column])
        )
        jobs.append(
            cached(context.cache, key, _train(inputs, outputs, counted, plan.study.settings))
        )
    trained = context.run(Stage.TRAINING, jobs)
    trials = [
        pd.DataFrame(arrays["trials"]).assign(target=output.key)
        for output, arrays in zip(plan.outputs, trained, strict=True)
    ]
    processes = tuple(map(GaussianProcess.from_arrays, trained))
    surrogates = Surrogates(plan.design_bounds, inputs, processes)
    if not is_counted:
        surrogates = with_failures(context, Stage.TRAINING, surrogates, simulated.outputs)
    return surrogates, pd.concat(trials, ignore_index=True)


def with_failures(
    context: Context, stage: Stage, surrogates: Surrogates, outputs: Floats
) -> Surrogates:
    """With a process that has learnt where simulations fail, if any of the training sets did."""
    failed = np.isnan(outputs).all(axis=1)
    if not failed.any():
        return surrogates
    form = GPSpec(Warp("none", 1.0), Correlation("matern32"))
    work = partial(fit_process, surrogates.training_inputs, failed.astype(float), form)
    [failure] = context.run(stage, [single(Chunk(work, _seconds_per_fit(len(outputs))))])
    return replace(surrogates, failure=failure)


def _train(
    inputs: Floats, outputs: Floats, transform: Transform | None, settings: Settings
) -> Job[Arrays]:
    form = GPSpec(transform or Warp("none", 1.0), Correlation(settings.kernel), settings.basis)
    if transform is None:
        choosing = Chunk(
            partial(best_transform, inputs, outputs, form),
            _seconds_to_choose_transform(len(inputs)),
        )
        form = replace(form, transform=(yield choosing))
    errors: list[tuple[GPSpec, float]] = []
    if settings.tuning_trials:
        tuner = Tuner(form.transform, settings.design_seed)
        for _ in range(settings.tuning_trials):
            form = tuner.ask()
            work = partial(validation_rmse, inputs, outputs, form)
            errors.append((form, (yield Chunk(work, _seconds_per_trial(len(inputs))))))
            tuner.tell(score(*errors[-1]))
        form = min(errors, key=lambda tried: score(*tried))[0]
    process = yield Chunk(
        partial(fit_process, inputs, outputs, form), _seconds_per_fit(len(inputs))
    )
    rows = [
        (
            f.correlation.kernel,
            f.basis,
            f.correlation.mixture,
            getattr(f.transform, "pseudo_count", np.nan),
            error,
            f is form,
        )
        for f, error in errors
    ]
    return process.to_arrays() | {"trials": np.array(rows, dtype=_TRIAL)}


def updated(context: Context, space: Space, outputs: Floats, added: SimulatedDesign) -> Space:
    """The surrogates, conditioned on the added simulations too. `outputs` are those so far."""
    old, outputs = space.surrogates, np.vstack([outputs, added.outputs])
    inputs = np.vstack([old.training_inputs, old.box.to_unit(added.sets)])
    chunks = (
        Chunk(partial(conditioned, process, inputs, column), seconds_to_condition(len(inputs)))
        for process, column in zip(old.processes, outputs.T, strict=True)
    )
    processes = tuple(context.run(Stage.REFINING, map(single, chunks)))
    new = replace(old, training_inputs=inputs, processes=processes)
    return replace(space, surrogates=with_failures(context, Stage.REFINING, new, outputs))
