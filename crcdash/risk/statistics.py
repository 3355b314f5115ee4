"""The statistics of one model on one population, each with a reason where it has no value."""

import math
from dataclasses import dataclass

from scipy.special import chdtrc

from crcdash.risk.counts import count_p_value
from crcdash.risk.discrimination import c_statistic
from crcdash.risk.estimates import Estimate, mean_of, two_sided, wilson
from crcdash.risk.hosmer_lemeshow import RiskGroups, by_deciles, by_fixed_ranges
from crcdash.risk.logistic import Logits, NotEstimableError, fit_intercept, fit_line
from crcdash.risk.ranked import Ranked
from crcdash.risk.smooth import Curve, smooth


@dataclass(frozen=True)
class Statistics:
    people: Ranked
    mean_risk: float
    mean_error: Estimate
    """Outcome less risk, so it is positive when risks are too low."""
    oe_ratio: Estimate
    calibration_intercept: Estimate
    calibration_slope: Estimate
    joint_intercept: Estimate
    joint_test: Estimate
    """The likelihood ratio against an intercept of 0 and a slope of 1."""
    brier: Estimate
    spiegelhalter_z: Estimate
    c_statistic: Estimate
    eavg: float
    e90: float
    emax: float
    curve: Curve
    hl_c: RiskGroups
    hl_h: RiskGroups

    @property
    def observed_rate(self) -> float:
        return self.people.events / len(self.people)

    @property
    def certain_risks(self) -> int:
        """How many are exactly 0 or 1, and so are left out of the logit fits."""
        return len(self.people) - len(self.people.uncertain)


def statistics_of(people: Ranked) -> Statistics:
    logits, curve = Logits.of(people), smooth(people)
    return Statistics(
        people,
        float(people.risks.mean()),
        *_in_the_large(people),
        _intercept(logits),
        *_line(logits),
        mean_of((people.outcomes - people.risks) ** 2, within=(0, 1)),
        _spiegelhalter(people),
        c_statistic(people),
        *curve.errors,
        curve,
        by_deciles(people),
        by_fixed_ranges(people),
    )


def _in_the_large(people: Ranked) -> tuple[Estimate, Estimate]:
    """The mean error and the ratio of observed to expected."""
    count, risk = len(people), float(people.risks.mean())
    rate, spread = people.events / count, float((people.outcomes - people.risks).var())
    # Risks explain part of the outcomes' variance, which is worth as much as more people would be.
    worth = max(rate * (1 - rate) / max(spread, 1 / count), 1)
    low, high = map(float, wilson(rate, count * worth))
    error = Estimate(rate - risk, low - risk, high - risk, p=count_p_value(people))
    if risk == 0:
        return error, Estimate(reason="every risk is 0, so no events are expected")
    return error, Estimate(rate / risk, low / risk, high / risk)


def _intercept(logits: Logits) -> Estimate:
    try:
        fit = fit_intercept(logits)
    except NotEstimableError as error:
        return Estimate(reason=str(error))
    return Estimate.normal(float(fit.coefficients[0]), float(fit.errors[0]), ideal=0)


def _line(logits: Logits) -> tuple[Estimate, Estimate, Estimate]:
    """The slope, the intercept that goes with it, and the test of both."""
    try:
        fit = fit_line(logits)
    except NotEstimableError as error:
        absent = Estimate(reason=str(error))
        return absent, absent, absent
    (intercept, slope), (intercept_se, slope_se) = fit.coefficients.tolist(), fit.errors.tolist()
    return (
        Estimate.normal(slope, slope_se, ideal=1),
        Estimate.normal(intercept, intercept_se, ideal=0),
        Estimate(2 * float(fit.gain), p=float(chdtrc(2, 2 * fit.gain))),
    )


def _spiegelhalter(people: Ranked) -> Estimate:
    risks = people.risks
    weights = 1 - 2 * risks
    variance = weights**2 @ (risks * (1 - risks))
    if variance == 0:
        return Estimate(reason="every risk is 0, 50% or 100%, where z has no variance")
    z = float((people.outcomes - risks) @ weights) / math.sqrt(variance)
    return Estimate(z, p=two_sided(z))
