"""How long a run will take. These are guesses, and no result depends on them."""

from crcdash.calibration.allocation import allocation_of
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages import sampling, searching, training
from crcdash.calibration.stages.designs import ROLES, SimulatedDesign
from crcdash.calibration.stages.experiments import ExperimentDesign
from crcdash.calibration.stages.pooled_runs import designs_from, pooled
from crcdash.compute.cache import ArrayCache
from crcdash.compute.progress import Stage
from crcdash.models.external.program import Program
from crcdash.models.external.running.cache import SimulationCache
from crcdash.models.external.running.runner import known_seconds
from crcdash.models.external.tables.runs import RunTables
from crcdash.models.simulator import ExactSimulator, Simulator

Estimates = dict[Stage, float]

_SECONDS_FOR_SOBOL = 2.0


def estimate_seconds(plan: Plan, cache: ArrayCache, timed: float | None = None) -> Estimates:
    """Processor seconds for each stage, in order, leaving out whatever the cache holds.

    `timed` is what one simulation of an external model has just taken. Until such a model has
    been timed, its simulations count for nothing.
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
        } | _after_training(plan, each)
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


def _after_training(plan: Plan, each: float) -> Estimates:
    """`each` is the time of one simulation."""
    sizes, shares = plan.study.settings, allocation_of(plan)
    search = searching.seconds_left(plan, sizes.training_sets)
    verifying = min(sizes.fits * shares.per_fit, shares.budget) * each
    if plan.uses_exact_engine:
        return {
            Stage.SEARCH: search,
            Stage.FRONT: sizes.population * sizes.replications * len(plan.study.criteria) * each,
            Stage.VERIFYING: verifying,
            Stage.POSTERIOR: sampling.seconds_left(plan, sizes.training_sets, each),
        }
    conditioning = 2 * len(plan.outputs) * training.seconds_to_condition(sizes.training_sets)
    drawing = sampling.seconds_left(plan, sizes.training_sets + shares.refining)
    return {
        Stage.SEARCH: search,
        Stage.REFINING: shares.refining * each + conditioning,
        Stage.SECOND_SEARCH: search,
        Stage.FRONT: shares.front * each,
        Stage.VERIFYING: verifying,
        Stage.POSTERIOR: 2 * (drawing + conditioning) + shares.posterior * each,
    }


def _for_tables(plan: Plan, model: RunTables, cache: ArrayCache) -> Estimates:
    learnt = SimulatedDesign.to_learn_from(
        designs_from(plan, pooled(model, plan.objectives.fitted))
    )
    search = searching.seconds_left(plan, len(learnt.sets))
    return {
        Stage.DESIGNS: 0.0,
        Stage.TRAINING: training.seconds_left(plan, len(learnt.sets), cache, learnt.output_keys),
        Stage.SEARCH: search,
        Stage.FRONT: 0.0,
        Stage.VERIFYING: search / 3,
        Stage.POSTERIOR: sampling.seconds_left(plan, len(learnt.sets)),
    }
