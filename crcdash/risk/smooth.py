"""The smooth calibration curve: R's `lowess(risk, outcome, iter = 0)`, and a band round it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crcdash.arrays import Floats
from crcdash.risk.estimates import Z_95
from crcdash.risk.ranked import Ranked
from crcdash.vectormath import compiled

_SPAN = 2 / 3
_ANCHOR_SPACING = 0.01
"""This and the span are the defaults of R's `lowess`: `delta` and `f`."""


@dataclass(frozen=True)
class Curve:
    """A local line is fitted at each of at most 200 anchors, and the curve joins them."""

    people: Ranked
    anchors: Floats
    rates: Floats
    """Not clipped to 0 to 1."""

    @cached_property
    def errors(self) -> tuple[float, float, float]:
        """Eavg, E90 and Emax: the gap from each person's risk to the curve."""
        risks = self.people.risks
        gaps = np.abs(np.interp(risks, self.anchors, self.rates) - risks)
        return float(gaps.mean()), float(np.quantile(gaps, 0.9)), float(gaps.max())

    @cached_property
    def band(self) -> tuple[Floats, Floats]:
        """Pointwise 95% limits, from the variance that the curve's own rates would give it."""
        # Two more events and non-events (Agresti and Coull) keep it open where there are none.
        floor = 2 / (len(self.people) + 4)
        rates = self.rates.clip(0, 1)
        each = np.interp(self.people.risks, self.anchors, floor + rates * (1 - 2 * floor))
        half = Z_95 * np.sqrt(_variances(self.people.risks, each * (1 - each), self.anchors))
        return (rates - half).clip(0, 1), (rates + half).clip(0, 1)


def smooth(people: Ranked) -> Curve:
    anchors = _anchors(people.risks)
    return Curve(people, anchors, _rates(people.risks, people.outcomes, anchors))


@compiled
def _anchors(risks: Floats) -> Floats:
    spacing = _ANCHOR_SPACING * (risks[-1] - risks[0])
    anchors = [risks[0]]
    while anchors[-1] < risks[-1]:
        next_distinct = np.searchsorted(risks, anchors[-1], "right")
        last_near = np.searchsorted(risks, anchors[-1] + spacing, "right") - 1
        anchors.append(risks[max(next_distinct, last_near)])
    return np.array(anchors)


@compiled
def _window(risks: Floats, at: float) -> tuple[int, int, float]:
    """The rows nearest to a risk, with all their ties, and one over the distance to the last."""
    count = min(max(int(_SPAN * len(risks) + 1e-7), 2), len(risks))
    low, high = 0, len(risks) - count
    while low < high:
        middle = (low + high) // 2
        if at - risks[middle] > risks[middle + count] - at:
            low = middle + 1
        else:
            high = middle
    radius = max(at - risks[low], risks[low + count - 1] - at)
    end = np.searchsorted(risks, risks[low + count - 1], "right")
    return low, end, 1 / radius if radius > 1e-300 else 0.0


@compiled
def _tricube(distance: float) -> float:
    nearness = 1 - abs(distance) ** 3
    return nearness**3 if nearness > 0 else 0.0


@compiled
def _local_line(risks: Floats, outcomes: Floats, at: float) -> tuple[float, float, float]:
    """The line's height at a risk, then a and b: a person's weight in it is tricube × (a + b d)."""
    start, end, scale = _window(risks, at)
    near, happened = risks[start:end], outcomes[start:end]
    w = wd = wdd = wy = wdy = 0.0
    for i in range(len(near)):
        d = near[i] - at
        weight = _tricube(d * scale)
        w += weight
        wd += weight * d
        wdd += weight * d * d
        wy += weight * happened[i]
        wdy += weight * d * happened[i]
    mean = wd / w
    spread = wdd / w - mean**2
    # As in R, neighbours that hardly differ in risk give a flat line.
    tilt = -mean / spread if spread > (0.001 * (risks[-1] - risks[0])) ** 2 else 0.0
    a, b = (1 - tilt * mean) / w, tilt / w
    return a * wy + b * wdy, a, b


@compiled
def _rates(risks: Floats, outcomes: Floats, anchors: Floats) -> Floats:
    return np.array([_local_line(risks, outcomes, at)[0] for at in anchors])


@compiled
def _variances(risks: Floats, each: Floats, anchors: Floats) -> Floats:
    variances = np.zeros(len(anchors))
    for anchor, at in enumerate(anchors):
        _, a, b = _local_line(risks, each, at)
        start, end, scale = _window(risks, at)
        near, variance, total = risks[start:end], each[start:end], 0.0
        for i in range(len(near)):
            d = near[i] - at
            total += (_tricube(d * scale) * (a + b * d)) ** 2 * variance[i]
        variances[anchor] = total
    return variances
