"""Histograms of the parameters (Figure 4 of Sai et al., 2019)."""

from collections.abc import Sequence

import numpy as np

from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.groups import Group
from crcdash.reporting.figures.style import (
    DEFAULT_LINE,
    LIMIT_LINE,
    Spec,
    axis_title,
    plain,
    scatter,
    translucent,
    with_unit,
)
from crcdash.study.parameters import Box, Parameter

_BINS = 20
_COLUMNS = 4


def parameter_histograms(
    parameters: Sequence[Parameter], bounds: Box, groups: Sequence[Group]
) -> Spec:
    """A panel for each parameter, with a histogram for each group of sets."""
    shown = [
        (parameter, low, high)
        for parameter, low, high in zip(parameters, bounds.low, bounds.high, strict=True)
        if parameter.has_default or low < high
    ]
    columns = min(max(len(shown), 2), _COLUMNS)
    grid = Grid(len(shown), columns, row_pixels=190 if len(shown) > columns else 260, gap=0.055)
    for index, (parameter, low, high) in enumerate(shown):
        y_axis = {"rangemode": "tozero", "nticks": 4, "showticklabels": bool(low < high)}
        y_title = axis_title("Share of sets (%)" if index % columns == 0 else "")
        title = f"<b>{plain(parameter.symbol)}</b> {plain(parameter.label)}"
        grid.panel(title, parameter_axis(parameter, low, high), y_axis | y_title)
        if low < high:
            edges = parameter.edges(low, high, _BINS)
            for group in groups:
                grid.add(histogram(group, parameter.name, edges))
        else:
            grid.note(f"Fixed at {low:g}")
        if parameter.has_default:
            grid.add_key("Default", DEFAULT_LINE)
            grid.line_at("x", parameter.default, DEFAULT_LINE)
        grid.add_key("Bounds", LIMIT_LINE)
        for bound in {low, high}:
            grid.line_at("x", bound, LIMIT_LINE)
    return grid.figure(left_margin=52)


def parameter_axis(parameter: Parameter, low: float, high: float) -> Spec:
    least, most = min(low, parameter.default_bounds[0]), max(high, parameter.default_bounds[1])
    ticks = [least, parameter.default, most]
    ends = np.log10([least, most]) if parameter.log else np.array([least, most])
    margin = 0.05 * np.ptp(ends)
    unit = parameter.unit or ("no unit" if parameter.has_default else "")
    return axis_title(with_unit(parameter.name, unit)) | {
        "type": "log" if parameter.log else "linear",
        "range": [ends[0] - margin, ends[1] + margin],
        "tickvals": ticks,
        "ticktext": [f"{tick:.3g}" for tick in ticks],
        "showgrid": False,
    }


def histogram(group: Group, column: str, edges: np.ndarray) -> Spec:
    """A filled outline rather than bars, which cannot have equal widths on a log axis."""
    values = group.sets[column].dropna()
    shares = 100 * np.histogram(values, edges)[0] / max(len(values), 1)
    x, y = edges.repeat(2), np.pad(shares.repeat(2), 1)
    hover = f"{group.label}: %{{y:.1f}}% of sets near %{{x:.3g}}<extra></extra>"
    line = {"color": group.colour, "width": 1.5}
    fill = {"fill": "tozeroy", "fillcolor": translucent(group.colour, 0.28)}
    return scatter("lines", x, y, name=group.label, line=line, hovertemplate=hover) | fill
