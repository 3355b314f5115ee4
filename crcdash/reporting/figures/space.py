"""Objective space: its axes, and points in it. With fewer than three objectives it is flat."""

from collections.abc import Sequence

import numpy as np

from crcdash.arrays import Floats
from crcdash.calibration.run import Values
from crcdash.compute.progress import Preview
from crcdash.reporting.figures.style import (
    GROUP_COLOURS,
    GROUP_LABELS,
    Spec,
    axis_title,
    figure,
    log_ticks,
    plain,
    tint,
    with_unit,
)
from crcdash.study.criteria import MISFIT_NAMES, Criterion
from crcdash.study.objectives import Objective, Objectives


def objective_title(measure: Criterion, objective: Objective, joint: str = ", ") -> str:
    units = {"sse": objective.unit and f"{objective.unit}²", "poisson": objective.unit}
    name = MISFIT_NAMES[measure].removeprefix("Poisson ")
    return f"{plain(objective.label[:40])}{joint}{with_unit(name, units.get(measure, ''))}"


def objective_axes(
    measure: Criterion, objectives: Sequence[Objective], extent: Floats, log: bool, joint: str
) -> list[Spec]:
    return [
        axis_title(objective_title(measure, objective, joint)) | scale(column, log)
        for objective, column in zip(objectives[:3], extent.T, strict=False)
    ]


def scale(objectives: Floats, log: bool) -> Spec:
    finite = objectives[np.isfinite(objectives)]
    return log_ticks(finite.min(), finite.max()) if log and len(finite) else {}


def points(objectives: Floats) -> Spec:
    """A 3-D trace of the first three objectives or, with fewer, a flat one."""
    if objectives.shape[1] >= 3:
        return {"type": "scatter3d", "mode": "markers"} | dict(
            zip("xyz", objectives.T, strict=False)
        )
    across = objectives[:, 0] if objectives.shape[1] == 2 else np.arange(1, len(objectives) + 1)
    return {"type": "scatter", "mode": "markers", "x": across, "y": objectives[:, -1]}


def marker(colour: str, kind: Values, size: float) -> Spec:
    if kind == "predicted":
        return {"symbol": "diamond-open", "size": size, "color": tint(colour)}
    return {"symbol": "circle", "size": size, "color": colour}


def space_figure(traces: Sequence[Spec], axes: Sequence[Spec]) -> Spec:
    layout: Spec = {"showlegend": True}
    if len(axes) < 3:
        across = axes[0] if len(axes) == 2 else axis_title("Replication") | {"dtick": 1}
        return figure(
            traces, layout | {"xaxis": across, "yaxis": axes[-1], "margin": {"t": 40, "r": 16}}
        )
    camera = {"eye": {"x": 1.85, "y": 0.95, "z": 0.75}, "center": {"x": 0, "y": 0, "z": -0.14}}
    plain_axes = [
        axis | {"title": {"text": axis["title"]["text"]}} for axis in axes
    ]  # no standoff in 3-D
    scene = dict(zip(("xaxis", "yaxis", "zaxis"), plain_axes, strict=True))
    # The revision keeps the user's camera when the points change.
    layout["scene"] = scene | {"aspectmode": "cube", "camera": camera, "uirevision": "kept"}
    return figure(
        traces, layout | {"margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False}}
    )


def preview_figure(preview: Preview, objectives: Objectives) -> Spec:
    """The fronts of a search that is under way. Nothing in them has been simulated."""
    fronts = {
        name: objectives.plottable_misfits("sse", np.array(rows)) for name, rows in preview.items()
    }
    traces = [
        points(objectives)
        | {
            "name": f"{GROUP_LABELS[name]}, predicted",
            "marker": marker(GROUP_COLOURS[name], "predicted", 3.5),
            "hoverinfo": "skip",
        }
        for name, objectives in sorted(fronts.items(), reverse=True)
    ]
    return space_figure(
        traces,
        objective_axes("sse", objectives.groups, np.vstack(list(fronts.values())), True, "<br>"),
    )
