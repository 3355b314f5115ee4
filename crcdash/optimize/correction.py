"""Moving sets onto the targets: simulate, take a Newton step, and simulate again."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from crcdash.arrays import Flags, Floats, Ints
from crcdash.optimize.acceptance import Aim
from crcdash.optimize.evaluators import Probe
from crcdash.optimize.newton import newton_steps

_FIRST_RADIUS = 0.6
_SHORT_OF_LEEWAY = 0.15
_WORTHWHILE_GAIN = 0.03
_MOST_IDLE_STEPS = 3
_STEERING, _JUDGING, _LEEWAY = 1, 2, 3


@dataclass(frozen=True)
class Corrected:
    """Where each start ended. Every output here was simulated at the genes beside it."""

    genes: Floats
    outputs: Floats
    variances: Floats
    was_judged: Flags
    """Only a set that settled on the targets gets the runs that a verdict needs."""
    simulations: Ints
    """(chunks,): what the correction cost."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def correct(probe: Probe, aim: Aim, starts: Floats, seed: Sequence[int] = ()) -> Corrected:
    """Each start is stepped until it meets the aim, stops gaining, or runs out of steps."""
    leeways = probe.leeway(len(starts), np.random.default_rng([*seed, _LEEWAY]))
    genes, leeway = starts.copy(), leeways[:, None] * aim.loose
    first = probe.read(genes, None, aim, [*seed, _STEERING, 0])
    outputs, is_precise, simulations = first.outputs, first.is_precise, first.simulations
    near_enough = np.maximum(probe.share_aimed_at, leeway + _SHORT_OF_LEEWAY)
    # A step that looks worse by no more than the noise is still taken.
    slack = 3 * np.linalg.norm(
        aim.residuals(aim.values + probe.deviations) - aim.residuals(aim.values)
    )
    slopes, slope_errors = np.zeros((2, *outputs.shape, genes.shape[1]))
    has_moved = np.ones(len(genes), bool)
    radii, idle_steps = np.full(len(genes), _FIRST_RADIUS), np.zeros(len(genes), int)

    for step in range(1, probe.most_steps + 1):
        residuals = aim.residuals(outputs)
        is_near = aim.is_met(outputs) & (np.abs(residuals) <= 1.05 * near_enough).all(axis=1)
        unsettled = ~(is_near & is_precise) & np.isfinite(residuals).all(axis=1)
        rows = np.flatnonzero(
            unsettled & (radii > probe.smallest_step) & (idle_steps < _MOST_IDLE_STEPS)
        )
        if not len(rows):
            break
        if len(stale := rows[has_moved[rows]]):
            slopes[stale], cost = probe.slopes(genes[stale], outputs[stale], aim)
            simulations += cost
        residuals, believed = residuals[rows], np.nan_to_num(slopes[rows]) + slope_errors[rows]
        tried = newton_steps(genes[rows], residuals, believed, radii[rows], leeway[rows])
        reading = probe.read(tried, outputs[rows], aim, [*seed, _STEERING, step])
        simulations += reading.simulations
        reached, steps = aim.residuals(reading.outputs), tried - genes[rows]
        if probe.learns_slopes:
            slope_errors[rows] += _secant_update(believed, steps, reached - residuals)

        before, after = (_excess(each, leeway[rows]) for each in (residuals, reached))
        taken = has_moved[rows] = after < before + slack
        shorter = np.linalg.norm(steps, axis=1) / 3
        radii[rows] = np.where(taken, np.minimum(1.5 * radii[rows], _FIRST_RADIUS), shorter)
        idle_steps[rows] += taken & (after > (1 - _WORTHWHILE_GAIN) * before) & (after > slack)
        genes[rows[taken]], outputs[rows[taken]] = tried[taken], reading.outputs[taken]
        is_precise[rows[taken]] = reading.is_precise[taken]

    settled, variances = aim.is_met(outputs) & is_precise, np.full(outputs.shape, np.nan)
    if settled.any():
        verdict = probe.judge(genes[settled], outputs[settled], [*seed, _JUDGING])
        outputs[settled], variances[settled] = verdict.outputs, verdict.variances
        simulations += verdict.simulations
    return Corrected(genes, outputs, variances, settled, np.array([simulations]))


def _excess(residuals: Floats, leeway: Floats) -> Floats:
    return np.linalg.norm(np.maximum(np.abs(residuals) - leeway, 0), axis=1)


def _secant_update(slopes: Floats, steps: Floats, changes: Floats) -> Floats:
    """Broyden's: the least change to the slopes with which they foretell the step just made."""
    surprise = np.nan_to_num(changes - np.einsum("stg,sg->st", slopes, steps))
    direction = steps / np.maximum((steps**2).sum(axis=1, keepdims=True), 1e-30)
    return surprise[..., None] * direction[:, None, :]
