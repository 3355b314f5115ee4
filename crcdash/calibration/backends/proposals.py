"""Moving sets onto the targets of a local surrogate."""

from dataclasses import replace
from functools import partial

import numpy as np

from crcdash.arrays import Floats, Streams, row_streams
from crcdash.calibration.backends.history import History
from crcdash.calibration.plan import Plan
from crcdash.compute.cost import Cost
from crcdash.compute.progress import Stage
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.correction import correct
from crcdash.optimize.evaluators import SmoothEvaluator
from crcdash.study.parameters import Box
from crcdash.surrogates.local import LocalSurrogate

_MAX_INDUCING = 600
_COST = Cost(5e-3, 16)
_STREAM = 301
# The share of the limits that is aimed at: with no noise, and with any amount of it.
_WIDEST_AIM, _NARROWEST_AIM = 0.9, 0.15


def surrogate_for_fits(history: History, stage: Stage) -> LocalSurrogate:
    region = history.plan.region
    return history.surrogate(stage, (region.high - region.low) / 4, _MAX_INDUCING)


def widened(plan: Plan, fitted_values: Floats, others: Floats | float) -> Floats:
    """(sets, targets), from values for the fitted targets alone."""
    values = np.full((len(fitted_values), len(plan.outputs)), others)
    values[:, plan.objectives.fitted] = fitted_values
    return values


def inner_region(region: AcceptanceRegion, deviations: Floats) -> AcceptanceRegion:
    """Where to aim. The noisier the model, the nearer the middle must a set be to be verified."""
    middle, half = (region.low + region.high) / 2, (region.high - region.low) / 2
    half = half * np.maximum(_WIDEST_AIM - 1.2 * deviations / half, _NARROWEST_AIM)
    return replace(region, values=middle, low=middle - half, high=middle + half)


def moved_onto(
    history: History, stage: Stage, surrogate: LocalSurrogate, aim: AcceptanceRegion, sets: Floats
) -> Floats:
    """The sets, moved until the surrogate puts them inside `aim`, or as near as it can."""
    plan, genes = history.plan, history.plan.bounds.to_free(sets)
    aim = aim.subset(plan.objectives.fitted)
    rows = np.flatnonzero(~aim.is_met(_predict(surrogate, plan.bounds, genes)))
    moved = sets.copy()
    if len(rows):
        streams = row_streams([plan.study.seed, _STREAM, len(history.sets)], len(rows))
        work = partial(_corrected, surrogate, plan.bounds, aim)
        genes = history.context.map(stage, work, _COST, np.clip(genes[rows], 0, 1), streams)
        moved[rows] = plan.bounds.from_free(genes)
    return moved


def _predict(surrogate: LocalSurrogate, bounds: Box, genes: Floats) -> Floats:
    sets = bounds.from_free(genes)
    return np.where(surrogate.would_fail(sets)[:, None], np.nan, surrogate.predict(sets))


def _corrected(
    surrogate: LocalSurrogate, bounds: Box, aim: AcceptanceRegion, genes: Floats, streams: Streams
) -> Floats:
    evaluator = SmoothEvaluator(partial(_predict, surrogate, bounds))
    return correct(evaluator, aim, genes, [int(streams[0])]).genes
