"""A risk check's tables as text, for the page, the report and the terminal alike."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from crcdash.reporting.tables import TextTable
from crcdash.risk.check import Check, ModelCheck
from crcdash.risk.corrections import METHOD_LABELS
from crcdash.risk.estimates import LEVEL, Estimate
from crcdash.risk.frames import coefficients_frame
from crcdash.risk.hosmer_lemeshow import RiskGroups, Setting
from crcdash.risk.statistics import Statistics
from crcdash.wording import decimals, in_points, p_value, rate, signed_points

Format = Callable[[float], str]
LABELS = {
    "mean_error": "Mean error, in points",
    "oe_ratio": "Observed over expected",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "joint_intercept": "Intercept with that slope",
    "joint_test": "Both together, χ² on 2 df",
    "spiegelhalter_z": "Spiegelhalter's z",
    "brier": "Brier score",
    "c_statistic": "c statistic",
    "hl_c": "Hosmer–Lemeshow C",
    "hl_h": "Hosmer–Lemeshow H",
}
_two, _four = partial(decimals, places=2), partial(decimals, places=4)
_FORMATS: dict[str, Format] = {"mean_error": signed_points, "brier": _four}
_IDEALS = {"oe_ratio": "1", "calibration_slope": "1"}
_IDEALS |= dict.fromkeys(("brier", "c_statistic", "joint_test"), "")


def interval(low: float, high: float, form: Format) -> str:
    return "" if math.isnan(low) else f"{form(low)} to {form(high)}"


def with_interval(each: Estimate, form: Format = _two) -> str:
    ends = interval(each.low, each.high, form)
    return f"{form(each.value)} ({ends})" if ends else form(each.value)


def _change(each: Estimate) -> str:
    """To as many places as a small change needs."""
    size = abs(each.value) + (each.se if each.se > 0 else 0)
    places = min(max(1 - math.floor(math.log10(size)), 4), 6) if size else 4
    return with_interval(each, partial(decimals, places=places))


def _observed(row: Any) -> str:
    return with_interval(Estimate(row.observed_rate, row.rate_low, row.rate_high), rate)


def _p(p: float) -> str:
    return "" if math.isnan(p) else p_value(p)


def statistics_table(found: Statistics, setting: Setting) -> TextTable:
    rows = []
    for name, title in LABELS.items():
        each, form = getattr(found, name), _FORMATS.get(name, decimals)
        if isinstance(each, RiskGroups):
            title = f"{title}, {each.degrees_of_freedom(setting)} df"
            rows.append([title, form(each.statistic), "", "", _p(each.p(setting))])
        else:
            ends = interval(each.low, each.high, form)
            rows.append([title, form(each.value), ends, _IDEALS.get(name, "0"), _p(each.p)])
    gaps = {"Eavg": found.eavg, "E90": found.e90, "Emax": found.emax}
    rows += [[f"{name}, in points", in_points(gap), "", "0", ""] for name, gap in gaps.items()]
    return TextTable(["Statistic", "Value", "95% interval", "Ideal", "p"], rows)


def risk_groups_table(groups: RiskGroups) -> TextTable:
    rows = [
        [
            rate(row.upper) if row.lower == row.upper else interval(row.lower, row.upper, rate),
            f"{row.n:,}",
            f"{row.observed:,}",
            ("† " if row.small_expected else "") + decimals(row.expected, 1),
            rate(row.mean_risk),
            _observed(row),
        ]
        for row in groups.table.itertuples()
    ]
    return TextTable(["Risks", "People", "Events", "Expected", "Predicted", "Observed"], rows)


def subgroups_table(table: pd.DataFrame, numbered: bool = False) -> TextTable:
    rows = [
        [
            f"{row.value}: {row.description}" if numbered else row.description,
            f"{row.n:,}",
            f"{row.observed:,}",
            _observed(row),
            *map(rate, (row.mean_risk, row.sd_risk, row.min_risk, row.max_risk)),
            signed_points(row.mean_error),
            ("▲ " if row.p_adjusted < LEVEL else "") + p_value(row.p_adjusted),
        ]
        for row in table.itertuples()
    ]
    risks = ["Mean risk", "SD", "Lowest", "Highest"]
    return TextTable(["Who", "People", "Events", "Observed", *risks, "Error", "Corrected p"], rows)


def side_by_side_table(found: Mapping[str, Statistics], kind: str) -> TextTable:
    rows = []
    for name, each in found.items():
        counts = f"{len(each.people):,}", f"{each.people.events:,}"
        fits = each.oe_ratio, each.calibration_intercept, each.calibration_slope
        errors = in_points(each.eavg), _four(each.brier.value)
        ranking = with_interval(each.c_statistic, decimals)
        rows.append([name, *counts, *map(with_interval, fits), *errors, ranking])
    figures = ["Observed over expected", "Intercept", "Slope", "Eavg", "Brier", "c statistic"]
    return TextTable([kind, "People", "Events", *figures], rows)


def differences_table(check: Check) -> TextTable:
    rows = []
    for name, each in check.differences.items():
        brier, c = each.brier, each.c_statistic
        rows.append([name, _change(brier), _p(brier.p), with_interval(c, decimals), _p(c.p)])
    first = f"Less {next(iter(check.models))}"
    return TextTable([first, "Brier score (lower is better)", "p", "c statistic", "p"], rows)


def recalibration_table(model: ModelCheck) -> TextTable:
    def row(name: str, found: Statistics, change: str) -> list[str]:
        slope, ranking = _two(found.calibration_slope.value), decimals(found.c_statistic.value)
        gaps = map(in_points, (found.eavg, found.e90))
        return [name, _four(found.brier.value), change, *gaps, slope, ranking]

    rows = [
        row(METHOD_LABELS[method], each.held_out, _change(each.brier_change))
        for method, each in model.recalibrations.items()
    ]
    headers = ["Method", "Brier score", "Change (below 0 is better)", "Eavg", "E90", "Slope"]
    return TextTable([*headers, "c statistic"], [row("As given", model.statistics, ""), *rows])


def reclassification_table(table: pd.DataFrame) -> TextTable:
    rows = [
        [
            row.Index.capitalize(),
            f"{row.n:,}",
            f"{row.events:,}",
            rate(row.mean_risk_before),
            rate(row.mean_risk_after),
            _observed(row),
        ]
        for row in table.itertuples()
    ]
    return TextTable(["Who", "People", "Events", "Before", "After", "Observed"], rows)


def coefficients_table(model: ModelCheck, method: str) -> TextTable:
    frame = coefficients_frame(model)
    terms = list(frame[frame["method"] == method].itertuples())
    if method == "isotonic":
        return TextTable(["Risk", "Corrected"], [[rate(t.risk), rate(t.value)] for t in terms])
    rows = [
        [f"Shift, {t.subgroup}" if t.term == "shift" else t.term.capitalize(), _four(t.value)]
        for t in terms
    ]
    return TextTable(["Term", "Value"], rows)
