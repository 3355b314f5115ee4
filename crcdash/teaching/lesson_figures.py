"""The lesson's figures."""

from collections.abc import Sequence

import numpy as np

from crcdash.analysis.errors import relative_errors
from crcdash.analysis.fronts import frontier
from crcdash.arrays import Floats
from crcdash.models.colorectal import factors
from crcdash.models.colorectal.targets import OUTPUTS
from crcdash.reporting.figures.bands import curve, shade
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.style import (
    BACKDROP,
    DEFAULT_LINE,
    GROUP_COLOURS,
    INK,
    TARGET_LINE,
    YOURS,
    Spec,
    axis_title,
    scatter,
    translucent,
)
from crcdash.teaching import lesson
from crcdash.teaching.playground import TARGETS
from crcdash.teaching.playground_figures import AGE_AXIS

PIXELS = 390
_NO_HOVER = {"hovertemplate": None, "hoverinfo": "skip"}


def _dots(name: str, points: Floats, colour: str, size: int = 9, symbol: str = "circle") -> Spec:
    marker = {"color": colour, "size": size, "symbol": symbol}
    return scatter("markers", *points.T, name=name, marker=marker, hoverinfo="none")


def designs(random: Floats, latin: Floats) -> Spec:
    grid, count = Grid(2, 2, PIXELS), len(latin)
    axis = {"range": [0, 1], "dtick": 1 / count, "showticklabels": False}
    x_axis, y_axis = axis_title("One parameter") | axis, axis_title("Another parameter") | axis
    for title, design in (("Independent random points", random), ("Latin hypercube", latin)):
        grid.panel(f"<b>{title}</b>", x_axis, y_axis)
        across, up = (empty / count for empty in lesson.empty_slices(design))
        strips = [(x, 0, x + 1 / count, 1) for x in across] + [(0, y, 1, y + 1 / count) for y in up]
        for x0, y0, x1, y1 in strips:
            corners = [x0, x1, x1, x0], [y0, y0, y1, y1]
            grid.add(shade(*corners, BACKDROP, 0.25, name="A slice that was never tried"))
        grid.add(_dots("Simulated sets", design, YOURS))
    return grid.figure(left_margin=36)


def learning(learnt: lesson.Slice, observed: Sequence[int]) -> Spec:
    """Figure 2 of Sai et al. (2019). A click anywhere gives a position as its `customdata`."""
    grid, x = Grid(1, 1, PIXELS), learnt.parameter
    x_axis = axis_title(f"{lesson.SLICED.symbol} {lesson.SLICED.label}") | {"type": "log"}
    y_axis = axis_title("Advanced adenoma (%)") | {"range": [0, 1.5 * learnt.truth.max()]}
    grid.panel("", x_axis, y_axis)
    band = np.append(x, x[::-1]), np.append(learnt.low, learnt.high[::-1])
    grid.add(shade(*band, YOURS, 0.25, name="95% band"))
    grid.add(curve("The simulator", x, learnt.truth, DEFAULT_LINE) | _NO_HOVER)
    positions = {"customdata": np.arange(len(x))[:, None]}
    grid.add(curve("Prediction", x, learnt.mean, {"color": YOURS, "width": 2.5}) | positions)
    seen = np.column_stack([x, learnt.truth])[list(observed)]
    grid.add(_dots("Observations", seen, INK, 11) | {"hoverinfo": "skip"})
    return grid.figure(hovermode="x", hoverdistance=-1, dragmode=False)


def _trade_off() -> Grid:
    first_and_last = np.vstack([lesson.misses_at(0), lesson.misses_at(lesson.GENERATIONS)])
    grid, top = Grid(1, 1, PIXELS), 1.08 * first_and_last.max(axis=0)
    axes = (
        axis_title(f"Miss on {output.label.lower()} (percentage points)")
        | {"range": [-0.02 * end, end]}
        for output, end in zip(lesson.CONFLICT.outputs, top, strict=False)
    )
    grid.panel("", *axes)
    return grid


def _front_line(misses: Floats) -> Spec:
    line = {"color": INK, "width": 1.5, "shape": "hv"}
    x, y = misses[frontier(*misses.T)].T
    return curve("Pareto front", x, y, line) | _NO_HOVER


def dominance(misses: Floats, chosen: int) -> Spec:
    """A click on a point gives its row as its `customdata`."""
    grid, (x, y) = _trade_off(), misses[chosen]
    better, worse = lesson.dominance(misses, chosen)
    grid.add(shade([0, x, x, 0], [0, 0, y, y], YOURS, 0.25, name="Where a set would beat it"))
    grid.add(_front_line(misses))
    for name, rows, colour, symbol in (
        ("Better on both", better, YOURS, "circle"),
        ("Worse on both", worse, BACKDROP, "circle"),
        ("A trade-off", ~better & ~worse, INK, "circle-open"),
    ):
        ids = {"customdata": np.flatnonzero(rows)[:, None]}
        grid.add(_dots(name, misses[rows], colour, 9, symbol) | ids)
    grid.add(_dots("Your set", misses[[chosen]], INK, 17, "star") | {"hoverinfo": "skip"})
    return grid.figure(dragmode=False)


def population(generation: int) -> Spec:
    grid, misses = _trade_off(), lesson.misses_at(generation)
    grid.add(_dots("Generation 0", lesson.misses_at(0), BACKDROP, 7))
    grid.add(_front_line(misses))
    grid.add(_dots("This generation", misses, YOURS))
    return grid.figure()


def check(name: str, stage: lesson.Stage) -> Spec:
    """How far the sets are from each target, beside how different their onset curves are."""
    grid, colour = Grid(2, 2, PIXELS), GROUP_COLOURS["fits"] if name == "corrected" else YOURS
    x_axis = {"tickvals": [0, 1, 2], "ticktext": list(OUTPUTS.values()), "range": [-0.5, 2.5]}
    simulated = lesson.checked_fits()["simulated"].outputs
    widest = 110 * np.abs(relative_errors(simulated, TARGETS)).max()
    kind = "Predicted" if name == "predicted" else "Simulated"
    y_axis = axis_title(f"{kind} miss (%)") | {"range": [-widest, widest]}
    grid.panel("<b>Do they fit?</b>", x_axis, y_axis)
    across = np.arange(3) + np.linspace(-0.25, 0.25, len(stage.sets))[:, None]
    misses = 100 * relative_errors(stage.outputs, TARGETS)
    symbol = "diamond-open" if name == "predicted" else "circle"
    points = np.column_stack([across.ravel(), misses.ravel()])
    grid.add(_dots(f"{name.capitalize()} sets", points, colour, 7, symbol))
    grid.add_key("Target", TARGET_LINE)
    grid.line_at("y", 0, TARGET_LINE | {"width": 1})
    grid.panel("<b>Do they agree?</b>", AGE_AXIS, axis_title("New adenomas per quarter"))
    ages = np.linspace(0, 90, 31)
    for onset in factors.onset(stage.sets, ages):
        grid.add(curve("", ages, onset, {"color": translucent(colour, 0.55), "width": 1.3}))
    return grid.figure()
