"""How long a run will take. These are guesses, and no result depends on them."""

import numpy as np

from crcdash.arrays import Floats
from crcdash.calibration.allocation import allocation_of
from crcdash.calibration.backends.candidates import region_for, runs_per_fit
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages import sampling, searching, training
from crcdash.calibration.stages.designs import ROLES, SimulatedDesign
from crcdash.calibration.stages.experiments import ExperimentDesign
from crcdash.calibration.stages.pooled_runs import designs_from
from crcdash.compute.cache import ArrayCache
from crcdash.compute.progress import Stage
from crcdash.models.external.program import Program
from crcdash.models.external.running.cache import SimulationCache
from crcdash.models.external.running.runner import known_seconds
from crcdash.models.external.tables.runs import RunTables
from crcdash.models.simulator import ExactSimulator, Simulator

Estimates = dict[Stage, float]

_SECONDS_FOR_SOBOL = 2.0
# The rest are fitted to the models of the benchmarks.
_SECONDS_PER_ROUND = 0.13
"""For each free parameter."""


def estimate_seconds(
    plan: Plan, cache: ArrayCache, timed: float | None = None, noise: Floats | None = None
) -> Estimates:
    """Processor seconds for each stage, in order, leaving out whatever the cache holds.

    `timed` is what one simulation of an external model has just taken. Until such a model has
    been timed, its simulations count for nothing. `noise` is one run's, by target.
    """
    sizes, model = plan.study.settings, plan.simulator
    if isinstance(model, RunTables):
        estimates = _for_tables(plan, model, cache)
    elif isinstance(model, Program):
        each = timed or known_seconds(model, SimulationCache(cache.folder)) or 0.0
        estimates = {
            Stage.TIMING: each,
            Stage.DESIGNS: (sizes.training_sets + sizes.test_sets) * each,
            Stage.TRAINING: training.seconds_left(plan, sizes.training_sets, cache),
        } | _after_training(plan, each, noise)
    else:
        assert isinstance(model, Simulator)
        designs = [ExperimentDesign(plan, model, role) for role in ROLES]
        keys = designs[0].output_keys
        cost = model.cost
        if isinstance(model, ExactSimulator) and plan.uses_exact_engine:
            cost = model.exact_cost
        estimates = {
            Stage.DESIGNS: sum(design.seconds_left(cache) for design in designs),
            Stage.TRAINING: training.seconds_left(plan, sizes.training_sets, cache, keys),
        } | _after_training(plan, cost.seconds_per_set)
    if not plan.study.posterior:
        del estimates[Stage.POSTERIOR]
    if plan.study.wants_sensitivity:
        estimates[Stage.SENSITIVITY] = _SECONDS_FOR_SOBOL
    return estimates


def is_trained(estimates: Estimates) -> bool:
    """Whether the cache holds every simulation and surrogate that a study needs."""
    return not (estimates[Stage.DESIGNS] or estimates[Stage.TRAINING])


def _after_training(plan: Plan, each: float, noise: Floats | None = None) -> Estimates:
    """`each` is the time of one simulation."""
    sizes, search = (
        plan.study.settings,
        searching.seconds_left(plan, plan.study.settings.training_sets),
    )
    if plan.uses_exact_engine:
        particle = sampling.seconds_per_exact_particle(sizes.training_sets, len(plan.outputs), each)
        return {
            Stage.POSTERIOR: sampling.USUAL_MOVES * sizes.draws * particle,
            Stage.SEARCH: search,
            Stage.FRONT: sizes.population * sizes.replications * len(plan.study.criteria) * each,
            Stage.VERIFYING: min(100 * sizes.fits, sizes.simulation_budget) * each,
        }
    shares, free = allocation_of(plan), len(plan.free_names)
    drawing, verifying = _usual_counts(
        plan, np.zeros(len(plan.outputs)) if noise is None else noise
    )
    conditioning = len(plan.outputs) * training.seconds_to_condition(sizes.training_sets) / 4
    rounds = np.log2(1 + np.array([drawing, verifying]) / 20) * _SECONDS_PER_ROUND * (free + 3)
    return {
        Stage.POSTERIOR: drawing * each
        + rounds[0] * (1 + len(plan.outputs) / 12)
        + _seconds_to_draw(plan),
        Stage.REFINING: shares.refining * each + conditioning,
        Stage.SEARCH: search,
        Stage.FRONT: shares.front * each,
        Stage.VERIFYING: verifying * each + rounds[1] / 2,
    }


def _usual_counts(plan: Plan, noise: Floats) -> tuple[float, float]:
    """The simulations for the posterior, and those for the fits."""
    sizes, shares, drawing = plan.study.settings, allocation_of(plan), 0.0
    left = shares.budget - shares.designs - shares.refining - shares.front
    if plan.study.posterior:
        squares = (noise / plan.objectives.standard_errors)[plan.objectives.fitted] ** 2
        drawing = min(200 + 12 * len(plan.free_names) * squares.sum(), left)
    per_fit = runs_per_fit(region_for(plan, noise), noise)
    return drawing, max(min(per_fit * sizes.fits, left - drawing), 0)


def _seconds_to_draw(plan: Plan) -> float:
    moves = sampling.USUAL_MOVES * min(len(plan.free_names) / 10, 1)
    return moves * plan.study.settings.draws * sampling.SECONDS_PER_LOCAL_PARTICLE


def _for_tables(plan: Plan, model: RunTables, cache: ArrayCache) -> Estimates:
    learnt = SimulatedDesign.to_learn_from(designs_from(plan, model))
    search = searching.seconds_left(plan, len(learnt.sets))
    return {
        Stage.DESIGNS: 0.0,
        Stage.TRAINING: training.seconds_left(plan, len(learnt.sets), cache, learnt.output_keys),
        Stage.POSTERIOR: _seconds_to_draw(plan),
        Stage.SEARCH: search,
        Stage.FRONT: 0.0,
        Stage.VERIFYING: search / 3,
    }
