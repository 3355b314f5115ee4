"""The Pareto front, in three dimensions and in projection (Figure 5 of Sai et al., 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from crcdash.analysis.fronts import evenly_thinned, frontier
from crcdash.arrays import Floats
from crcdash.figures.grid import Grid
from crcdash.figures.style import (
    GROUP_COLOURS,
    INK,
    Spec,
    axis_title,
    figure,
    log_ticks,
    plain,
    tint,
)
from crcdash.runs.progress import Preview
from crcdash.runs.run import VALUES, Output, Run, Values
from crcdash.study.criteria import CRITERION_LABELS, Criterion, misfit

MOST_DRAWN = 2_000
# A log axis has no place for a perfect fit.
_SMALLEST_OBJECTIVE = 1e-16
_NAMES = {"predicted": "Predicted by the surrogates", "simulated": "Simulated"}


def kinds_of(choice: str) -> tuple[Values, ...]:
    """The values that "predicted", "simulated" or "both" stands for."""
    return tuple(kind for kind in VALUES if choice in (kind, "both"))


def objective_unit(criterion: Criterion, output: Output) -> str:
    if criterion == "sse":
        return f"squared error ({output.unit}²)"
    return f"deviance ({output.unit})"


def _objectives(criterion: Criterion, values: Floats, outputs: Sequence[Output]) -> Floats:
    targets = np.array([output.target for output in outputs])
    return np.maximum(misfit(criterion, values, targets), _SMALLEST_OBJECTIVE)


def _scale(objectives: Floats, log: bool) -> Spec:
    finite = objectives[np.isfinite(objectives)]
    return log_ticks(finite.min(), finite.max()) if log and len(finite) else {}


def _points(objectives: Floats) -> Spec:
    """A 3-D trace of the first three objectives or, with fewer, a flat one."""
    if objectives.shape[1] >= 3:
        return {"type": "scatter3d", "mode": "markers"} | dict(
            zip("xyz", objectives.T, strict=False)
        )
    return {"type": "scatter", "mode": "markers", "x": objectives[:, 0], "y": objectives[:, -1]}


def _space(titles: Sequence[str], objectives: Floats, log: bool, revision: str) -> Spec:
    axes = [
        {"title": {"text": t}} | _scale(objectives[:, i], log) for i, t in enumerate(titles[:3])
    ]
    # The revision keeps the user's camera when the points change.
    shared = {"uirevision": revision, "showlegend": True}
    if len(axes) < 3:
        return shared | {"xaxis": axes[0], "yaxis": axes[-1], "margin": {"t": 40, "r": 16}}
    camera = {"eye": {"x": 1.45, "y": -1.45, "z": 0.75}, "center": {"x": 0, "y": 0, "z": -0.17}}
    scene = dict(zip(("xaxis", "yaxis", "zaxis"), axes, strict=True))
    return shared | {
        "scene": scene | {"aspectmode": "cube", "camera": camera},
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0, "autoexpand": False},
    }


def preview_figure(preview: Preview, outputs: Sequence[Output]) -> Spec:
    """The fronts of a search that is under way. Nothing in them has been simulated.

    Squared error puts the fronts of both criteria on one scale.
    """
    fronts = {name: _objectives("sse", np.array(rows), outputs) for name, rows in preview.items()}
    traces = [
        _points(objectives)
        | {
            "name": f"{CRITERION_LABELS[name]} front, predicted",
            "marker": _marker(name, "predicted", 3.5) | {"color": GROUP_COLOURS[name]},
            "hoverinfo": "skip",
        }
        for name, objectives in sorted(fronts.items(), reverse=True)
    ]
    titles = [f"{plain(o.label)}<br>{objective_unit('sse', o)}" for o in outputs]
    return figure(traces, _space(titles, np.vstack(list(fronts.values())), True, "preview"))


def _marker(criterion: str, kind: Values, size: float) -> Spec:
    colour = GROUP_COLOURS[criterion]
    if kind == "predicted":
        return {"symbol": "diamond-open", "size": size, "color": tint(colour, 0.55)}
    return {"symbol": "circle", "size": size, "color": colour}


@dataclass(frozen=True)
class FrontView:
    """One criterion's front, placed by its predicted values, its simulated values or both.

    The first item of each point's `customdata` is its id.
    """

    run: Run
    criterion: Criterion
    kinds: tuple[Values, ...] = VALUES
    log: bool = True
    selected: int | None = None

    @cached_property
    def front(self) -> pd.DataFrame:
        return self.run.fronts[self.criterion]

    @cached_property
    def drawn(self) -> pd.DataFrame:
        return evenly_thinned(self.front, MOST_DRAWN)

    def objectives(self, sets: pd.DataFrame, kind: Values) -> Floats:
        return _objectives(self.criterion, self.run.values(sets, kind), self.run.outputs)

    def in_space(self) -> Spec:
        size = 4 if len(self.drawn) < 600 else 2.5
        traces = [
            _points(self.objectives(self.drawn, kind)) | self._look(kind, size)
            for kind in self.kinds
        ]
        chosen = _points(self._selected_objectives()) | self._selected_look(7)
        titles = [
            f"{plain(o.label)}<br>{objective_unit(self.criterion, o)}" for o in self.run.outputs
        ]
        return figure([*traces, chosen], _space(titles, self._extent, self.log, self.run.id))

    def projections(self) -> Spec:
        outputs = self.run.outputs[:3]
        pairs = list(combinations(range(len(outputs)), 2)) or [(0, 0)]
        grid = Grid(len(pairs), len(pairs), row_pixels=340)
        chosen = self._selected_objectives()
        for across, up in pairs:
            axes = (
                axis_title(
                    f"{plain(outputs[i].label)}, {objective_unit(self.criterion, outputs[i])}"
                )
                | _scale(self._extent[:, i], self.log)
                for i in (across, up)
            )
            grid.panel("", *axes)
            for kind in self.kinds:
                points = self.objectives(self.drawn, kind)[:, [across, up]]
                grid.add(_points(points) | self._look(kind, 5))
            for kind in self.kinds:
                grid.add(self._frontier(kind, [across, up]))
            grid.add(_points(chosen[:, [across, up]]) | self._selected_look(11))
        return grid.figure()

    @cached_property
    def _extent(self) -> Floats:
        return np.vstack([self.objectives(self.front, kind) for kind in self.kinds])

    def _frontier(self, kind: Values, columns: list[int]) -> Spec:
        points = self.objectives(self.front, kind)[:, columns]
        dash = "dot" if kind == "predicted" else "solid"
        return _points(evenly_thinned(points[frontier(*points.T)], MOST_DRAWN)) | {
            "name": f"Frontier, {kind}",
            "mode": "lines",
            "line": {"color": INK, "width": 1.5, "shape": "hv", "dash": dash},
            "hoverinfo": "skip",
        }

    def _look(self, kind: Values, size: float) -> Spec:
        outputs = self.run.outputs[:3]
        values = [self.run.values(self.drawn, each)[:, :3] for each in VALUES]
        lines = [
            f"{plain(o.label)}: predicted %{{customdata[{2 + i}]:.4~g}}{o.unit}, "
            f"simulated <b>%{{customdata[{2 + len(outputs) + i}]:.4~g}}{o.unit}</b>, "
            f"target {o.target:g}{o.unit}"
            for i, o in enumerate(outputs)
        ]
        heading = "<b>Set %{customdata[0]}</b>, replication %{customdata[1]}"
        table = np.column_stack([self.drawn.index, self.drawn["replication"], *values])
        return {
            "name": _NAMES[kind],
            "marker": _marker(self.criterion, kind, size),
            "customdata": table.round(6),
            "hovertemplate": "<br>".join([heading, *lines]) + "<extra></extra>",
        }

    def _selected_objectives(self) -> Floats:
        chosen = self.front[self.front.index == self.selected]
        return np.vstack([self.objectives(chosen, kind) for kind in self.kinds])

    def _selected_look(self, size: float) -> Spec:
        symbols = [_marker(self.criterion, kind, size)["symbol"] for kind in self.kinds]
        return {
            "name": "Selected set",
            "mode": "markers+lines",
            "marker": {"symbol": symbols, "size": size, "color": INK},
            "line": {"color": INK, "width": 1},
            "hoverinfo": "skip",
        }
