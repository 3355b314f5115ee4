"""Moving sets onto the targets: simulate, take a Newton step, and simulate again."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from crcdash.arrays import Flags, Floats, Ints
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.optimize.evaluators import Evaluator
from crcdash.optimize.newton import newton_steps

_FIRST_RADIUS = 0.6
_SHORT_OF_LEEWAY = 0.15
_WORTHWHILE_GAIN = 0.03
_MAX_IDLE_STEPS = 3
_STEERING, _JUDGING, _LEEWAY = 1, 2, 3


@dataclass(frozen=True)
class Corrected:
    """Where each start ended. Every output here was simulated at the genes beside it."""

    genes: Floats
    outputs: Floats
    was_judged: Flags
    """Only a set that settled on the targets gets the runs that a verdict needs."""
    simulations: Ints
    """(chunks,): what the correction cost."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def correct(
    evaluator: Evaluator, region: AcceptanceRegion, starts: Floats, seed: Sequence[int] = ()
) -> Corrected:
    """Each start is stepped until it meets the aim, stops gaining, or runs out of steps."""
    leeways = evaluator.leeway(len(starts), np.random.default_rng([*seed, _LEEWAY]))
    genes, leeway = starts.copy(), leeways[:, None] * region.loose
    first = evaluator.read(genes, None, region, [*seed, _STEERING, 0])
    outputs, is_precise, simulations = first.outputs, first.is_precise, first.simulations
    near_enough = np.maximum(evaluator.share_aimed_at, leeway + _SHORT_OF_LEEWAY)
    # A step that looks worse by no more than the noise is still taken.
    slack = 3 * np.linalg.norm(
        region.residuals(region.values + evaluator.deviations) - region.residuals(region.values)
    )
    jacobians, jacobian_errors = np.zeros((2, *outputs.shape, genes.shape[1]))
    has_moved = np.ones(len(genes), bool)
    radii, idle_steps = np.full(len(genes), _FIRST_RADIUS), np.zeros(len(genes), int)

    for step in range(1, evaluator.max_steps + 1):
        residuals = region.residuals(outputs)
        is_near = region.is_met(outputs) & (np.abs(residuals) <= 1.05 * near_enough).all(axis=1)
        unsettled = ~(is_near & is_precise) & np.isfinite(residuals).all(axis=1)
        rows = np.flatnonzero(
            unsettled & (radii > evaluator.smallest_step) & (idle_steps < _MAX_IDLE_STEPS)
        )
        if not len(rows):
            break
        if len(stale := rows[has_moved[rows]]):
            jacobians[stale], cost = evaluator.jacobians(genes[stale], outputs[stale], region)
            simulations += cost
        residuals, believed = (
            residuals[rows],
            np.nan_to_num(jacobians[rows]) + jacobian_errors[rows],
        )
        tried = newton_steps(genes[rows], residuals, believed, radii[rows], leeway[rows])
        reading = evaluator.read(tried, outputs[rows], region, [*seed, _STEERING, step])
        simulations += reading.simulations
        reached, steps = region.residuals(reading.outputs), tried - genes[rows]
        if evaluator.learns_jacobian:
            jacobian_errors[rows] += _secant_update(believed, steps, reached - residuals)

        before, after = (_excess(each, leeway[rows]) for each in (residuals, reached))
        taken = has_moved[rows] = after < before + slack
        shorter = np.linalg.norm(steps, axis=1) / 3
        radii[rows] = np.where(taken, np.minimum(1.5 * radii[rows], _FIRST_RADIUS), shorter)
        idle_steps[rows] += taken & (after > (1 - _WORTHWHILE_GAIN) * before) & (after > slack)
        genes[rows[taken]], outputs[rows[taken]] = tried[taken], reading.outputs[taken]
        is_precise[rows[taken]] = reading.is_precise[taken]

    settled = region.is_met(outputs) & is_precise
    if settled.any():
        verdict = evaluator.judge(genes[settled], outputs[settled], [*seed, _JUDGING])
        outputs[settled] = verdict.outputs
        simulations += verdict.simulations
    return Corrected(genes, outputs, settled, np.array([simulations]))


def _excess(residuals: Floats, leeway: Floats) -> Floats:
    return np.linalg.norm(np.maximum(np.abs(residuals) - leeway, 0), axis=1)


def _secant_update(jacobians: Floats, steps: Floats, changes: Floats) -> Floats:
    """Broyden's: the least change to the slopes with which they foretell the step just made."""
    surprise = np.nan_to_num(changes - np.einsum("stg,sg->st", jacobians, steps))
    direction = steps / np.maximum((steps**2).sum(axis=1, keepdims=True), 1e-30)
    return surprise[..., None] * direction[:, None, :]
