"""A posterior from surrogates: simulate where it lies, refit, and carry the error that remains."""

from collections.abc import Callable

import numpy as np

from crcdash.arrays import Floats
from crcdash.calibration.backends import learning
from crcdash.calibration.plan import Plan
from crcdash.calibration.stages import sampling
from crcdash.calibration.stages.designs import SimulatedDesign
from crcdash.calibration.stages.sampling import Posterior
from crcdash.compute.context import Context
from crcdash.compute.progress import Stage
from crcdash.inference.likelihood import error_covariance
from crcdash.optimize.space import Space

_ROUNDS = 3
_RUNS_PER_ROUND = 2
_MIN_NEAR, _SHARE_NEAR = 20, 0.3


def held_out_covariance(plan: Plan, space: Space, test: SimulatedDesign) -> Floats:
    """From the test sets nearest the targets. The simulator's noise is in it, which errs safely."""
    distances = np.nan_to_num(
        plan.objectives.misfits("chi-square", test.outputs).sum(axis=1), nan=np.inf
    )
    near = np.argsort(distances)[: max(int(_SHARE_NEAR * len(distances)), _MIN_NEAR)]
    errors = test.outputs[near] - space.surrogates.predict(test.sets[near])
    return error_covariance(plan.objectives, errors, errors)


def adaptive_posterior(
    context: Context,
    plan: Plan,
    space: Space,
    known: SimulatedDesign,
    test: SimulatedDesign,
    simulate: Callable[[Floats, int], Floats],
    simulations: int,
    is_noisy: bool,
) -> tuple[Posterior, SimulatedDesign]:
    """Also gives the simulations that were added. `simulate` takes sets and a stream's number.

    Each round's simulations measure the surrogates' error before the surrogates learn from them,
    so the error that the next round carries is never flattered.
    """
    covariance, outputs = held_out_covariance(plan, space, test), known.outputs
    per_round, repeats = simulations // (_ROUNDS + 1), 1 + is_noisy
    added: list[SimulatedDesign] = []
    for number in range(_ROUNDS):
        draws = sampling.draw(context, plan, space.surrogates, covariance, runs=_RUNS_PER_ROUND)
        different = np.sort(np.unique(draws.sets, axis=0, return_index=True)[1])
        sets = draws.sets[
            np.random.default_rng(number).permutation(different)[: per_round // repeats]
        ]
        added.append(
            new := SimulatedDesign(
                np.tile(sets, (repeats, 1)), simulate(np.tile(sets, (repeats, 1)), number)
            )
        )
        errors = np.split(new.outputs - space.surrogates.predict(new.sets), repeats)
        if np.isfinite(errors[0] + errors[-1])[:, plan.objectives.fitted].all(axis=1).sum() >= 3:
            covariance = error_covariance(plan.objectives, errors[0], errors[-1])
        space = learning.update(context, Stage.POSTERIOR, space, outputs, new)
        outputs = np.vstack([outputs, new.outputs])

    draws = sampling.draw(context, plan, space.surrogates, covariance)
    checked = np.full((len(draws.sets), len(plan.outputs)), np.nan)
    checked[:per_round] = simulate(draws.sets[:per_round], _ROUNDS)
    spent = sum(len(each.sets) for each in added) + len(checked[:per_round])
    return sampling.posterior_of(
        plan, draws, checked, space.surrogates, covariance, spent
    ), SimulatedDesign.joined(added)
