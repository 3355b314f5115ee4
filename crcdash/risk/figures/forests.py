"""A row for each subgroup, with its interval."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crcdash.reporting.figures.grid import Grid
from crcdash.reporting.figures.style import INK, LIMIT_LINE, Spec, figure, plain
from crcdash.risk.estimates import LEVEL
from crcdash.risk.figures import look
from crcdash.risk.statistics import Statistics

MAX_ROWS = 30
"""A judgement: as many as fit on a screen."""
_ROW_PIXELS = 24
_HOVER = "%{text}: %{x}<extra></extra>"
_PANELS = {
    "calibration_intercept": ("Intercept", 0),
    "calibration_slope": ("Slope", 1),
    "c_statistic": ("c statistic", None),
}


def clearest(table: pd.DataFrame) -> pd.DataFrame:
    """No more rows than can be read, in the table's own order."""
    return table.nsmallest(MAX_ROWS, "p").sort_index()


def subgroup_forest(table: pd.DataFrame, names: str = "value", least_pixels: int = 220) -> Spec:
    """`names` is the column that labels the rows."""
    table = clearest(table).reset_index(drop=True)
    predicted = look.markers(
        table["mean_risk"],
        table.index,
        name="Predicted",
        marker={"symbol": "diamond-open", "size": 10, "color": INK},
        hovertemplate="Predicted %{x}<extra></extra>",
    )
    is_off = table["p_adjusted"] < LEVEL
    kinds = (
        ("Observed", table[~is_off], look.BLUE, "circle"),
        ("Observed, clearly off", table[is_off], look.ORANGE, "square"),
    )
    traces = [predicted]
    for name, rows, shade, symbol in kinds:
        marker = {"color": shade, "size": 9, "symbol": symbol}
        error = look.whiskers(rows["observed_rate"], rows["rate_low"], rows["rate_high"], shade)
        text = [f"{plain(r.description)}<br>{r.observed:,} of {r.n:,}" for r in rows.itertuples()]
        trace = look.markers(rows["observed_rate"], rows.index, name=name, marker=marker)
        traces.append(trace | {"error_x": error, "text": text, "hovertemplate": _HOVER})
    layout = {
        "xaxis": look.percent_axis("Event rate, with its 95% interval") | {"rangemode": "tozero"},
        "yaxis": look.rows_axis(table[names].tolist()),
        "height": max(least_pixels, 90 + _ROW_PIXELS * len(table)),
        "margin": look.MARGIN,
    }
    return figure(traces, layout)


def statistics_forest(found: Mapping[str, Statistics]) -> Spec:
    """Calibration beside discrimination, for each model or population."""
    grid = Grid(len(_PANELS), len(_PANELS), max(366, 80 + _ROW_PIXELS * len(found)), gap=0.05)
    for at, (name, (title, ideal)) in enumerate(_PANELS.items()):
        estimates = [getattr(each, name) for each in found.values()]
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
        grid.panel(title, {"nticks": 4}, look.rows_axis(list(found)) | {"showticklabels": at == 0})
        marker, hover = {"color": look.BLUE, "size": 8}, "%{x:.3f}<extra></extra>"
        error = look.whiskers(value, low, high, look.BLUE)
        dots = look.markers(value, range(len(found)), error_x=error, marker=marker)
        grid.add(dots | {"hovertemplate": hover})
        if ideal is not None:
            grid.line_at("x", ideal, LIMIT_LINE)
    return grid.figure(left_margin=20 + 6 * max(map(len, look.labels(list(found)))))
