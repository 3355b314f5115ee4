"""Drawing the figures that a model describes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crcdash.analysis.bands import band_of
from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Floats
from crcdash.models.protocol import model_of
from crcdash.models.views import Axis, Figure
from crcdash.reporting.figures.bands import add_band, add_key_to_bands, curve
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.groups import Group
from crcdash.reporting.figures.style import DEFAULT_LINE, TARGET_LINE, Spec, axis_title
from crcdash.study.study import Study


def thinning_of(figure: Figure, groups: Sequence[Group]) -> str:
    """What to add to a sentence that says which sets are shown."""
    each = (figure.max_sets or 0) // max(len(groups), 1)
    is_thinned = each and any(len(group.sets) > each for group in groups)
    return f", thinned to {each} of each colour" if is_thinned else ""


def model_figure(figure: Figure, study: Study, groups: Sequence[Group]) -> Spec:
    if figure.max_sets:
        each = figure.max_sets // max(len(groups), 1)
        groups = [replace(group, sets=evenly_thinned(group.sets, each)) for group in groups]
    evaluated = [figure.evaluate(group.sets, study) for group in groups]
    defaults = {p.name: [p.default] for p in model_of(study).parameters}
    default, panels = figure.evaluate(pd.DataFrame(defaults), study), figure.panels(study)
    grid = Grid(len(panels), min(len(panels), 3), row_pixels=260)
    for panel in panels:
        title = ", ".join(filter(None, [f"<b>{panel.title}</b>", panel.subtitle]))
        values = zip(groups, map(panel.values, evaluated), strict=True)
        if panel.x is None:
            across = {"type": "category", "range": [-0.7, len(groups) - 0.3]}
            grid.panel(title, across, axis_spec(panel.y_axis) | {"rangemode": "tozero"})
            for group, numbers in values:
                grid.add(_box(group, numbers))
            grid.line_at("y", float(panel.values(default)[0]), DEFAULT_LINE)
        else:
            grid.panel(title, axis_spec(panel.x_axis), axis_spec(panel.y_axis))
            for group, curves in values:
                add_band(grid, group, panel.x, curves)
            grid.add(curve("Default", panel.x, panel.values(default)[0], DEFAULT_LINE))
            add_key_to_bands(grid)
            add_targets(grid, panel.targets)
    return grid.figure(left_margin=68)


def add_targets(grid: Grid, bars: Sequence[tuple[float, float, float]]) -> None:
    for first, last, value in bars:
        bar = curve("Target", np.array([first, last]), np.array([value, value]), TARGET_LINE)
        grid.add(bar | {"hovertemplate": "Target: %{y:.4g}<extra></extra>"})


def axis_spec(axis: Axis) -> Spec:
    spec = axis_title(axis.title) | {"exponentformat": "none"}
    if axis.ticks:
        spec |= {"tickvals": list(axis.ticks), "ticktext": list(axis.ticks.values())}
    return spec | {"type": "log", "dtick": 1} if axis.log else spec


def _box(group: Group, values: Floats) -> Spec:
    band = band_of(values[:, None])
    return {
        "type": "box",
        "x": [group.label],
        "lowerfence": band.low_95,
        "q1": band.low_50,
        "median": band.median,
        "q3": band.high_50,
        "upperfence": band.high_95,
        "line": {"color": group.colour},
        "width": 0.4,
        "yhoverformat": ".3g",
        "hoverinfo": "y",
    }
