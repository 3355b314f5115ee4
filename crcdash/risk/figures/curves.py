"""Observed against predicted, along the range of risks."""

from collections.abc import Iterable, Mapping

import numpy as np

from crcdash.reporting.figures.style import (
    BACKDROP,
    DEFAULT_LINE,
    INK,
    Spec,
    axis_title,
    figure,
    translucent,
)
from crcdash.risk.figures import look
from crcdash.risk.hosmer_lemeshow import RiskGroups
from crcdash.risk.ranked import Ranked
from crcdash.risk.statistics import Statistics

_BINS = 50
_MAX_BANDS = 4
"""A judgement: more bands hide each other."""


def calibration_plot(found: Statistics) -> Spec:
    """The deciles and the smooth curve, above the distribution of risks."""
    across = _reach([found])
    up = max(_height([found], across), found.hl_c.table["rate_high"].max())
    traces = [
        _band(found, look.BLUE) | {"name": "95% band", "showlegend": True},
        look.diagonal(),
        _curve(found, "Smooth curve", look.BLUE),
        group_points(found.hl_c, "Deciles", INK),
        *_distribution(found.people, across),
    ]
    layout = {
        "xaxis": look.percent_axis("Predicted risk", across) | {"anchor": "y2"},
        "yaxis": look.percent_axis("Observed rate", up) | {"domain": [0.22, 1]},
        "yaxis2": axis_title("People")
        | {"domain": [0, 0.16], "nticks": 3, "exponentformat": "SI", "fixedrange": True},
        "barmode": "stack",
        "bargap": 0.08,
        "legend": {"traceorder": "normal", "font": {"size": 11}},
    }
    return figure(traces, layout | {"height": look.PIXELS, "margin": look.MARGIN})


def curves_together(found: Mapping[str, Statistics], threshold: float | None = None) -> Spec:
    traces = [look.diagonal()]
    for at, (name, each) in enumerate(zip(look.labels(list(found)), found.values(), strict=True)):
        bands = [_band(each, look.colour(at))] if len(found) <= _MAX_BANDS else []
        parts = (*bands, _curve(each, name, look.colour(at)))
        traces += [trace | {"legendgroup": str(at)} for trace in parts]
    across = max(_reach(found.values()), threshold or 0)
    if threshold is not None:
        traces.append(look.line([threshold] * 2, [0, 1], name="Threshold", line=DEFAULT_LINE))
    axes = {
        "xaxis": look.percent_axis("Predicted risk", across),
        "yaxis": look.percent_axis("Observed rate", _height(found.values(), across)),
    }
    return figure(traces, axes | {"height": look.PIXELS, "margin": look.MARGIN})


def group_points(groups: RiskGroups, name: str, shade: str) -> Spec:
    table = groups.table
    return look.markers(
        table["mean_risk"],
        table["observed_rate"],
        name=name,
        marker={"color": shade, "size": 7},
        error_y=look.whiskers(table["observed_rate"], table["rate_low"], table["rate_high"], shade),
        text=[f"{row.observed:,} of {row.n:,}" for row in table.itertuples()],
        hovertemplate="Predicted %{x}<br>Observed %{y} (%{text})<extra></extra>",
    )


def _reach(found: Iterable[Statistics]) -> float:
    """The risk at which the axis ends. A stray few do not squeeze the rest into a corner."""
    top = max(each.people.risks[-1 - len(each.people) // 1000] for each in found)
    return float(min(1.1 * top, 1)) if top > 1e-9 else 1.0


def _height(found: Iterable[Statistics], across: float) -> float:
    """Enough for the diagonal and every curve."""
    tops = (each.curve.rates[: each.curve.anchors.searchsorted(across) + 1].max() for each in found)
    return min(max(across, *tops), 1)


def _curve(found: Statistics, name: str, shade: str) -> Spec:
    curve = found.curve
    return look.line(
        curve.anchors,
        curve.rates.clip(0, 1),
        name=name,
        mode="lines" if len(curve.anchors) > 1 else "markers",
        line={"color": shade, "width": 2.2},
        hovertemplate="Predicted %{x}<br>Observed %{y}",
        hoverlabel={"namelength": -1},
    )


def _band(found: Statistics, shade: str) -> Spec:
    anchors, (low, high) = found.curve.anchors, found.curve.band
    fill = {"fill": "toself", "fillcolor": translucent(shade, 0.18), "line": {"width": 0}}
    outline = look.line([*anchors, *anchors[::-1]], [*low, *high[::-1]])
    return outline | fill | {"hoverinfo": "skip", "showlegend": False}


def _distribution(people: Ranked, top: float) -> list[Spec]:
    edges = np.linspace(0, top, _BINS + 1)
    rows = np.concatenate(([0], people.risks.searchsorted(edges[1:], "right")))
    events = np.diff(people.events_before[rows])
    bars = {"type": "bar", "x": list((edges[:-1] + edges[1:]) / 2), "yaxis": "y2"}
    kinds = (("Events", events, look.ORANGE), ("Non-events", np.diff(rows) - events, BACKDROP))
    return [
        bars | {"name": name, "y": list(counts), "marker": {"color": shade}, "legendrank": 3000}
        for name, counts, shade in kinds
    ]
