"""The result in plain words. The size of an error leads; tests say only whether it is clear."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from crcdash.risk.cautions import cautions_about
from crcdash.risk.check import Division, ModelCheck
from crcdash.risk.estimates import LEVEL
from crcdash.wording import counted, decimals, is_or_are, p_is, people, points, rate, signed_points

Level = Literal["too few", "unclear", "small", "moderate", "large"]

_MIN_EVENTS = 10
"""A judgement: with fewer, finding no error says almost nothing."""
# An error is small below, and large from, so many points or so large a share of the risk.
_SMALL, _LARGE = (0.02, 0.10), (0.05, 0.25)
"""Judgements, not a published standard: what matters depends on the decision."""
_NO_PROOF = "This is no proof of calibration: any error within the intervals remains possible."
_DIVISIONS: dict[Division, tuple[str, str]] = {
    "cluster": ("By cluster", "cluster"),
    "group": ("By group", "group"),
    "feature": ("By single features", "subgroup"),
    "level": ("By level of risk", "level"),
}


@dataclass(frozen=True)
class Verdict:
    level: Level
    headline: str
    findings: list[str]
    cautions: list[str]
    model: str
    outcome: str
    """The column and the event's label, such as `died = yes`."""

    @property
    def subject(self) -> str:
        return f"Model: {self.model}. Outcome: {self.outcome}."

    def __str__(self) -> str:
        notes = [f"Note: {caution}" for caution in self.cautions]
        return "\n".join([f"{self.headline}.", self.subject, *self.findings, *notes])


def verdict_of(model: ModelCheck) -> Verdict:
    level, headline = _headline(model)
    findings = [*_overall(model), *_by_subgroup(model)]
    if level == "unclear":
        findings.append(_NO_PROOF)
    cohort = model.check.cohort
    outcome = f"{cohort.choices.outcome} = {cohort.event}"
    return Verdict(level, headline, findings, cautions_about(model), model.name, outcome)


def size_of(gap: float, risk: float) -> Level:
    """One point matters at a risk of 2%, and hardly at 50%."""
    scale = min(risk, 1 - risk)
    if abs(gap) < min(_SMALL[0], _SMALL[1] * scale):
        return "small"
    return "large" if abs(gap) >= min(_LARGE[0], _LARGE[1] * scale) else "moderate"


def _headline(model: ModelCheck) -> tuple[Level, str]:
    found, tables = model.statistics, list(model.subgroups.values())
    overall = [found.mean_error.p, found.joint_test.p]
    if not found.hl_c.cells_below(1):
        overall.append(found.hl_c.p(model.check.setting))
    overall = [p for p in overall if not math.isnan(p)]
    # The verdict looks in several ways, so together they share one chance of a false alarm.
    cut = LEVEL / (len(overall) + len(tables))
    gap, is_clear = _average_gap(model), min(overall) < cut
    size = size_of(gap, found.mean_risk)
    worst = _worst(pd.concat(tables), cut) if tables else None
    if worst is not None:
        local = size_of(worst.mean_error, worst.mean_risk)
        if not is_clear or (local != "small" and _least_gap(worst) > 2 * gap):
            return local, (
                f"Risks are {points(worst.mean_error)} {_direction(worst.mean_error)} in a "
                f"subgroup of {people(worst.n)}{_qualified(local)}. Overall they are off by "
                f"{points(gap)}"
            )
    if is_clear:
        error = found.mean_error.value
        is_one_way = abs(error) > 0.8 * gap
        how = f"{points(error)} {_direction(error)}" if is_one_way else f"off by {points(gap)}"
        return size, f"Risks are {how} on average{_qualified(size)}"
    count, events = len(found.people), found.people.events
    if min(events, count - events) < _MIN_EVENTS:
        return "too few", (
            f"Too little to judge by: {counted(events, 'event')} in {people(count)}, against "
            f"{decimals(found.mean_risk * count, 1)} expected"
        )
    lowest = min([*overall, *(table["p_adjusted"].min() for table in tables)])
    opening = "Only a weak sign of" if lowest < LEVEL else "No clear"
    error_size = f"risks are off by {points(gap)} on average"
    return "unclear", f"{opening} miscalibration: {error_size}, which could be chance"


def _qualified(size: Level) -> str:
    return ", a small error, though a detectable one" if size == "small" else f", a {size} error"


def _average_gap(model: ModelCheck) -> float:
    """Eavg, unless the curve has smoothed away what the mean, the deciles or the levels show."""
    found, levels = model.statistics, model.subgroups.get("level")
    smooth = max(found.eavg, abs(found.mean_error.value))
    gaps = [smooth]
    if found.hl_c.p("external") < 0.001:
        by_decile = _events_beyond_chance(found.hl_c.table) / len(found.people)
        if by_decile > 2 * smooth:
            gaps.append(by_decile)
    if levels is not None and levels["p_adjusted"].min() < 0.001:
        gaps.append(_events_beyond_chance(levels) / len(found.people))
    return max(gaps)


def _events_beyond_chance(groups: pd.DataFrame) -> float:
    noise = groups["expected"] * (1 - groups["mean_risk"])
    squares = (groups["observed"] - groups["expected"]) ** 2
    return float(np.sqrt(np.maximum(squares - noise, 0)).sum())


def _least_gap(rows: Any) -> Any:
    """From the mean risk to the nearer end of the observed rate's interval."""
    return np.maximum(rows.rate_low - rows.mean_risk, rows.mean_risk - rows.rate_high)


def _worst(table: pd.DataFrame, cut: float) -> Any:
    clear = table[table["p_adjusted"] < cut]
    return clear.iloc[_least_gap(clear).argmax()] if len(clear) else None


def _direction(error: float) -> str:
    return "too low" if error > 0 else "too high"


def _overall(model: ModelCheck) -> Iterator[str]:
    found = model.statistics
    error, slope = found.mean_error, found.calibration_slope
    yield (
        f"Of {people(len(found.people))}, {rate(found.observed_rate)} had the event, against "
        f"{rate(found.mean_risk)} predicted: a mean error of {signed_points(error.value)} points "
        f"(95% interval {signed_points(error.low)} to {signed_points(error.high)})."
    )
    gaps = (
        f"Risks lie {points(found.eavg)} from the smooth curve on average, and within "
        f"{points(found.e90)} for nine people in ten."
    )
    if not slope.is_known:
        yield f"{gaps} There is no slope, as {slope.reason}."
        return
    too, meaning = "slightly too" if abs(slope.value - 1) < 0.1 else "too", ""
    if slope.low > 1:
        meaning = f": risks are {too} close to the average"
    elif slope.low > 0 and slope.high < 1:
        meaning = f": risks are {too} extreme"
    interval = f"{decimals(slope.low, 2)} to {decimals(slope.high, 2)}"
    yield f"{gaps} The slope is {decimals(slope.value, 2)} ({interval}){meaning}."


def _by_subgroup(model: ModelCheck) -> Iterator[str]:
    if model.subgroups.keys() <= {"level"}:
        yield "No features or group were given, so errors that cancel between subgroups go unseen."
    for division, table in model.subgroups.items():
        (title, noun), worst = _DIVISIONS[division], _worst(table, LEVEL)
        if len(table) == 1 and division != "level":
            yield f"{title}: everybody falls in one {noun}."
        elif worst is None:
            yield f"{title}: none of {counted(len(table), noun)} is clearly off."
        else:
            off = int((table["p_adjusted"] < LEVEL).sum())
            yield (
                f"{title}: {off} of {counted(len(table), noun)} {is_or_are(off)} off. "
                f"Of {people(worst.n)} with {worst.description}, {rate(worst.observed_rate)} had "
                f"the event against {rate(worst.mean_risk)} predicted "
                f"(corrected {p_is(worst.p_adjusted)})."
            )
