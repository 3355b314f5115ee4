"""Where simulations failed."""

import numpy as np
import pandas as pd

from crcdash.analysis.fronts import evenly_thinned
from crcdash.calibration.run import Run
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.histograms import parameter_axis
from crcdash.reporting.figures.style import BACKDROP, FAILED, Spec, axis_title, plain, scatter
from crcdash.study.parameters import Parameter

_MAX_DRAWN = 1_000  # a judgement of detail against the time to draw
_MAX_PARAMETERS = 4  # a judgement: the figure then fits in two rows
_BINS = 12


def _telling_parameters(run: Run) -> list[Parameter]:
    """Those along which failures gather the most, first."""
    from scipy.stats import ks_2samp

    worked = _worked(run)
    distance = {
        p: ks_2samp(run.failures[p.name], worked[p.name], method="asymp").statistic
        for p in run.free_parameters
    }
    return sorted(distance, key=lambda parameter: -distance[parameter])[:_MAX_PARAMETERS]


def _worked(run: Run) -> pd.DataFrame:
    return run.designs[~np.isnan(run.worst_errors(run.designs))]


def failure_map(run: Run) -> Spec:
    """The two most telling parameters against each other, and then failures along each of four."""
    parameters, worked = _telling_parameters(run), _worked(run)
    grid = Grid(len(parameters) + (len(parameters) > 1), 3, row_pixels=300)
    if len(parameters) > 1:
        across, up = parameters[:2]
        axes = [parameter_axis(p, *run.ends(p)) for p in (across, up)]
        grid.panel("<b>Each simulation</b>", *axes)
        for name, sets, marker in (
            ("Worked, in the designs", worked, {"color": BACKDROP, "size": 5}),
            ("Failed", run.failures, {"color": FAILED, "size": 6, "symbol": "x"}),
        ):
            drawn = evenly_thinned(sets, _MAX_DRAWN)
            reasons = [plain(why[:120]) for why in drawn.get("reason", [name] * len(drawn))]
            x, y = drawn[across.name].to_numpy(), drawn[up.name].to_numpy()
            grid.add(
                scatter("markers", x, y, name=name, marker=marker, text=reasons, hoverinfo="text")
            )
    for parameter in parameters:
        edges = parameter.edges(*run.ends(parameter), _BINS)
        tried, _ = np.histogram(run.designs[parameter.name], edges)
        working, _ = np.histogram(worked[parameter.name], edges)
        grid.panel(
            f"<b>By {plain(parameter.name)}</b>",
            parameter_axis(parameter, *run.ends(parameter)),
            axis_title("Failed, in the designs (%)") | {"range": [0, 102]},
        )
        shares = 100 * (tried - working) / np.maximum(tried, 1)
        x, y = edges.repeat(2)[1:-1], shares.repeat(2).round(1)
        grid.add(scatter("lines", x, y, line={"color": FAILED}, fill="tozeroy", hoverinfo="y"))
    return grid.figure(left_margin=68)
