"""Simulated values of corrected sets, against each target and its limits."""

import numpy as np

from crcdash.analysis.misses import relative_misses
from crcdash.figures.grid import Grid
from crcdash.figures.histograms import histogram
from crcdash.figures.style import (
    INK,
    LIMIT_LINE,
    TARGET_LINE,
    Spec,
    axis_title,
    legend_entry,
    plain,
)
from crcdash.runs.run import Run

_BINS = 24


def fit_spread(run: Run) -> Spec:
    """A panel for each target: a histogram of the verified fits or, with none, the compromises."""
    grid = Grid(len(run.outputs), min(len(run.outputs), 3), row_pixels=240)
    for output in run.outputs:
        limits, column = run.verification.limits[output.key], f"simulated_{output.key}"
        x_axis = axis_title(f"Simulated ({output.unit})") | {"nticks": 6}
        title = f"<b>{plain(output.label)}</b>, target {output.target:g}{output.unit}"
        if len(run.fits):
            margin = 0.12 * (limits.high - limits.low)
            x_axis["range"] = [limits.low - margin, limits.high + margin]
            grid.panel(title, x_axis, axis_title("Share of fits (%)") | {"rangemode": "tozero"})
            grid.add(
                histogram("fits", run.fits[column], np.linspace(limits.low, limits.high, _BINS + 1))
            )
        else:
            values = run.compromises[column]
            y_axis = {"type": "category", "autorange": "reversed"}
            grid.panel(title, x_axis, y_axis)
            grid.add(
                {
                    "type": "scatter",
                    "mode": "markers",
                    "name": "Compromises",
                    "x": values.to_numpy(),
                    "y": [f"Set {id}" for id in values.index],
                    "marker": {"color": INK, "size": 8},
                    "customdata": relative_misses(values.to_numpy(), np.array(output.target)),
                    "hovertemplate": "%{y}: %{x:.4g} (%{customdata:+.1%})<extra></extra>",
                }
            )
        grid.add(legend_entry("Target", line=TARGET_LINE))
        grid.add(legend_entry("Limits", line=LIMIT_LINE))
        grid.line_at("x", output.target, TARGET_LINE)
        for limit in (limits.low, limits.high):
            grid.line_at("x", limit, LIMIT_LINE)
    return grid.figure(left_margin=68)
