"""Predicted against simulated outputs (Figure 3 of Sai et al., 2019)."""

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.calibration.run import Run
from crcdash.reporting.figures.bands import curve
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.style import (
    DESIGN_COLOURS,
    MUTED,
    TARGET_LINE,
    Spec,
    axis_title,
    plain,
    with_unit,
)

MAX_DRAWN = 1_000
TARGETS_PER_PAGE = 3


def surrogate_check(run: Run, page: int | None = None) -> Spec:
    """A column for each target, with its training design above its test design."""
    outputs = (
        run.outputs if page is None else run.outputs[page * TARGETS_PER_PAGE :][:TARGETS_PER_PAGE]
    )
    panels = [
        (design, output)
        for first in range(0, len(outputs), TARGETS_PER_PAGE)
        for design in DESIGN_COLOURS
        for output in outputs[first : first + TARGETS_PER_PAGE]
    ]
    grid = Grid(len(panels), min(len(outputs), TARGETS_PER_PAGE), row_pixels=290)
    for design, output in panels:
        sets = evenly_thinned(run.sets[run.sets["source"] == design], MAX_DRAWN)
        simulated = sets[f"simulated_{output.key}"].to_numpy()
        predicted = sets[f"predicted_{output.key}"].to_numpy()
        grid.panel(
            f"<b>{plain(output.label)}</b>, {design}",
            axis_title(with_unit("Simulated", output.unit)),
            axis_title(with_unit("Predicted", output.unit)),
        )
        grid.add(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"{design.capitalize()} sets",
                "x": simulated.astype(np.float32),
                "y": predicted.astype(np.float32),
                "marker": {"color": DESIGN_COLOURS[design], "size": 4, "opacity": 0.55},
                "hovertemplate": "Simulated %{x:.4g}<br>Predicted %{y:.4g}<extra></extra>",
            }
        )
        ends = np.array([np.nanmin([simulated, predicted]), np.nanmax([simulated, predicted])])
        grid.add(curve("Perfect prediction", ends, ends, {"color": MUTED, "width": 1}))
        grid.add_key("Target", TARGET_LINE)
        grid.line_at("x", output.target, TARGET_LINE)
    return grid.figure()
