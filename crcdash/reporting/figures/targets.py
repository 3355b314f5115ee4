"""Many targets in one figure: a row each, on the scale of its own limits."""

from collections.abc import Sequence

import numpy as np

from crcdash.arrays import Floats
from crcdash.calibration.run import Run, Values
from crcdash.reporting.figures.groups import Group
from crcdash.reporting.figures.style import (
    LIMIT_LINE,
    TARGET_LINE,
    Spec,
    axis_title,
    figure,
    plain,
    scatter,
)

_ROW_PIXELS = 24
_FARTHEST = 6  # half-widths of the limits; a judgement, so that an outlier squashes no row


def against_limits(run: Run, groups: Sequence[Group], kind: Values = "simulated") -> Spec:
    """The median of each group, with a bar for the middle 95% of its sets."""
    limits = [run.verification.limits[output.key] for output in run.outputs]
    low, high = np.array([(each.low, each.high) for each in limits]).T
    rows, traces = np.arange(len(run.outputs)), []

    def placed(values: Floats) -> Floats:
        return np.clip(2 * (values - low) / (high - low) - 1, -_FARTHEST, _FARTHEST).round(3)

    for number, group in enumerate(groups):
        values = group.sets[run.columns(kind)].quantile([0.025, 0.5, 0.975]).to_numpy()
        least, middle, most = placed(values)
        heights = rows + 0.5 * (number - (len(groups) - 1) / 2) / len(groups)
        bars = {"array": most - middle, "arrayminus": middle - least, "width": 0}
        symbol = "circle" if kind == "simulated" else "diamond-open"
        look = {
            "error_x": bars | {"color": group.colour},
            "marker": {"color": group.colour, "size": 7, "symbol": symbol},
            "customdata": np.column_stack([*values, run.targets]),
            "hovertemplate": f"{kind.capitalize()} %{{customdata[1]:.4~g}} (%{{customdata[0]:.4~g}}"
            " to %{customdata[2]:.4~g}), target %{customdata[3]:.4~g}<extra></extra>",
        }
        traces.append(scatter("markers", middle, heights, name=f"{group.label}, {kind}") | look)
    marks = {"symbol": "line-ns", "size": 13, "line": TARGET_LINE}
    targets = placed(run.targets)
    traces.append(scatter("markers", targets, rows, name="Target", marker=marks, hoverinfo="skip"))
    labels = [
        plain(o.label[:44]) + ("" if o.group else " <i>(validation)</i>") for o in run.outputs
    ]
    title = (
        "Distance from the middle of the limits, which are at −1 and 1 (drawn to at most "
        f"{_FARTHEST})"
    )
    ticks = {"tickvals": rows, "ticktext": labels, "ticklabelstandoff": 6}
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": LIMIT_LINE}
    layout = {
        "xaxis": axis_title(title),
        "yaxis": ticks | {"range": [len(rows) - 0.5, -0.5], "automargin": True},
        "shapes": [upright | {"x0": x, "x1": x} for x in (-1, 1)],
        "showlegend": True,
        "height": _ROW_PIXELS * len(rows) + 90,
        "margin": {"t": 34, "b": 48, "r": 16},
    }
    return figure(traces, layout)
