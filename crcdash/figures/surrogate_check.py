"""Predicted against simulated outputs (Figure 3 of Sai et al., 2019)."""

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.figures.bands import curve
from crcdash.figures.grid import Grid
from crcdash.figures.style import (
    DESIGN_COLOURS,
    MUTED,
    TARGET_LINE,
    Spec,
    axis_title,
    plain,
)
from crcdash.runs.run import Run

MOST_DRAWN = 1_000


def surrogate_check(run: Run) -> Spec:
    """A column for each target, with its training design above its test design."""
    columns = min(len(run.outputs), 3)
    panels = [
        (design, output)
        for first in range(0, len(run.outputs), columns)
        for design in DESIGN_COLOURS
        for output in run.outputs[first : first + columns]
    ]
    grid = Grid(len(panels), columns, row_pixels=290)
    for design, output in panels:
        sets = evenly_thinned(run.sets[run.sets["source"] == design], MOST_DRAWN)
        simulated = sets[f"simulated_{output.key}"].to_numpy()
        predicted = sets[f"predicted_{output.key}"].to_numpy()
        grid.panel(
            f"<b>{plain(output.label)}</b>, {design} design",
            axis_title(f"Simulated ({plain(output.unit)})"),
            axis_title(f"Predicted ({plain(output.unit)})"),
        )
        grid.add(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"{design.capitalize()} sets",
                "x": simulated.round(5),
                "y": predicted.round(5),
                "marker": {"color": DESIGN_COLOURS[design], "size": 4, "opacity": 0.55},
                "hovertemplate": "Simulated %{x:.4g}<br>Predicted %{y:.4g}<extra></extra>",
            }
        )
        ends = np.array([np.nanmin([simulated, predicted]), np.nanmax([simulated, predicted])])
        grid.add(curve("Perfect prediction", ends, ends, {"color": MUTED, "width": 1}))
        grid.add_key("Target", TARGET_LINE)
        grid.line_at("x", output.target, TARGET_LINE)
    return grid.figure()
