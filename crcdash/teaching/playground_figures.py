"""Figures of one parameter set."""

import numpy as np

from crcdash.arrays import Floats, Ints
from crcdash.models.colorectal.disease_view import target_bars
from crcdash.models.colorectal.outcomes import prevalence_by_age
from crcdash.models.colorectal.parameters import DEFAULTS
from crcdash.models.colorectal.targets import DEFAULT_TARGETS, OUTPUTS
from crcdash.reporting.figures.bands import curve
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.model_views import add_targets
from crcdash.reporting.figures.style import DEFAULT_LINE, RULE, YOURS, Spec, axis_title, scatter
from crcdash.teaching.playground import COHORTS, MODEL

_STATES = {
    "No lesion": RULE,
    "Early adenoma": "#F0CE5A",
    "Advanced adenoma": "#C2599B",
    "Cancer": "#6A3FB5",
}
AGE_AXIS = axis_title("Age (years)")
_AGES = np.arange(20, 91)


def prevalence_curves(values: Floats, row_pixels: int = 215) -> Spec:
    """Men's prevalence by age, with the mean that is compared with each target."""
    yours, default = prevalence_by_age(np.array([values, DEFAULTS]), "male")[:, _AGES]
    pooled, grid = MODEL.expected(values[None])[0], Grid(3, 3, row_pixels, gap=0.085)
    for column, target in enumerate(DEFAULT_TARGETS):
        # A steady axis lets the curve be seen to move.
        top = max(2.7 * target.value, 1.05 * yours[:, column].max())
        y_axis = axis_title("Prevalence in men (%)" if column == 0 else "") | {"range": [0, top]}
        grid.panel(f"<b>{OUTPUTS[target.name]}</b>", AGE_AXIS, y_axis)
        grid.add(curve("Your model", _AGES + 0.5, yours[:, column], {"color": YOURS, "width": 2.5}))
        band = np.array([target.age_from, target.age_to + 1.0])
        dotted = {"color": YOURS, "dash": "dot"}
        grid.add(curve("Its mean, 55–79", band, pooled[[column, column]], dotted))
        add_targets(grid, target_bars(DEFAULT_TARGETS, target.name, "male"))
        grid.add(curve("Default", _AGES + 0.5, default[:, column], DEFAULT_LINE | {"width": 1}))
    return grid.figure(left_margin=50)


def timelines(lives: Ints) -> Spec:
    """A bar for each life, coloured by its worst lesion. It ends at death or diagnosis."""
    grid = Grid(1, 1, row_pixels=80 + 13 * len(lives))
    y_axis = axis_title("Each bar is one man") | {"showticklabels": False, "showgrid": False}
    grid.panel("", AGE_AXIS | {"range": [0, 100]}, y_axis)
    for state, (name, colour) in enumerate(_STATES.items()):
        edges = np.diff(np.pad(lives == state, ((0, 0), (1, 1))).astype(int), axis=1)
        (people, starts), (_, ends) = np.nonzero(edges == 1), np.nonzero(edges == -1)
        bars = {"type": "bar", "orientation": "h", "y": people, "base": starts, "x": ends - starts}
        look = {"name": name, "width": 0.72, "marker": {"color": colour, "line": {"width": 0}}}
        grid.add(bars | look | {"hovertemplate": f"{name} from age %{{base}}<extra></extra>"})
    return grid.figure(left_margin=36, barmode="overlay")


def noise_by_cohort(values: Floats, runs: Floats) -> Spec:
    exact, grid = MODEL.expected(values[None])[0], Grid(3, 3, row_pixels=240, gap=0.085)
    ticks = {"type": "log", "tickvals": COHORTS, "ticktext": [f"{size:,}" for size in COHORTS]}
    for column, label in enumerate(OUTPUTS.values()):
        y_axis = axis_title("Prevalence, 55–79 (%)" if column == 0 else "")
        grid.panel(f"<b>{label}</b>", axis_title("Men born") | ticks, y_axis)
        x, y = np.repeat(COHORTS, runs.shape[1]), runs[..., column].ravel()
        marker = {"color": YOURS, "size": 7, "opacity": 0.55}
        dots = scatter("markers", x, y, name="One microsimulation", marker=marker)
        grid.add(dots | {"hovertemplate": "%{y:.3g}%<extra></extra>"})
        grid.add_key("Exact expectation", {"color": YOURS, "width": 1.5})
        grid.line_at("y", exact[column], {"color": YOURS, "width": 1.5})
    return grid.figure(left_margin=54)
