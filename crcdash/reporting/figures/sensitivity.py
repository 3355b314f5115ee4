"""Sobol indices as a map, and one parameter's effect on one target."""

from typing import Literal

import numpy as np

from crcdash.calibration.run import Run
from crcdash.calibration.uncertainty import analysis_of
from crcdash.reporting.figures.bands import add_band, curve
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.groups import Group
from crcdash.reporting.figures.histograms import parameter_axis
from crcdash.reporting.figures.style import (
    GROUP_COLOURS,
    HEATMAP_AXIS,
    INK,
    RULE,
    TARGET_LINE,
    Spec,
    axis_title,
    colour_bar,
    figure,
    plain,
    with_unit,
)

Order = Literal["total", "first_order"]
ORDERS: dict[Order, str] = {"total": "Total", "first_order": "First-order"}


def scope_in_words(run: Run) -> str:
    """Empty unless the model fails in a part of the priors."""
    analysis = analysis_of(run)
    if analysis.share_that_runs == 1:
        return ""
    if not analysis.is_restricted:
        return (
            "The model fails almost everywhere in the priors, so these indices and effect curves "
            "are extrapolated. Narrow the priors to where it runs."
        )
    return (
        "Indices and effect curves cover only where the model runs: about "
        f"{min(analysis.share_that_runs, 0.99):.0%} of the priors."
    )


def sensitivity_map(run: Run, order: Order = "total") -> Spec:
    """Cells are at whole numbers: targets across, free parameters down."""
    table, shape = analysis_of(run).sensitivity, (len(run.free_parameters), len(run.outputs))
    values, margins = (
        table[name].to_numpy().reshape(shape).round(3) for name in (order, f"{order}_margin")
    )
    is_roomy = len(run.outputs) <= 6
    trace = {
        "type": "heatmap",
        "z": values,
        "text": [
            [f"{v:.2f} ± {m:.2f}".replace("-", "−") for v, m in zip(*row, strict=True)]
            for row in zip(values, margins, strict=True)
        ],
        "hovertext": [
            [f"{plain(p.title)}<br>{plain(o.label)}" for o in run.outputs]
            for p in run.free_parameters
        ],
        "texttemplate": "%{text}" if is_roomy else "",
        "hovertemplate": "%{hovertext}<br><b>%{text}</b><extra></extra>",
        "zmin": 0,
        "zmax": max(values.max(), 0.1),
        "xgap": 1,
        "ygap": 1,
        "colorscale": [[0, RULE], [0.35, "#9ECAE1"], [1, "#08519C"]],
        "colorbar": colour_bar(f"{ORDERS[order]} index"),
    }

    def axis(labels: list[str]) -> Spec:
        texts = [plain(label[:36]) for label in labels]
        return HEATMAP_AXIS | {"tickvals": np.arange(len(labels)), "ticktext": texts}

    angle, label_pixels = (-25, 90) if len(run.outputs) <= 3 else (-50, 190)
    layout = {
        "xaxis": axis([o.label for o in run.outputs]) | {"tickangle": angle},
        "yaxis": axis([p.title for p in run.free_parameters]) | {"autorange": "reversed"},
        "height": max(24 * shape[0], 200) + label_pixels,
        "margin": {"t": 24, "r": 0, "b": 30},
    }
    return figure([trace], layout)


def effect_curve(run: Run, free_index: int, output_index: int) -> Spec:
    parameter, output = run.free_parameters[free_index], run.outputs[output_index]
    values, outputs = analysis_of(run).effect(free_index)
    curves, grid = outputs[..., output_index], Grid(1, 1, row_pixels=380)
    kind = "Simulated" if run.verification.engine == "exact" else "Predicted"
    grid.panel(
        f"<b>{plain(output.label)}</b> by {plain(parameter.title)}",
        parameter_axis(parameter, *run.ends(parameter)),
        axis_title(with_unit(kind, output.unit)),
    )
    others = Group("Over the other parameters", GROUP_COLOURS["sse"], run.fits)
    # A filled band cannot have gaps, so each stretch where the model runs gets its own.
    for stretch in np.ma.clump_unmasked(np.ma.masked_invalid(curves[0])):
        add_band(grid, others, values[stretch], curves[:, stretch])
    dotted = {"color": INK, "width": 1.5, "dash": "dot"}
    grid.add(curve("Mean", values, curves.mean(axis=0), dotted))
    grid.add_key("Target", TARGET_LINE)
    grid.line_at("y", output.target, TARGET_LINE)
    return grid.figure(left_margin=64)
