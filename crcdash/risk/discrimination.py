"""The c statistic, with DeLong's variance."""

import math

import numpy as np

from crcdash.arrays import Flags, Floats
from crcdash.risk.estimates import Estimate
from crcdash.risk.ranked import Ranked

ONE_OUTCOME = "everybody had the same outcome"


def c_statistic(people: Ranked) -> Estimate:
    if not people.has_both_outcomes:
        return Estimate(reason=ONE_OUTCOME)
    _, counts, events = people.ties
    of_events, of_others = _placements(people)
    c = float(events @ of_events / people.events)
    variance = 0.0
    for weights, placements in ((events, of_events), (counts - events, of_others)):
        total = weights.sum()
        variance += weights @ (placements - c) ** 2 / (total * (total - 1)) if total > 1 else np.nan
    return Estimate.normal(c, math.sqrt(variance), within=(0, 1))


def c_difference(risks: Floats, reference: Floats, outcomes: Flags) -> Estimate:
    """DeLong's paired comparison of two models on the same people."""
    if outcomes.all() or not outcomes.any():
        return Estimate(reason=ONE_OUTCOME)
    gaps = _person_placements(risks, outcomes) - _person_placements(reference, outcomes)
    sides = np.sort(gaps[outcomes]), np.sort(gaps[~outcomes])
    variance = sum(side.var(ddof=1) / len(side) if len(side) > 1 else np.nan for side in sides)
    return Estimate.normal(float(sides[0].mean()), math.sqrt(variance), ideal=0)


def _placements(people: Ranked) -> tuple[Floats, Floats]:
    """At each distinct risk: the share of non-events below it, and of events above it."""
    _, counts, events = people.ties
    others = counts - events
    below = (np.cumsum(others) - others / 2) / (len(people) - people.events)
    return below, 1 - (np.cumsum(events) - events / 2) / people.events


def _person_placements(risks: Floats, outcomes: Flags) -> Floats:
    tie = np.unique(risks, return_inverse=True)[1]
    of_events, of_others = _placements(Ranked.of(risks, outcomes))
    return np.where(outcomes, of_events[tie], of_others[tie])
