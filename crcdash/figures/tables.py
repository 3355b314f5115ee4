"""A run's tables as text, for the page and the report alike."""

from dataclasses import dataclass

import pandas as pd

from crcdash.analysis.misses import worst_misses
from crcdash.runs.run import VALUES, Run, Values
from crcdash.study.settings import KERNEL_LABELS
from crcdash.wording import decimals, percent, significant


@dataclass(frozen=True)
class TextTable:
    """The first cell of each row names it; the rest are figures."""

    headers: list[str]
    rows: list[list[str]]


def set_columns(run: Run, kinds: tuple[Values, ...] = VALUES) -> dict[str, str]:
    """The columns of `sets_table` after the first, and their headers."""
    values = {f"{kind}_{o.key}": f"{o.label}, {kind}" for o in run.outputs for kind in kinds}
    return {"worst_miss": "Worst miss"} | values | {p.name: p.symbol for p in run.free_parameters}


def with_worst_miss(run: Run, sets: pd.DataFrame) -> pd.DataFrame:
    return sets.assign(worst_miss=worst_misses(run.values(sets, "simulated"), run.targets))


def sets_table(run: Run, sets: pd.DataFrame, kinds: tuple[Values, ...] = VALUES) -> TextTable:
    columns = set_columns(run, kinds)
    rows = [
        [str(id), percent(miss), *map(significant, values)]
        for id, miss, *values in with_worst_miss(run, sets)[list(columns)].itertuples()
    ]
    return TextTable(["Set", *columns.values()], rows)


def bounds_table(run: Run) -> TextTable:
    rows = [
        [f"{p.symbol} {p.label} ({p.name})", *map(significant, (p.default, *run.ends(p)))]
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
            decimals(row.rmse),
            percent(row.median_relative_error),
            f"{row.sets_near_target:,}",
            decimals(row.rmse_near_target),
            percent(row.median_relative_error_near_target),
        ]
        for row in run.surrogate_errors.itertuples()
    ]
    return TextTable(
        [*headers, "Sets near target", "RMSE near target", "Median error near target"], rows
    )


def surrogate_forms(run: Run) -> TextTable:
    rows = [
        [
            output.label,
            row.basis.capitalize(),
            KERNEL_LABELS[row.kernel],
            *map(decimals, (row.alpha, row.signal_sd, row.noise_sd)),
            f"{row.pseudo_count:,.1f}",
            decimals(row.validation_rmse),
        ]
        for output, row in zip(run.outputs, run.surrogate_forms.itertuples(), strict=True)
    ]
    headers = ["Target", "Basis", "Kernel", "Alpha", "Signal SD", "Noise SD", "Pseudo-count"]
    return TextTable([*headers, "Validation RMSE"], rows)
