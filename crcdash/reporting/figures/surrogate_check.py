"""Predicted against simulated outputs (Figure 3 of Sai et al., 2019), and the errors."""

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.calibration.run import Run
from crcdash.calibration.surrogate_diagnostics import diagnostics_of
from crcdash.reporting.figures.bands import curve
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.style import (
    DESIGN_COLOURS,
    LIMIT_LINE,
    MUTED,
    TARGET_LINE,
    Spec,
    axis_title,
    plain,
    with_unit,
)
from crcdash.study.objectives import Output
from crcdash.surrogates.diagnostics import Z_95

MAX_DRAWN = 1_000
TARGETS_PER_PAGE = 3


def _outputs_on(run: Run, page: int | None) -> tuple[Output, ...]:
    return (
        run.outputs if page is None else run.outputs[page * TARGETS_PER_PAGE :][:TARGETS_PER_PAGE]
    )


def surrogate_check(run: Run, page: int | None = None) -> Spec:
    """A column for each target, with its training design above its test design."""
    outputs = _outputs_on(run, page)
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


def standardised_errors(run: Run, page: int | None = None) -> Spec:
    """A panel for each target, with its test sets' errors against their predictions."""
    outputs, errors = _outputs_on(run, page), evenly_thinned(diagnostics_of(run).errors, MAX_DRAWN)
    grid = Grid(len(outputs), min(len(outputs), TARGETS_PER_PAGE), row_pixels=290)
    for output in outputs:
        grid.panel(
            f"<b>{plain(output.label)}</b>, test",
            axis_title(with_unit("Predicted", output.unit)),
            axis_title("Standardised error"),
        )
        grid.add(
            {
                "type": "scatter",
                "mode": "markers",
                "name": "Test sets",
                "x": run.sets.loc[errors.index, f"predicted_{output.key}"].to_numpy(np.float32),
                "y": errors[output.key].to_numpy(np.float32),
                "marker": {"color": DESIGN_COLOURS["test"], "size": 4, "opacity": 0.55},
                "hovertemplate": "Predicted %{x:.4g}<br>Error %{y:.2f} SD<extra></extra>",
            }
        )
        grid.add_key("95% interval", LIMIT_LINE)
        grid.line_at("y", -Z_95, LIMIT_LINE)
        grid.line_at("y", Z_95, LIMIT_LINE)
        grid.add_key("Target", TARGET_LINE)
        grid.line_at("x", output.target, TARGET_LINE)
    return grid.figure()
