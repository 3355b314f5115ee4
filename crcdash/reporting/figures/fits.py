"""Simulated values against each target and its limits."""

import numpy as np

from crcdash.analysis.errors import relative_errors
from crcdash.calibration.run import Run
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.groups import Group, groups_of
from crcdash.reporting.figures.histograms import histogram
from crcdash.reporting.figures.style import (
    INK,
    LIMIT_LINE,
    TARGET_LINE,
    Spec,
    axis_title,
    plain,
    scatter,
    with_unit,
)
from crcdash.reporting.figures.targets import against_limits
from crcdash.reporting.selected import Selected
from crcdash.study.objectives import Output

_BINS = 41
_MAX_PANELS = 6  # a judgement: beyond two rows of panels, a row for each target reads better


def _grid(run: Run) -> Grid:
    return Grid(len(run.outputs), min(len(run.outputs), 3), row_pixels=240)


def _panel(grid: Grid, run: Run, output: Output, y_axis: Spec) -> None:
    unit, limits = plain(output.unit), run.verification.limits[output.key]
    role = "target" if output.group else "validation"
    title = f"<b>{plain(output.label)}</b>, {role} {output.target:g}{unit}"
    grid.panel(title, axis_title(with_unit("Simulated", output.unit)) | {"nticks": 6}, y_axis)
    grid.add_key("Target", TARGET_LINE)
    grid.add_key("Limits", LIMIT_LINE)
    grid.line_at("x", output.target, TARGET_LINE)
    for limit in (limits.low, limits.high):
        grid.line_at("x", limit, LIMIT_LINE)


def fit_spread(selected: Selected) -> Spec:
    """A panel for each target, with a histogram for each group of sets; or a row each for many."""
    run = selected.run
    grid, groups = _grid(run), groups_of(selected)
    if not selected.whole[run.columns("simulated")].notna().any(axis=None):
        return against_limits(run, groups, "predicted")
    if len(run.outputs) > _MAX_PANELS:
        return against_limits(run, groups)
    for output in run.outputs:
        limits, column = run.verification.limits[output.key], f"simulated_{output.key}"
        _panel(grid, run, output, axis_title("Share of sets (%)") | {"rangemode": "tozero"})
        margin = 0.1 * (limits.high - limits.low)
        ends = [limits.low - margin, limits.high + margin]
        span = np.append(selected.whole[column].dropna(), ends)
        for group in groups:
            grid.add(histogram(group, column, np.histogram_bin_edges(span, _BINS)))
    return grid.figure(left_margin=68)


def compromises(run: Run) -> Spec:
    if len(run.outputs) > _MAX_PANELS:
        return against_limits(run, [Group("Compromises", INK, run.compromises)])
    grid, names = _grid(run), [f"Set {id}" for id in run.compromises.index]
    for output in run.outputs:
        _panel(grid, run, output, {"type": "category", "autorange": "reversed"})
        values = run.compromises[f"simulated_{output.key}"].to_numpy()
        errors = relative_errors(values, np.array(output.target))
        hover = "%{y}: %{x:.4g} (%{customdata:+.1%})<extra></extra>"
        trace = scatter("markers", values, names, customdata=errors, hovertemplate=hover)
        grid.add(trace | {"name": "Compromises", "marker": {"color": INK, "size": 8}})
    return grid.figure(left_margin=68)
