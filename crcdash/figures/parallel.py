"""Parallel coordinates of the free parameters and the simulated objectives."""

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.figures.groups import groups_of
from crcdash.figures.style import BACKDROP, MUTED, Spec, figure, plain, tint
from crcdash.runs.run import Run, objective_column
from crcdash.runs.selected import Selected
from crcdash.study.criteria import Criterion

MOST_DRAWN = 250
"""Of each group."""


def parallel_axes(run: Run, measure: Criterion) -> dict[str, str]:
    """Each axis's column and label, from left to right. Every axis is in log10."""
    axes = {parameter.name: parameter.symbol for parameter in run.free_parameters}
    return axes | {
        objective_column(measure, "simulated", o): o.label.split()[0] for o in run.outputs[:5]
    }


def parallel_coordinates(selected: Selected, measure: Criterion) -> Spec:
    # Plotly itself greys the lines outside the ranges, which are therefore not applied here.
    groups = groups_of(selected.ignoring(ranges=()))
    drawn = [evenly_thinned(group.sets, MOST_DRAWN) for group in groups]
    dimensions = []
    for column, label in parallel_axes(selected.run, measure).items():
        everything = np.log10(selected.whole[column].to_numpy())
        ends = np.ma.masked_invalid(everything)
        ticks = np.linspace(ends.min(), ends.max(), 2) if ends.count() else np.zeros(1)
        values = np.log10(np.concatenate([[], *(sets[column] for sets in drawn)])).round(4)
        ranges = [r for r in selected.selection.ranges if r.column == column]
        dimensions.append(
            {
                "label": plain(label),
                "values": values,
                "range": [ticks[0], ticks[-1]],
                "tickvals": ticks,
                "ticktext": [f"{10**tick:.2g}" for tick in ticks],
                "constraintrange": [
                    np.log10(np.maximum([r.low, r.high], 1e-300)).tolist() for r in ranges
                ]
                or None,
            }
        )
    colours = [tint(group.colour) for group in groups] or [BACKDROP]
    line = {
        "color": np.repeat(np.arange(len(drawn)), [len(sets) for sets in drawn]),
        "colorscale": [[i / len(colours), c] for i, c in enumerate([*colours, colours[-1]])],
        "cmin": 0,
        "cmax": len(colours),
    }
    trace = {
        "type": "parcoords",
        "dimensions": dimensions,
        "line": line,
        "unselected": {"line": {"color": BACKDROP, "opacity": 0.3}},
        "rangefont": {"size": 1, "color": "rgba(0,0,0,0)"},
        "tickfont": {"size": 10, "color": MUTED},
    }
    return figure([trace], {"height": 260, "margin": {"l": 40, "r": 30, "t": 44, "b": 12}})
