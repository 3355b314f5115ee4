"""Ways to correct a model's risks, each fitted to some people and applied to any."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from scipy.special import expit, logit

from crcdash.arrays import Floats
from crcdash.risk.discrimination import ONE_OUTCOME
from crcdash.risk.logistic import Logits, NotEstimableError, fit_intercept, fit_line
from crcdash.risk.ranked import Ranked
from crcdash.risk.subgroups import Partition, divided

Method = Literal["intercept", "logistic", "isotonic", "cluster", "group"]
METHOD_LABELS: dict[Method, str] = {
    "intercept": "Intercept only",
    "logistic": "Logistic",
    "isotonic": "Isotonic",
    "cluster": "By cluster",
    "group": "By group",
}


class Correction(Protocol):
    """A fitted map from a model's risks to corrected ones."""

    def apply(self, risks: Floats, codes: np.ndarray) -> Floats:
        """Correct some people's risks.

        Args:
            risks: (people,), from 0 to 1.
            codes: (people,): each person's subgroup. Only a correction by subgroup reads them.

        Returns:
            (people,): the corrected risks.
        """

    def terms(self) -> list[dict[str, object]]:
        """A row for each coefficient: `term`, `value`, and any `subgroup` or `risk`."""


@dataclass(frozen=True)
class Line:
    """logit(corrected) = intercept + slope × logit(risk) + the subgroup's shift."""

    intercept: float
    slope: float
    shifts: tuple[tuple[str, float], ...] = ()

    def apply(self, risks: Floats, codes: np.ndarray) -> Floats:
        """Risks of exactly 0 or 1 have no logit, and stay as they are."""
        is_certain = (risks == 0) | (risks == 1)
        shift = np.array([size for _, size in self.shifts])[codes] if self.shifts else 0
        logits = logit(np.where(is_certain, 0.5, risks))
        return np.where(is_certain, risks, expit(self.intercept + self.slope * logits + shift))

    def terms(self) -> list[dict[str, object]]:
        return [
            {"term": "intercept", "value": self.intercept},
            {"term": "slope", "value": self.slope},
            *({"term": "shift", "subgroup": name, "value": size} for name, size in self.shifts),
        ]


@dataclass(frozen=True)
class Steps:
    """Straight lines join the knots, and the curve is flat beyond them."""

    knots: Floats
    rates: Floats

    def apply(self, risks: Floats, codes: np.ndarray) -> Floats:
        return np.interp(risks, self.knots, self.rates)

    def terms(self) -> list[dict[str, object]]:
        pairs = zip(self.knots, self.rates, strict=True)
        return [{"term": "knot", "risk": knot, "value": rate} for knot, rate in pairs]


def fit_correction(
    method: Method, people: Ranked, codes: np.ndarray, partition: Partition | None
) -> Correction:
    """`codes` are the people's subgroups in `partition`. Raises `NotEstimableError`."""
    if not people.has_both_outcomes:
        raise NotEstimableError(ONE_OUTCOME)
    if method == "isotonic":
        return _isotonic(people)
    if method == "intercept":
        return Line(float(fit_intercept(Logits.of(people)).coefficients[0]), 1.0)
    subgroups = [*map(Logits.of, divided(people, codes, partition))] if partition else []
    intercept, slope, *shifts = fit_line(Logits.of(people), subgroups).coefficients.tolist()
    names = partition.names if partition else ()
    return Line(intercept, slope, tuple(zip(names, shifts, strict=True)))


def _isotonic(people: Ranked) -> Steps:
    from scipy.optimize import isotonic_regression

    risks, counts, events = people.ties
    fit = isotonic_regression(events / counts, weights=counts)
    ends = np.unique(np.concatenate([fit.blocks[:-1], fit.blocks[1:] - 1]))
    return Steps(risks[ends], fit.x[ends].clip(0, 1))
