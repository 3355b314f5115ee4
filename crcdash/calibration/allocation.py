"""How a run of a dear or noisy model shares out its simulations."""

from dataclasses import dataclass

import numpy as np

from crcdash.analysis.identifiability import PATHS, SETS_PER_PATH
from crcdash.calibration.plan import Plan
from crcdash.models.external.program import Program

MIN_RECHECKED, _MAX_RECHECKED = 2, 8
_MAX_DIRECTIONS = 3


@dataclass(frozen=True)
class Allocation:
    """Attributes:
    budget: For all but the last of the rechecks, and the directions.
    kept_from_posterior: What a posterior must leave for the front and the fits.
    designs: What it pays for them. Those of a bundled model are shared between studies, and free.
    refining: For the rounds before the search, where a posterior has had none.
    directions: How many directions to try, of those in which no target seems to change.
    rechecked: How many of a stage's simulations are run again. Twice as many of the fits are.
    """

    budget: int
    kept_from_posterior: int
    designs: int
    refining: int
    front: int
    directions: int
    rechecked: int = 0


def allocation_of(plan: Plan) -> Allocation:
    sizes, left = plan.study.settings, plan.study.settings.simulation_budget
    is_external = isinstance(plan.simulator, Program)
    designs = sizes.training_sets + sizes.test_sets if is_external else 0
    left -= designs
    rechecked = int(np.clip(left // 600, MIN_RECHECKED, _MAX_RECHECKED)) if is_external else 0
    directions = min(left // 200, _MAX_DIRECTIONS) if plan.study.wants_sensitivity else 0
    refining = min(sizes.training_sets // 3, left // 8, 400)
    return Allocation(
        budget=sizes.simulation_budget - 2 * rechecked - directions * PATHS * SETS_PER_PATH,
        kept_from_posterior=min(left // 25, 4 * sizes.fits) + rechecked,
        designs=designs,
        refining=0 if plan.study.posterior else refining,
        front=min(12 if is_external else 100, left // 20),
        directions=directions,
        rechecked=rechecked,
    )
