"""The look that all figures share.

Figures are built as plain dicts, which is far faster than Plotly's checked objects.
The colours are Okabe and Ito's, which stay apart under colour blindness.
"""

import html
import math
from collections.abc import Sequence
from typing import Any

from crcdash.study.criteria import CRITERION_LABELS

Spec = dict[str, Any]

GROUP_COLOURS = {
    "sse": "#0072B2",
    "poisson": "#D55E00",
    "chi-square": "#B0568A",
    "fits": "#009E73",
    "posterior": "#E69F00",
}
GROUP_LABELS = CRITERION_LABELS | {"fits": "Verified fits"}
DESIGN_COLOURS = {"training": "#7D8794", "test": "#B0568A"}
RUN_COLOURS = ("#332288", "#B39B1E", "#CC6677", "#44AA99")
"""For runs that are compared, from Paul Tol's muted scheme."""
YOURS = "#7B5FD6"
"""What the user is moving, in the playground and the lesson."""
FAILED = "#D55E00"
BACKDROP = "#AEB6C2"
PAPER, WASH, AXIS = "#FFFFFF", "#F6F8FA", "#B9C1CC"
INK = "#1F2733"
MUTED = "#5B6675"
RULE = "#E4E8EE"
DEFAULT_LINE = {"color": INK, "width": 1.5, "dash": "dash"}
TARGET_LINE = {"color": INK, "width": 2}
LIMIT_LINE = {"color": MUTED, "width": 1.5, "dash": "dot"}
HEATMAP_AXIS = {"showgrid": False, "showline": False, "fixedrange": True, "automargin": True}

GRAPH_CONFIG: Spec = {
    "showSendToCloud": False,  # that button uploads the figure to Plotly's servers
    "displaylogo": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["autoScale2d", "zoomIn2d", "zoomOut2d", "resetCameraLastSave3d"],
}

_AXIS = {
    "gridcolor": RULE,
    "zeroline": False,
    "tickfont": {"size": 11, "color": MUTED},
    "title": {"font": {"size": 12, "color": MUTED}},
    "exponentformat": "power",
}
_FLAT_AXIS = _AXIS | {"showline": True, "linecolor": AXIS, "ticks": ""}
_SCENE_AXIS = _AXIS | {"showbackground": True, "backgroundcolor": WASH, "showspikes": False}
_TEMPLATE = {
    "layout": {
        "font": {"family": "Inter, system-ui, 'Segoe UI', sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": PAPER, "font": {"color": INK}, "align": "left"},
        "modebar": {"bgcolor": PAPER, "color": AXIS, "activecolor": INK},
        "legend": {
            "orientation": "h",
            "itemsizing": "trace",
            "tracegroupgap": 0,
            "x": 0,
            "y": 1,
            "yref": "container",
            "yanchor": "top",
        },
        "xaxis": _FLAT_AXIS,
        "yaxis": _FLAT_AXIS,
        "scene": {"xaxis": _SCENE_AXIS, "yaxis": _SCENE_AXIS, "zaxis": _SCENE_AXIS},
    }
}


def figure(traces: Sequence[Spec], layout: Spec) -> Spec:
    if layout.get("dragmode") != "select":
        layout = {"modebar": {"remove": ["select", "lasso"]}} | layout
    return {"data": list(traces), "layout": {"template": _TEMPLATE} | layout}


def scatter(mode: str, x: object, y: object, **attributes: object) -> Spec:
    """A scatter trace. The `mode` and the `attributes` are Plotly's."""
    return {"type": "scatter", "mode": mode, "x": x, "y": y} | attributes


def colour_bar(title: str) -> Spec:
    return {"thickness": 12, "outlinewidth": 0, "title": {"text": title, "side": "right"}}


def on_webgl(spec: Spec) -> Spec:
    """The same figure, for a page that redraws its thousands of points on every selection."""
    return spec | {"data": [trace | {"type": "scattergl"} for trace in spec["data"]]}


def plain(text: str) -> str:
    """Text that Plotly will show as it is, taking nothing in it for markup or a template."""
    return html.escape(text, quote=False).replace("%{", "%\u200b{")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def tint(colour: str, towards: str = PAPER) -> str:
    """The colour, faded into the background. WebGL draws translucent colours in another hue."""
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(towards[1:]), strict=True)
    return "#" + bytes(round(0.6 * own + 0.4 * other) for own, other in channels).hex()


def axis_title(text: str) -> Spec:
    return {"title": {"text": text, "standoff": 6}}


def with_unit(text: str, unit: str) -> str:
    return plain(f"{text} ({unit})" if unit else text)


def log_ticks(low: float, high: float) -> Spec:
    """A log axis with few enough ticks that their labels cannot run together."""
    decades = math.log10(high / low) if 0 < low < high else 0
    if decades > 2:
        return {"type": "log", "dtick": math.ceil(decades / 6)}
    steps = (1, 2, 5) if decades > 0.9 else (1, 1.5, 2, 3, 4, 6, 8)
    power = math.floor(math.log10(low)) if low > 0 else 0
    ticks = [step * 10.0**p for p in range(power - 1, power + 4) for step in steps]
    if sum(low <= tick <= high for tick in ticks) < 2:
        return {"type": "log"}
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}
