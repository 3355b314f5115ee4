"""How a run shares out its simulations among the stages."""

from dataclasses import dataclass

import numpy as np

from crcdash.calibration.plan import Plan
from crcdash.models.external.program import Program

MIN_RECHECKED, _MAX_RECHECKED = 2, 8


@dataclass(frozen=True)
class Allocation:
    budget: int
    """For all but the posterior and the rechecks."""
    refining: int
    front: int
    posterior: int
    per_fit: int
    """What a fit usually costs. It serves only for estimates."""
    rechecked: int = 0
    """How many of a stage's simulations are run again. Twice as many of the fits are."""


def allocation_of(plan: Plan) -> Allocation:
    sizes, whole = plan.study.settings, plan.study.settings.simulation_budget
    if plan.uses_exact_engine:
        return Allocation(whole, 0, 0, 0, per_fit=100)
    if not isinstance(plan.simulator, Program):
        return Allocation(whole, min(400, whole // 10), min(100, whole // 10), 2_400, per_fit=20)
    left = whole - sizes.training_sets - sizes.test_sets
    wanted = max(40 * len(plan.free_names), 320)
    posterior = min(wanted, 2 * left // 5) if plan.study.posterior else 0
    rechecked = int(np.clip(left // 150, MIN_RECHECKED, _MAX_RECHECKED))
    return Allocation(
        budget=whole - posterior - MIN_RECHECKED - (4 if posterior else 3) * rechecked,
        refining=min(sizes.training_sets // 2, (left - posterior) // 10, 400),
        front=min(30, (left - posterior) // 20),
        posterior=posterior,
        per_fit=10,
        rechecked=rechecked,
    )
