"""A posterior: its marginals over their priors, and its outputs against the targets."""

import numpy as np

from crcdash.analysis.fronts import evenly_thinned
from crcdash.calibration.run import Run, Values
from crcdash.calibration.uncertainty import analysis_of
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.groups import Group, groups_of
from crcdash.reporting.figures.histograms import histogram, parameter_axis
from crcdash.reporting.figures.style import (
    DEFAULT_LINE,
    MUTED,
    TARGET_LINE,
    Spec,
    axis_title,
    plain,
    with_unit,
)
from crcdash.reporting.figures.targets import against_limits
from crcdash.reporting.selected import Selected

_BINS = 24
_MAX_TICKS = 40
_MAX_PANELS = 6


def _draws(run: Run) -> Group:
    return groups_of(Selected(run, "posterior"))[0]


def marginals(run: Run) -> Spec:
    """The front and the fits are ticks above each histogram, as their peaks would dwarf it."""
    free, prior = run.free_parameters, run.prior.evenly_spread(20_000)[:, run.bounds.free]
    columns = min(max(len(free), 2), 4)
    grid = Grid(len(free), columns, row_pixels=190 if len(free) > columns else 280, gap=0.055)
    others = [group for pool in ("front", "fits") for group in groups_of(Selected(run, pool))]
    narrowed = analysis_of(run).narrowing["narrowed"]
    for index, parameter in enumerate(free):
        edges = parameter.edges(*run.ends(parameter), _BINS)
        title = f"<b>{plain(parameter.symbol)}</b> {max(narrowed[index], 0):.0%} narrower"
        y_title = axis_title("Share of sets (%)" if index % columns == 0 else "")
        draws = histogram(_draws(run), parameter.name, edges)
        before = 100 * np.histogram(prior[:, index], edges)[0] / len(prior)
        top = 1.45 * max(draws["y"].max(), before.max())
        grid.panel(
            title,
            parameter_axis(parameter, *run.ends(parameter)),
            y_title | {"range": [0, top], "nticks": 4},
        )
        for row, group in enumerate(others):
            ticks = evenly_thinned(group.sets[parameter.name].to_numpy(), _MAX_TICKS)
            marker = {"symbol": "line-ns", "size": 6, "line": {"color": group.colour, "width": 1}}
            places = {"x": ticks, "y": np.full(len(ticks), top * (0.95 - 0.09 * row))}
            grid.add(
                {
                    "type": "scatter",
                    "mode": "markers",
                    "name": group.label,
                    "marker": marker,
                    "hoverinfo": "x",
                }
                | places
            )
        grid.add(draws)
        outline = {
            "x": edges.repeat(2)[1:-1],
            "y": before.repeat(2),
            "line": DEFAULT_LINE | {"color": MUTED},
        }
        grid.add(
            {"type": "scatter", "mode": "lines", "name": "Prior", "hoverinfo": "skip"} | outline
        )
    return grid.figure(left_margin=52)


def predictions(run: Run) -> Spec:
    """Simulated values, unless no draw was simulated. The curve is each target's own
    uncertainty."""
    draws = _draws(run)
    kind: Values = (
        "simulated" if draws.sets[run.columns("simulated")].notna().any(axis=None) else "predicted"
    )
    if len(run.outputs) > _MAX_PANELS:
        return against_limits(run, [*groups_of(Selected(run, "fits")), draws], kind)
    grid = Grid(len(run.outputs), min(len(run.outputs), 3), row_pixels=260)
    for output in run.outputs:
        column, error = f"{kind}_{output.key}", output.standard_error or 0
        span = np.append(
            draws.sets[column].dropna(), output.target + 3.5 * error * np.array([-1, 1])
        )
        edges = np.histogram_bin_edges(span, _BINS + 6)
        grid.panel(
            f"<b>{plain(output.label)}</b>",
            axis_title(with_unit(kind.capitalize(), output.unit)) | {"nticks": 6},
            axis_title("Share of draws (%)") | {"rangemode": "tozero"},
        )
        grid.add(histogram(draws, column, edges))
        if error:
            x = np.linspace(edges[0], edges[-1], 80)
            y = (
                100
                * (edges[1] - edges[0])
                * np.exp(-0.5 * ((x - output.target) / error) ** 2)
                / (error * np.sqrt(2 * np.pi))
            )
            grid.add(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "name": "Target and its standard error",
                    "x": x,
                    "y": y,
                    "line": TARGET_LINE,
                    "hoverinfo": "skip",
                }
            )
        grid.line_at("x", output.target, TARGET_LINE | {"width": 1})
    return grid.figure(left_margin=68)


def closest_pair(run: Run) -> tuple[int, int]:
    """The two free parameters whose draws are the most correlated."""
    sizes = np.triu(np.nan_to_num(np.abs(Selected(run, "posterior").correlations.to_numpy())), 1)
    first, second = np.unravel_index(sizes.argmax(), sizes.shape)
    return int(first), int(second)
