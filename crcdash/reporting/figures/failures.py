"""Where simulations failed."""

import numpy as np
import pandas as pd

from crcdash.analysis.fronts import evenly_thinned
from crcdash.calibration.run import Run
from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.histograms import parameter_axis
from crcdash.reporting.figures.style import BACKDROP, FAILED, Spec, axis_title, plain
from crcdash.study.parameters import Parameter

_MAX_DRAWN = 1_000
_MAX_PARAMETERS = 4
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
        grid.panel(
            "<b>Each simulation</b>", *(parameter_axis(p, *run.ends(p)) for p in (across, up))
        )
        for name, sets, marker in (
            ("Worked, in the designs", worked, {"color": BACKDROP, "size": 5}),
            ("Failed", run.failures, {"color": FAILED, "size": 6, "symbol": "x"}),
        ):
            drawn = evenly_thinned(sets, _MAX_DRAWN)
            reasons = [plain(why[:120]) for why in drawn.get("reason", [name] * len(drawn))]
            points = {
                "x": drawn[across.name].to_numpy(),
                "y": drawn[up.name].to_numpy(),
                "text": reasons,
            }
            grid.add(
                {
                    "type": "scatter",
                    "mode": "markers",
                    "name": name,
                    "marker": marker,
                    "hoverinfo": "text",
                }
                | points
            )
    for parameter in parameters:
        edges = parameter.edges(*run.ends(parameter), _BINS)
        tried, working = (
            np.histogram(sets[parameter.name], edges)[0] for sets in (run.designs, worked)
        )
        grid.panel(
            f"<b>By {plain(parameter.name)}</b>",
            parameter_axis(parameter, *run.ends(parameter)),
            axis_title("Failed, in the designs (%)") | {"range": [0, 102]},
        )
        shares = 100 * (tried - working) / np.maximum(tried, 1)
        line = {
            "type": "scatter",
            "mode": "lines",
            "line": {"color": FAILED},
            "fill": "tozeroy",
            "hoverinfo": "y",
        }
        grid.add(line | {"x": edges.repeat(2)[1:-1], "y": shares.repeat(2).round(1)})
    return grid.figure(left_margin=68)
