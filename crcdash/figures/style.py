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

GROUP_COLOURS = {"sse": "#0072B2", "poisson": "#D55E00", "fits": "#009E73"}
GROUP_LABELS = CRITERION_LABELS | {"fits": "Verified fits"}
DESIGN_COLOURS = {"training": "#7D8794", "test": "#B0568A"}
INK = "#1F2733"
MUTED = "#5B6675"
RULE = "#E4E8EE"
DEFAULT_LINE = {"color": INK, "width": 1.5, "dash": "dash"}
TARGET_LINE = {"color": INK, "width": 2}
LIMIT_LINE = {"color": MUTED, "width": 1.5, "dash": "dot"}

GRAPH_CONFIG = {
    "showSendToCloud": False,  # that button uploads the figure to Plotly's servers
    "displaylogo": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "resetCameraLastSave3d"],
}

_AXIS = {
    "gridcolor": RULE,
    "zeroline": False,
    "tickfont": {"size": 11, "color": MUTED},
    "title": {"font": {"size": 12, "color": MUTED}},
    "exponentformat": "power",
}
_FLAT_AXIS = _AXIS | {"showline": True, "linecolor": "#B9C1CC", "ticks": ""}
_SCENE_AXIS = _AXIS | {"showbackground": True, "backgroundcolor": "#F6F8FA", "showspikes": False}
_TEMPLATE = {
    "layout": {
        "font": {"family": "Inter, system-ui, 'Segoe UI', sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "#FFFFFF",
        "plot_bgcolor": "#FFFFFF",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#FFFFFF", "font": {"color": INK}, "align": "left"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
        "xaxis": _FLAT_AXIS,
        "yaxis": _FLAT_AXIS,
        "scene": {"xaxis": _SCENE_AXIS, "yaxis": _SCENE_AXIS, "zaxis": _SCENE_AXIS},
    }
}


def figure(traces: Sequence[Spec], layout: Spec) -> Spec:
    return {"data": list(traces), "layout": {"template": _TEMPLATE} | layout}


def plain(text: str) -> str:
    """Text that Plotly will show as it is, taking nothing in it for markup or a template."""
    return html.escape(text, quote=False).replace("%{", "%\u200b{")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white. WebGL draws translucent colours in another hue."""
    return "#" + bytes(round(255 - strength * (255 - c)) for c in bytes.fromhex(colour[1:])).hex()


def legend_entry(name: str, **look: Any) -> Spec:
    """A trace with no points, to explain a line or a shape."""
    return {"type": "scatter", "x": [None], "y": [None], "name": name, "mode": "lines"} | look


def axis_title(text: str) -> Spec:
    return {"title": {"text": text, "standoff": 6}}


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
