"""The parameters, two at a time."""

from crcdash.analysis.fronts import evenly_thinned
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.groups import groups_of
from crcdash.reporting.figures.histograms import parameter_axis
from crcdash.reporting.figures.style import (
    HEATMAP_AXIS,
    RULE,
    Spec,
    colour_bar,
    figure,
    plain,
    scatter,
)
from crcdash.reporting.selected import Selected
from crcdash.study.parameters import Parameter

MAX_DRAWN = 1_000
"""Of each group. A judgement of detail against the time to draw."""


def correlation_map(selected: Selected) -> Spec:
    free = selected.run.free_parameters
    symbols = [plain(parameter.symbol) for parameter in free]
    trace = {
        "type": "heatmap",
        "x": symbols,
        "y": symbols,
        "z": selected.correlations.to_numpy().round(3),
        "text": [[f"{plain(a.title)}<br>{plain(b.title)}" for a in free] for b in free],
        "zmin": -1,
        "zmax": 1,
        "xgap": 1,
        "ygap": 1,
        "colorscale": [[0, "#762A83"], [0.5, RULE], [1, "#8C510A"]],
        "colorbar": colour_bar("Spearman's ρ"),
        "hovertemplate": "%{text}<br><b>%{z:.2f}</b><extra></extra>",
    }
    axis = HEATMAP_AXIS | {"type": "category", "dtick": 1}
    axes = {"xaxis": axis | {"tickangle": -90}, "yaxis": axis | {"autorange": "reversed"}}
    return figure([trace], axes | {"margin": {"l": 36, "r": 0, "t": 28, "b": 36}, "height": 480})


def pair_scatter(selected: Selected, across: Parameter, up: Parameter) -> Spec:
    grid = Grid(1, 1, row_pixels=410)
    grid.panel("", *(parameter_axis(p, *selected.run.ends(p)) for p in (across, up)))
    for group in groups_of(selected):
        sets = evenly_thinned(group.sets, MAX_DRAWN)
        x, y = sets[across.name].to_numpy(), sets[up.name].to_numpy()
        marker = {"color": group.colour, "size": 6, "opacity": 0.75}
        hover = "Set %{customdata[0]}: %{x:.3g}, %{y:.3g}<extra></extra>"
        trace = scatter("markers", x, y, name=group.label, marker=marker, hovertemplate=hover)
        grid.add(trace | {"customdata": sets.index.to_numpy()[:, None]})
    grid.outline(selected.selection.region, ((across.name, up.name),))
    return grid.figure(left_margin=72, dragmode="select")
