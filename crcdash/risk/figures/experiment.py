"""The figures of the paper's experiment."""

import numpy as np
import pandas as pd

from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.style import BACKDROP, INK, LIMIT_LINE, MUTED, Spec, axis_title
from crcdash.risk.experiment import CENTRES, LOGISTIC, NETWORK, TRUE_RISKS, Experiment
from crcdash.risk.figures.curves import group_points
from crcdash.risk.figures.look import BLUE, GREEN, ORANGE, diagonal, markers, percent_axis

_SHADES = {LOGISTIC: BLUE, NETWORK: GREEN}
_SEED_HOVER = "Seed %{customdata[0]}<extra></extra>"
_CONTOURS = {"start": 0.1, "end": 0.9, "size": 0.2, "coloring": "none", "showlabels": True}


def input_space(experiment: Experiment) -> Spec:
    """Figure 1: the clusters, under each model's contours of risk."""
    grid, steps = Grid(2, 2, 330), np.linspace(-0.4, 1.4, 46)
    lattice = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    kinds = (("No event", ~experiment.outcomes, BACKDROP), ("Event", experiment.outcomes, ORANGE))
    for name in _SHADES:
        grid.panel(name, axis_title("x1"), axis_title("x2"))
        for kind, rows, shade in kinds:
            look = {"marker": {"color": shade, "size": 5}, "hoverinfo": "skip"}
            grid.add(markers(*experiment.points[rows].T, name=kind, **look))
        names = {"mode": "text", "text": [f"Cluster {n}" for n in "1234"], "hoverinfo": "skip"}
        grid.add(markers(CENTRES[:, 0], 1.72 * CENTRES[:, 1] - 0.36) | names)
        heights = experiment.predict(name, lattice).reshape(len(steps), -1).round(4)
        grid.add(
            {
                "type": "contour",
                "name": "Predicted risk",
                "x": list(steps),
                "y": list(steps),
                "z": heights.tolist(),
                "contours": _CONTOURS | {"labelformat": ".0%", "labelfont": {"color": INK}},
                "line": {"color": MUTED, "width": 1},
                "hovertemplate": "%{z:.1%}<extra></extra>",
            }
        )
    return grid.figure()


def decile_plots(experiment: Experiment) -> Spec:
    """Figure 2."""
    grid = Grid(2, 2, 300, gap=0.14)
    for name, shade in _SHADES.items():
        grid.panel(name, percent_axis("Predicted risk", 1), percent_axis("Observed rate", 1))
        grid.add(diagonal(""))
        grid.add(group_points(experiment.deciles(name), "", shade))
    return grid.figure()


def residual_plot(experiment: Experiment) -> Spec:
    grid = Grid(1, 1, 300)
    names = np.array([f"{n}: {risk:.0%}" for n, risk in enumerate(TRUE_RISKS, start=1)])
    across = axis_title("Cluster, and its true risk") | {"type": "category"}
    grid.panel("", across, percent_axis("Estimate less true risk"))
    grid.line_at("y", 0, LIMIT_LINE)
    for name, shade in _SHADES.items():
        values = {"x": names[experiment.clusters].tolist(), "y": list(experiment.residuals(name))}
        look = {"marker": {"color": shade, "size": 3}, "line": {"width": 1.3}}
        grid.add({"type": "box", "name": name} | values | look)
    return grid.figure(boxmode="group")


def seeds_plot(seeds: pd.DataFrame) -> Spec:
    """A point for each seed. Above the line, the network does worse."""
    grid = Grid(2, 2, 340, gap=0.09)
    kinds = (
        ("Other seeds", seeds[~seeds["is_reversal"]], BLUE),
        ("The paper's reversal", seeds[seeds["is_reversal"]], ORANGE),
    )
    titles = {"error": "Mean distance from the true risks", "hl_c": "Hosmer–Lemeshow C"}
    for key, title in titles.items():
        columns = [f"logistic_{key}", f"network_{key}"]
        axis = percent_axis if key == "error" else axis_title
        grid.panel(title, axis(LOGISTIC), axis(NETWORK))
        grid.add(diagonal("Equal", seeds[columns].quantile(0.98).max()))
        for name, rows, shade in kinds:
            dots = {"name": name, "marker": {"color": shade, "size": 6, "opacity": 0.75}}
            hover = {"customdata": [[seed] for seed in rows["seed"]], "hovertemplate": _SEED_HOVER}
            grid.add(markers(*rows[columns].to_numpy().T) | dots | hover)
    return grid.figure()
