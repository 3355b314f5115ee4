"""A model's check as plain values, for JSON. It holds no person's row."""

import math
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from crcdash.risk.check import ModelCheck
from crcdash.risk.estimates import Estimate
from crcdash.risk.hosmer_lemeshow import RiskGroups, Setting
from crcdash.risk.statistics import Statistics
from crcdash.risk.verdict import verdict_of

NO_DEGREES = "development data needs three groups, and the risks form fewer"
IMPOSSIBLE = "an outcome occurred in a group whose risks all ruled it out, which makes it infinite"


def summarise(model: ModelCheck) -> dict[str, Any]:
    """What cannot be computed is None, and `not_computed` says why."""
    check, found = model.check, model.statistics
    cohort, tables = check.cohort, {way: t.to_dict("records") for way, t in model.subgroups.items()}
    clusters, features = check.clusters, [feature.name for feature in cohort.features]
    bic = {str(count): value for count, value in clusters.bic.items()} if clusters else None
    summary = {
        "file": PurePath(cohort.table.source).name,
        "risk": model.name,
        "outcome": cohort.choices.outcome,
        "event": cohort.event,
        "setting": check.setting,
        "verdict": asdict(verdict_of(model)),
        "rows": len(cohort.kept),
        "left_out": [asdict(each) for each in cohort.left_out],
        **figures_of(found),
        "hl_c": _test(found.hl_c, check.setting),
        "hl_h": _test(found.hl_h, check.setting),
        "subgroups": check.groups and {"column": cohort.choices.group, "table": tables["group"]},
        "clusters": clusters and {"features": features, "bic": bic, "table": tables["cluster"]},
        "by_feature": clusters and {"table": tables["feature"]},
        "by_level": {"table": tables["level"]} if "level" in tables else None,
        "not_computed": reasons_of(found, check.setting),
    }
    if model.name in check.differences:
        summary["against_first_model"] = {
            name: {"difference": each.value, "ci95": [each.low, each.high], "p": each.p}
            for name, each in vars(check.differences[model.name]).items()
        }
    return _finite(summary)


def estimates_of(found: Statistics) -> dict[str, Estimate]:
    return {name: value for name, value in vars(found).items() if isinstance(value, Estimate)}


def figures_of(found: Statistics) -> dict[str, Any]:
    return {
        "n": len(found.people),
        "events": found.people.events,
        "distinct_risks": len(found.people.tie_edges) - 1,
        "risks_of_0_or_1": found.certain_risks,
        "mean_risk": found.mean_risk,
        "observed_rate": found.observed_rate,
        **_parts(found, "mean_error", "ci95", "p"),
        **_parts(found, "oe_ratio", "ci95"),
        **_parts(found, "calibration_intercept", "se", "ci95", "p"),
        **_parts(found, "calibration_slope", "se", "ci95", "p"),
        **_parts(found, "joint_intercept", "se", "ci95"),
        **_parts(found, "joint_test", "p"),
        **_parts(found, "brier", "ci95"),
        **_parts(found, "c_statistic", "ci95_delong"),
        "spiegelhalter_z": found.spiegelhalter_z.value,
        "spiegelhalter_p": found.spiegelhalter_z.p,
        "eavg": found.eavg,
        "e90": found.e90,
        "emax": found.emax,
    }


def reasons_of(found: Statistics, setting: Setting) -> dict[str, str]:
    reasons = {
        f"{name}_interval" if each.is_known else name: each.reason
        for name, each in estimates_of(found).items()
        if each.reason
    }
    for name, groups in (("hl_c", found.hl_c), ("hl_h", found.hl_h)):
        if not groups.degrees_of_freedom(setting):
            reasons[f"{name}_p"] = NO_DEGREES
        if math.isinf(groups.statistic):
            reasons[f"{name}_statistic"] = IMPOSSIBLE
    return reasons


def _parts(found: Statistics, name: str, *parts: str) -> dict[str, Any]:
    estimate = getattr(found, name)
    interval = None if math.isnan(estimate.low) else [estimate.low, estimate.high]
    return {name: estimate.value} | {
        f"{name}_{part}": interval if part.startswith("ci95") else getattr(estimate, part)
        for part in parts
    }


def _test(groups: RiskGroups, setting: Setting) -> dict[str, Any]:
    return {
        "statistic": groups.statistic,
        "groups": len(groups),
        "df": groups.degrees_of_freedom(setting),
        "p": groups.p(setting),
        "p_if_development": groups.p("development"),
        "p_if_external": groups.p("external"),
        "cells_expected_below_5": groups.cells_below(5),
        "cells_expected_below_1": groups.cells_below(1),
        "table": groups.table.to_dict("records"),
    }


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
