"""A check's results as tables, to keep or to go on working with."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from crcdash.risk.check import Check, ModelCheck
from crcdash.risk.estimates import Estimate
from crcdash.risk.reclassification import MOVES, moves_of, reclassification
from crcdash.risk.statistics import Statistics
from crcdash.risk.summary import estimates_of, figures_of

_DECIMALS = 8


def statistics_frame(model: ModelCheck) -> pd.DataFrame:
    found = model.statistics
    gaps = {name: Estimate(getattr(found, name)) for name in ("eavg", "e90", "emax")}
    rows = estimates_of(found) | gaps
    for name, groups in (("hl_c", found.hl_c), ("hl_h", found.hl_h)):
        rows[name] = Estimate(groups.statistic, p=groups.p(model.check.setting))
    return pd.DataFrame(map(asdict, rows.values()), index=pd.Index(rows, name="statistic"))


def side_by_side(found: Mapping[Any, Statistics], index: str) -> pd.DataFrame:
    """A row for each model, population or method."""
    rows = [_flat(figures_of(each)) for each in found.values()]
    return pd.DataFrame(rows, index=pd.Index(list(found), name=index))


def _flat(figures: dict[str, Any]) -> dict[str, Any]:
    row = {}
    for key, value in figures.items():
        name, is_interval, _ = key.partition("_ci95")
        if is_interval:
            row[f"{name}_low"], row[f"{name}_high"] = value or (math.nan, math.nan)
        else:
            row[key] = value
    return row


def models_frame(check: Check) -> pd.DataFrame:
    changes = {
        name: _columns("brier_difference", each.brier) | _columns("c_difference", each.c_statistic)
        for name, each in check.differences.items()
    }
    found = {name: model.statistics for name, model in check.models.items()}
    return side_by_side(found, "model").join(pd.DataFrame.from_dict(changes, orient="index"))


def recalibration_frame(model: ModelCheck) -> pd.DataFrame:
    """Each method out of sample, below the risks as they were."""
    done = model.recalibrations
    found = {"none": model.statistics} | {str(name): each.held_out for name, each in done.items()}
    changes = {method: _columns("brier_change", each.brier_change) for method, each in done.items()}
    kept = ["brier", "eavg", "e90", "emax", "mean_error", "calibration_slope", "c_statistic"]
    frame = side_by_side(found, "method")[kept]
    frame = frame.join(pd.DataFrame.from_dict(changes, orient="index"))
    failed = pd.Series(model.failed_recalibrations, name="reason", dtype=object)
    return frame.reindex([*frame.index, *failed.index]).join(failed).rename_axis("method")


def coefficients_frame(model: ModelCheck) -> pd.DataFrame:
    rows = [
        {"method": method} | term
        for method, each in model.recalibrations.items()
        for term in each.correction.terms()
    ]
    return pd.DataFrame(rows, columns=["method", "term", "subgroup", "risk", "value"])


def reclassification_frame(model: ModelCheck, threshold: float) -> pd.DataFrame:
    before, outcomes = model.model.risks, model.check.cohort.outcomes
    tables = {
        method: reclassification(before, each.risks, outcomes, threshold)
        for method, each in model.recalibrations.items()
    }
    if not tables:
        return pd.DataFrame(index=pd.MultiIndex.from_tuples([], names=["method", "move"]))
    return pd.concat(tables, names=["method"]).assign(threshold=threshold)


def subgroups_frame(model: ModelCheck) -> pd.DataFrame:
    """The deciles and fixed ranges of risk, then each kind of subgroup."""
    found = model.statistics
    tables = {"decile": found.hl_c.table, "range": found.hl_h.table}
    tables |= {str(way): table for way, table in model.subgroups.items()}
    frame = pd.concat(tables, names=["by"])
    named = [name for name in ("value", "description") if name in frame]
    return frame[[*named, *frame.columns.drop(named)]]


def corrected_frame(check: Check, threshold: float | None = None) -> pd.DataFrame:
    """A row for each of the table's, or the reason why it was left out. Only identifiers, the
    outcome and the risks are repeated. With a threshold, it says who crosses it."""
    cohort, cells = check.cohort, check.cohort.table.cells
    added: dict[str, Any] = {}
    if check.clusters:
        added["cluster"] = pd.array(check.clusters.partition.codes + 1, dtype="Int64")
    for name, model in check.models.items():
        for method, each in model.recalibrations.items():
            added[f"{name}_{method}"] = each.risks.round(_DECIMALS)
            if threshold is not None:
                moves = moves_of(model.model.risks, each.risks, threshold)
                added[f"{name}_{method}_move"] = pd.Categorical.from_codes(moves, MOVES)
    results = pd.DataFrame(added, index=np.flatnonzero(cohort.kept)).reindex(range(len(cells)))
    if reasons := [each.reason for each in cohort.left_out]:
        results["left_out"] = pd.Categorical.from_codes(cohort.faults, reasons)
    repeated = [*cohort.identifiers, cohort.choices.outcome, *check.models]
    index = f"source_{cohort.table.row_word}"
    given = cells[list(dict.fromkeys(repeated))].reset_index(drop=True)
    given = given.rename(columns={name: f"{name}_given" for name in (*results, index)})
    return pd.concat([given, results], axis=1).set_axis(cells.index.to_flat_index().rename(index))


def _columns(name: str, estimate: Estimate) -> dict[str, float]:
    ends = {f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return {name: estimate.value} | ends | {f"{name}_p": estimate.p}
