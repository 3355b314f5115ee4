"""Moving sets onto the targets: simulate, take a Newton step, and simulate again."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from crcdash.arrays import Flags, Floats, Ints
from crcdash.search.aim import Aim
from crcdash.search.newton import newton_steps
from crcdash.search.probes import Probe

_FIRST_RADIUS, _SMALLEST_RADIUS = 0.6, 0.01
_WORTHWHILE_GAIN = 0.03
_MOST_IDLE_STEPS = 3
_STEERING, _JUDGING = 1, 2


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
    genes, inner = starts.copy(), aim.narrowed(probe.share_aimed_at)
    first = probe.read(genes, None, aim, [*seed, _STEERING, 0])
    outputs, is_precise, simulations = first.outputs, first.is_precise, first.simulations
    # A step that looks worse by no more than the noise is still taken.
    slack = 3 * np.linalg.norm(aim.residuals(aim.values + probe.deviations))
    slopes = np.zeros((*outputs.shape, genes.shape[1]))
    has_moved = np.ones(len(genes), bool)
    radii, idle_steps = np.full(len(genes), _FIRST_RADIUS), np.zeros(len(genes), int)

    for step in range(1, probe.most_steps + 1):
        unsettled = ~(inner.is_met(outputs) & is_precise) & np.isfinite(outputs).all(axis=1)
        rows = np.flatnonzero(
            unsettled & (radii > _SMALLEST_RADIUS) & (idle_steps < _MOST_IDLE_STEPS)
        )
        if not len(rows):
            break
        if len(stale := rows[has_moved[rows]]):
            slopes[stale], cost = probe.slopes(genes[stale], outputs[stale], aim)
            simulations += cost
        residuals = aim.residuals(outputs[rows])
        tried = newton_steps(genes[rows], residuals, slopes[rows], radii[rows])
        reading = probe.read(tried, outputs[rows], aim, [*seed, _STEERING, step])
        simulations += reading.simulations

        before = np.linalg.norm(residuals, axis=1)
        after = np.linalg.norm(aim.residuals(reading.outputs), axis=1)
        taken = has_moved[rows] = after < before + slack
        length = np.linalg.norm(tried - genes[rows], axis=1)
        radii[rows] = np.where(taken, np.minimum(1.5 * radii[rows], _FIRST_RADIUS), length / 3)
        idle_steps[rows] += taken & (after > (1 - _WORTHWHILE_GAIN) * before) & (after > slack)
        genes[rows[taken]], outputs[rows[taken]] = tried[taken], reading.outputs[taken]
        is_precise[rows[taken]] = reading.is_precise[taken]

    settled, variances = aim.is_met(outputs) & is_precise, np.full(outputs.shape, np.nan)
    if settled.any():
        verdict = probe.judge(genes[settled], outputs[settled], [*seed, _JUDGING])
        outputs[settled], variances[settled] = verdict.outputs, verdict.variances
        simulations += verdict.simulations
    return Corrected(genes, outputs, variances, settled, np.array([simulations]))
