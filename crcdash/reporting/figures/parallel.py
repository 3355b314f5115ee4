"""Parallel coordinates of the free parameters and the simulated objectives.

These are plain lines: Plotly's own trace for this has no log axes, and is slow to redraw.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from crcdash.analysis.fronts import evenly_thinned
from crcdash.arrays import Floats
from crcdash.calibration.run import objective_column
from crcdash.reporting.figures.groups import groups_of
from crcdash.reporting.figures.style import INK, MUTED, Spec, figure, plain, scatter, translucent
from crcdash.reporting.selected import Selected
from crcdash.study.criteria import Criterion

MAX_DRAWN = 150
"""Of each group. A judgement: more lines hide one another."""
_MAX_OBJECTIVES = 5  # a judgement: more would crowd out the parameters' axes


@dataclass(frozen=True)
class Axis:
    """Its heights run from 0 to 1."""

    column: str
    label: str
    low: float
    high: float
    log: bool = True

    def height(self, values: ArrayLike) -> Floats:
        if not self.log:
            return (np.asarray(values) - self.low) / (self.high - self.low)
        return np.log(np.maximum(values, 1e-300) / self.low) / np.log(self.high / self.low)

    def value(self, height: float) -> float:
        if not self.log:
            return self.low + height * (self.high - self.low)
        return self.low * (self.high / self.low) ** height


def parallel_axes(selected: Selected, measure: Criterion) -> list[Axis]:
    """From left to right, at 0, 1, 2 and so on."""
    run = selected.run
    axes = [Axis(p.name, p.symbol, *run.ends(p), p.log) for p in run.free_parameters]
    for objective in run.objectives[:_MAX_OBJECTIVES]:
        values = selected.whole[objective_column(measure, "simulated", objective)]
        if values.count():
            label = objective.label if "," in objective.label else objective.label.split()[0]
            axes.append(Axis(values.name, label, values.min() / 1.1, values.max() * 1.1))
    return axes


def parallel_coordinates(selected: Selected, measure: Criterion) -> Spec:
    axes = parallel_axes(selected, measure)
    places, traces = np.arange(len(axes)), []
    for group in groups_of(selected):
        sets = evenly_thinned(group.sets, MAX_DRAWN)
        heights = [axis.height(sets[axis.column].to_numpy()) for axis in axes]
        # A gap after each set lets one trace hold them all.
        x = np.tile(np.append(places, np.nan), len(sets))
        y = np.column_stack([*heights, np.full(len(sets), np.nan)]).ravel().round(3)
        look = {"color": translucent(group.colour, 0.4), "width": 1}
        traces.append(scatter("lines", x, y, name=group.label, line=look, hoverinfo="skip"))
    ends: Spec = {
        "type": "scatter",
        "mode": "markers+text",
        "x": places.repeat(2),
        "y": [0, 1] * len(axes),
        "text": [f"{end:.2g}" for axis in axes for end in (axis.low, axis.high)],
        "textposition": ["bottom center", "top center"] * len(axes),
        "textfont": {"size": 10, "color": MUTED},
        "marker": {"size": 3, "color": MUTED},
        "hoverinfo": "none",
        "showlegend": False,
    }
    ranges = [
        {"type": "rect", "x0": place - 0.12, "x1": place + 0.12, "line": {"color": INK, "width": 2}}
        | dict(zip(("y0", "y1"), np.clip(axis.height([r.low, r.high]), 0, 1), strict=True))
        for place, axis in enumerate(axes)
        for r in selected.selection.ranges
        if r.column == axis.column
    ]
    line = {"color": MUTED, "width": 1}
    rules = [
        {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "line": line} for x in range(len(axes))
    ]
    labels = [plain(axis.label) for axis in axes]
    is_roomy = sum(map(len, labels)) < 100
    ticks = {"tickvals": places, "ticktext": labels, "tickangle": 0 if is_roomy else -35}
    bare = {"automargin": True, "showgrid": False, "showline": False}
    layout = {
        "xaxis": ticks | bare | {"range": [-0.5, len(axes) - 0.4]},
        "yaxis": {"visible": False, "range": [-0.1, 1.1]},
        "shapes": [*rules, *ranges],
        "showlegend": True,
        "dragmode": "select",
        "selectdirection": "d",
        "height": 290 if is_roomy else 370,
        "margin": {"l": 0, "r": 0, "t": 34, "b": 26},
    }
    return figure([*traces, ends], layout)
