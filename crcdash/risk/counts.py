"""Whether a number of events is what the risks of those people would give."""

import math

import numpy as np
from scipy.special import bdtr, bdtrc

from crcdash.arrays import Floats
from crcdash.risk.estimates import two_sided
from crcdash.risk.ranked import Ranked
from crcdash.vectormath import compiled

_MAX_EXACT_EVENTS = 200
"""A judgement: the exact sum costs people × events, and the normal curve improves with events."""


def count_p_value(people: Ranked) -> float:
    """Twice the smaller tail of the count's distribution, if every risk is right.

    It is exact while events or non-events are few, which is where the normal curve would raise
    false alarms, and when all risks are equal.
    """
    risks, events = people.risks, people.events
    if risks[0] == risks[-1]:
        tails = bdtr(events, len(risks), risks[0]), bdtrc(events - 1, len(risks), risks[0])
        return min(2 * float(min(tails)), 1)
    if events > len(risks) / 2:
        risks, events = 1 - risks, len(risks) - events
    if events <= _MAX_EXACT_EVENTS:
        chances = _count_chances(np.ascontiguousarray(risks), events + 1)
        return min(2 * float(min(chances[:-1].sum(), chances[-2:].sum())), 1)
    gap, variance = max(abs(events - risks.sum()) - 0.5, 0), risks @ (1 - risks)
    return two_sided(gap / math.sqrt(variance)) if variance > 0 else float(gap == 0)


@compiled
def _count_chances(risks: Floats, top: int) -> Floats:
    """The Poisson binomial chances of 0, 1, ... events; the last is of `top` or more."""
    chances, after = np.zeros(top + 1), np.zeros(top + 1)
    chances[0] = 1
    for risk in risks:
        after[0] = chances[0] * (1 - risk) if chances[0] > 1e-200 else 0
        for count in range(top):
            chance = chances[count + 1] * (1 - risk) + chances[count] * risk
            after[count + 1] = chance if chance > 1e-200 else 0  # subnormal numbers are slow
        after[top] += chances[top] * risk
        chances, after = after, chances
    return chances
