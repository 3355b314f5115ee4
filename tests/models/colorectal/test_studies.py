import numpy as np
from scipy.optimize import least_squares

from crcdash import Study
from crcdash.calibration.plan import plan_study
from crcdash.models.colorectal.model import CONFLICTING


def smallest_miss(study, targets=slice(None)):
    """The best worst miss that local searches on the exact engine find."""
    plan = plan_study(study)

    def misses(unit):
        return (
            plan.simulator.expected(plan.bounds.from_unit(unit[None]))[0] / plan.objectives.targets
            - 1
        )[targets]

    starts = np.random.default_rng(0).random((4, 19))
    return min(
        np.abs(least_squares(misses, s, bounds=(0, 1), max_nfev=60).fun).max() for s in starts
    )


def test_the_default_targets_can_be_met_at_once():
    assert smallest_miss(Study()) < 1e-5


def test_the_conflicting_targets_can_be_met_alone_but_not_together():
    assert all(smallest_miss(CONFLICTING, [target]) < 1e-3 for target in range(3))
    assert smallest_miss(CONFLICTING) > 0.15
