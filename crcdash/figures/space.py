"""Objective space: its axes, and points in it. With fewer than three targets it is flat."""

from collections.abc import Sequence

import numpy as np

from crcdash.arrays import Floats
from crcdash.figures.style import GROUP_COLOURS, GROUP_LABELS, Spec, figure, log_ticks, plain, tint
from crcdash.runs.progress import Preview
from crcdash.runs.run import Output, Values, objectives_of
from crcdash.study.criteria import Criterion


def objective_title(measure: Criterion, output: Output, joint: str = ", ") -> str:
    unit = f"squared error ({output.unit}²)" if measure == "sse" else f"deviance ({output.unit})"
    return f"{plain(output.label)}{joint}{plain(unit)}"


def scale(objectives: Floats, log: bool) -> Spec:
    finite = objectives[np.isfinite(objectives)]
    return log_ticks(finite.min(), finite.max()) if log and len(finite) else {}


def points(objectives: Floats) -> Spec:
    """A 3-D trace of the first three objectives or, with fewer, a flat one."""
    if objectives.shape[1] >= 3:
        return {"type": "scatter3d", "mode": "markers"} | dict(
            zip("xyz", objectives.T, strict=False)
        )
    return {"type": "scatter", "mode": "markers", "x": objectives[:, 0], "y": objectives[:, -1]}


def marker(colour: str, kind: Values, size: float) -> Spec:
    if kind == "predicted":
        return {"symbol": "diamond-open", "size": size, "color": tint(colour)}
    return {"symbol": "circle", "size": size, "color": colour}


def space_figure(
    traces: Sequence[Spec], measure: Criterion, outputs: Sequence[Output], extent: Floats, log: bool
) -> Spec:
    axes = [
        {"title": {"text": objective_title(measure, output, "<br>")}} | scale(extent[:, i], log)
        for i, output in enumerate(outputs[:3])
    ]
    layout: Spec = {"showlegend": True}
    if len(axes) < 3:
        return figure(
            traces, layout | {"xaxis": axes[0], "yaxis": axes[-1], "margin": {"t": 40, "r": 16}}
        )
    camera = {"eye": {"x": 1.85, "y": 0.95, "z": 0.75}, "center": {"x": 0, "y": 0, "z": -0.14}}
    scene = dict(zip(("xaxis", "yaxis", "zaxis"), axes, strict=True))
    # The revision keeps the user's camera when the points change.
    layout["scene"] = scene | {"aspectmode": "cube", "camera": camera, "uirevision": "kept"}
    return figure(
        traces, layout | {"margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False}}
    )


def preview_figure(preview: Preview, outputs: Sequence[Output]) -> Spec:
    """The fronts of a search that is under way. Nothing in them has been simulated."""
    fronts = {name: objectives_of("sse", np.array(rows), outputs) for name, rows in preview.items()}
    traces = [
        points(objectives)
        | {
            "name": f"{GROUP_LABELS[name]}, predicted",
            "marker": marker(GROUP_COLOURS[name], "predicted", 3.5),
            "hoverinfo": "skip",
        }
        for name, objectives in sorted(fronts.items(), reverse=True)
    ]
    return space_figure(traces, "sse", outputs, np.vstack(list(fronts.values())), log=True)
