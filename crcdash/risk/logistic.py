"""Logistic regressions of the outcome on the logit of the risk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from crcdash.arrays import Floats
from crcdash.risk.ranked import Ranked
from crcdash.vectormath import LN_2, LOG2_E, compiled, exp2, log2

SHIFT_PRIOR_SD = 1.0
"""In log odds. A judgement: smaller would shrink real differences between subgroups."""
_MAX_STEPS = 200
"""A judgement: far more than Newton's method needs where a maximum exists."""
_MAX_STEP = 5.0
"""The first trust radius, in log odds. It is a judgement, and adapts from there."""


class NotEstimableError(Exception):
    """Its message is the reason, in the user's terms."""


@dataclass(frozen=True)
class Logits:
    values: Floats
    """Ascending."""
    outcomes: Floats

    @classmethod
    def of(cls, people: Ranked) -> Self:
        risks = people.uncertain.risks
        return cls(np.log(risks / (1 - risks)), people.uncertain.outcomes)


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    """The intercept, the slope if it was free, and then any shifts."""
    errors: Floats
    gain: float
    """The log likelihood, less that of the risks as they were."""


def fit_intercept(logits: Logits) -> Fit:
    """With the slope held at 1."""
    _check_outcomes(logits)
    return _maximise([logits], np.array([[[1.0], [0.0]]]), np.zeros(1), np.zeros(1))


def fit_line(logits: Logits, subgroups: Sequence[Logits] = ()) -> Fit:
    """An intercept and a slope; with `subgroups` that divide the people, a shift for each too.

    A normal prior on the shifts keeps them finite in a subgroup with no events.
    """
    _check_outcomes(logits)
    _check_overlap(logits)
    shifts = len(subgroups)
    designs = np.tile(np.eye(2, 2 + shifts), (shifts or 1, 1, 1))
    designs[range(shifts), 0, range(2, 2 + shifts)] = 1
    penalty = np.array([0, 0, *[SHIFT_PRIOR_SD**-2] * shifts])
    return _maximise(subgroups or [logits], designs, np.eye(2 + shifts)[1], penalty)


def _check_outcomes(logits: Logits) -> None:
    if not len(logits.values):
        raise NotEstimableError("every risk is exactly 0 or 1, and so has no logit")
    if logits.outcomes.min() == logits.outcomes.max():
        raise NotEstimableError("everybody with a risk between 0 and 1 had the same outcome")


def _check_overlap(logits: Logits) -> None:
    values, had_event = logits.values, logits.outcomes > 0
    if values[-1] - values[0] < 1e-6:
        raise NotEstimableError("everybody with a risk between 0 and 1 has the same risk")
    for side in (had_event, ~had_event):
        if values[side.argmax()] >= values[-1 - side[::-1].argmin()]:
            reason = "the risks separate the outcomes perfectly, so the best slope is infinite"
            raise NotEstimableError(reason)


def _maximise(blocks: Sequence[Logits], designs: Floats, start: Floats, penalty: Floats) -> Fit:
    """Newton's method, from the risks as they are. A step that loses is halved.

    `designs` (blocks, 2, coefficients) turns the coefficients into each block's line.
    """

    def evaluate(at: Floats) -> tuple[float, Floats, Floats]:
        loglik, score, information = -penalty @ at**2 / 2, -penalty * at, np.diag(penalty + 1e-12)
        for block, design in zip(blocks, designs, strict=True):
            intercept, slope = np.array([0, 1]) + design @ (at - start)
            sums = _likelihood(block.values, block.outcomes, intercept, slope)
            loglik += sums[0]
            score += sums[1:3] @ design
            information += design.T @ sums[3:].reshape(2, 2) @ design
        return float(loglik), score, information

    at = start
    first, score, information = evaluate(at)
    loglik, radius = first, _MAX_STEP
    for _ in range(_MAX_STEPS):
        try:
            covariance = np.linalg.inv(information)
        except np.linalg.LinAlgError:
            break
        step = covariance @ score
        if abs(step @ score) < 1e-14 and covariance.diagonal().min() > 0:
            return Fit(at + step, np.sqrt(covariance.diagonal()), max(loglik - first, 0))
        length = float(np.abs(step).max())
        step *= min(radius / length, 1)
        after = evaluate(at + step)
        if after[0] >= loglik - 1e-11 * abs(loglik):
            at, (loglik, score, information), radius = at + step, after, radius * 2
        else:
            radius = min(radius, length) / 2
    raise NotEstimableError("the logistic regression did not converge")


@compiled
def _likelihood(logits: Floats, outcomes: Floats, intercept: float, slope: float) -> Floats:
    """The log likelihood, its gradient (2) and the information (2 × 2), in one pass."""
    loglik = g0 = g1 = h00 = h01 = h11 = 0.0
    for i in range(len(logits)):
        x = logits[i]
        eta = intercept + slope * x
        small = exp2(-math.fabs(eta) * LOG2_E)
        large = 1 / (1 + small)
        loglik += outcomes[i] * eta - (eta if eta > 0 else 0.0) - LN_2 * log2(1 + small)
        residual = outcomes[i] - (large if eta > 0 else small * large)
        weight = small * large * large
        g0 += residual
        g1 += residual * x
        h00 += weight
        h01 += weight * x
        h11 += weight * x * x
    return np.array([loglik, g0, g1, h00, h01, h01, h11])
