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
        x, y, z = objectives.T[:3]
        return {"type": "scatter3d", "mode": "markers", "x": x, "y": y, "z": z}
    across = objectives[:, 0] if objectives.shape[1] == 2 else np.arange(1, len(objectives) + 1)
    return {"type": "scatter", "mode": "markers", "x": across, "y": objectives[:, -1]}


def marker(colour: str, kind: Values, size: float) -> Spec:
    if kind == "predicted":
        return {"symbol": "diamond-open", "size": size, "color": tint(colour)}
    return {"symbol": "circle", "size": size, "color": colour}


def space_figure(traces: Sequence[Spec], axes: Sequence[Spec]) -> Spec:
    if len(axes) < 3:
        across = axes[0] if len(axes) == 2 else axis_title("Replication") | {"dtick": 1}
        flat = {"xaxis": across, "yaxis": axes[-1], "margin": {"t": 40, "r": 16}}
        return figure(traces, flat | {"showlegend": True})
    camera = {"eye": {"x": 1.85, "y": 0.95, "z": 0.75}, "center": {"x": 0, "y": 0, "z": -0.14}}
    # A title has no standoff in 3-D.
    plain_axes = [axis | {"title": {"text": axis["title"]["text"]}} for axis in axes]
    scene: Spec = dict(zip(("xaxis", "yaxis", "zaxis"), plain_axes, strict=True))
    # The revision keeps the user's camera when the points change.
    scene |= {"aspectmode": "cube", "camera": camera, "uirevision": "kept"}
    margin = {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False}
    return figure(traces, {"showlegend": True, "scene": scene, "margin": margin})


def preview_figure(preview: Preview, objectives: Objectives) -> Spec:
    """The fronts of a search that is under way. Nothing in them has been simulated."""
    traces, fronts = [], []
    for name in sorted(preview, reverse=True):
        fronts.append(objectives.plottable_misfits("sse", np.array(preview[name])))
        dot = marker(GROUP_COLOURS[name], "predicted", 3.5)
        look = {"name": f"{GROUP_LABELS[name]}, predicted", "marker": dot, "hoverinfo": "skip"}
        traces.append(points(fronts[-1]) | look)
    axes = objective_axes("sse", objectives.groups, np.vstack(fronts), True, "<br>")
    return space_figure(traces, axes)
