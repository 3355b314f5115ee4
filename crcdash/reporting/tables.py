"""A run's tables as text, for the page and the report alike."""

from dataclasses import dataclass

import pandas as pd

from crcdash.calibration.run import VALUES, Run, Values
from crcdash.calibration.surrogate_diagnostics import diagnostics_of
from crcdash.reporting.cautions import target_checks
from crcdash.study.settings import KERNEL_LABELS
from crcdash.wording import decimals, percent, significant

_MAX_TARGETS_LISTED = 10

ABOUT_DIAGNOSTICS = (
    "Each test set's error, divided by the standard deviation that the surrogate gave it, noise "
    "included. If that is right, their mean is near 0, their root mean square (RMS) is near 1, and "
    "about 95% are inside the intervals. A set within a target's limits is wrongly ruled out if it "
    "was predicted over three standard deviations outside them."
)


@dataclass(frozen=True)
class TextTable:
    """The first cell of each row names it; the rest are figures."""

    headers: list[str]
    rows: list[list[str]]


def set_columns(run: Run, kinds: tuple[Values, ...] = VALUES) -> dict[str, str]:
    """The columns of `sets_table` after the first, and their headers. Many targets are left
    to the files."""
    shown = run.outputs if len(run.outputs) <= _MAX_TARGETS_LISTED else ()
    values = {f"{kind}_{o.key}": f"{o.label}, {kind}" for o in shown for kind in kinds}
    return {"worst_miss": "Worst miss"} | values | {p.name: p.symbol for p in run.free_parameters}


def with_worst_miss(run: Run, sets: pd.DataFrame) -> pd.DataFrame:
    return sets.assign(worst_miss=run.worst_errors(sets))


def sets_table(run: Run, sets: pd.DataFrame, kinds: tuple[Values, ...] = VALUES) -> TextTable:
    columns = set_columns(run, kinds)
    rows = [
        [str(id), percent(miss), *map(significant, values)]
        for id, miss, *values in with_worst_miss(run, sets)[list(columns)].itertuples()
    ]
    return TextTable(["Set", *columns.values()], rows)


def bounds_table(run: Run) -> TextTable:
    rows = [
        [
            f"{p.title} ({p.name})" if p.has_default else p.name,
            significant(p.default) if p.has_default else "–",
            *map(significant, run.ends(p)),
        ]
        for p in run.parameters
    ]
    return TextTable(["Parameter", "Default", "Lower bound", "Upper bound"], rows)


def surrogate_errors(run: Run) -> TextTable:
    labels = {output.key: output.label for output in run.outputs}
    headers = ["Target", "Design", "Sets", "R²", "RMSE", "Median error"]
    rows = [
        [
            labels[row.target],
            row.design,
            f"{row.sets:,}",
            decimals(row.r_squared),
            f"{row.rmse:.3g}",
            percent(row.median_relative_error),
            f"{row.sets_near_target:,}",
            f"{row.rmse_near_target:.3g}".replace("nan", "–"),
            percent(row.median_relative_error_near_target),
        ]
        for row in run.surrogate_errors.itertuples()
    ]
    return TextTable(
        [*headers, "Sets near target", "RMSE near target", "Median error near target"], rows
    )


def surrogate_diagnostics(run: Run) -> TextTable:
    rows = [
        [
            output.label,
            f"{row.sets:,}",
            decimals(row.mean_standardised_error, 2),
            decimals(row.rms_standardised_error, 2),
            percent(row.coverage),
            f"{row.sets_within_limits:,}",
            f"{row.ruled_out:,}" if row.sets_within_limits else "–",
        ]
        for output, row in zip(run.outputs, diagnostics_of(run).summary.itertuples(), strict=True)
    ]
    headers = ["Target", "Test sets", "Mean", "RMS", "Inside 95% interval"]
    return TextTable([*headers, "Sets within limits", "Wrongly ruled out"], rows)


def surrogate_forms(run: Run) -> TextTable:
    rows = [
        [
            output.label,
            row.transform.capitalize(),
            row.basis.capitalize(),
            KERNEL_LABELS[row.kernel],
            *map(decimals, (row.alpha, row.signal_sd, row.noise_sd)),
            decimals(row.pseudo_count, 1),
            decimals(row.validation_rmse),
        ]
        for output, row in zip(run.outputs, run.surrogate_forms.itertuples(), strict=True)
    ]
    headers = [
        "Target",
        "Transform",
        "Basis",
        "Kernel",
        "Alpha",
        "Signal SD",
        "Noise SD",
        "Pseudo-count",
    ]
    return TextTable([*headers, "Validation RMSE"], rows)


def targets_table(run: Run) -> TextTable:
    groups = {objective.key: objective.label for objective in run.objectives}
    rows = [
        [
            output.label,
            groups.get(row.objective, "validation only"),
            f"{row.value:g}{output.unit}",
            f"{significant(row.lower_limit)} to {significant(row.upper_limit)}",
            row.rule,
            f"{row.noise_sd:.2g}" if row.noise_sd else "–",
            f"{row.design_lowest:.3g} to {row.design_highest:.3g}",
            f"{row.rounded_to:g}" if row.rounded_to else "–",
            decimals(row.test_r_squared, 2),
        ]
        for output, row in zip(run.outputs, target_checks(run).itertuples(), strict=True)
    ]
    headers = [
        "Target",
        "Objective",
        "Value",
        "Limits used",
        "From",
        "Noise SD",
        "Range of the designs",
    ]
    return TextTable([*headers, "Rounded to", "Held-out R²"], rows)


def failure_reasons(run: Run, most: int = 20) -> TextTable:
    counts = run.failures["reason"].value_counts()
    rows = [[str(reason), f"{count:,}"] for reason, count in counts.head(most).items()]
    others = [["Other reasons", f"{counts.iloc[most:].sum():,}"]] * (len(counts) > most)
    return TextTable(["Reason", "Simulations"], rows + others)
