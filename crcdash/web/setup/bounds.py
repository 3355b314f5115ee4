"""The parameters' bounds: a slider, two fields and a box to fix each one."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import MATCH, ClientsideFunction, Dash, Input, Output, State, dcc, html

from crcdash.study.parameters import Parameter
from crcdash.web.setup.controls import text
from crcdash.web.setup.form import each
from crcdash.web.widgets import aria


def parameter_rows(parameters: Sequence[Parameter], bounds: Mapping[str, Any]) -> html.Div:
    groups = [
        html.Fieldset(
            [html.Legend(group) if group else None, *(_row(p, bounds.get(p.name)) for p in members)]
        )
        for group, members in groupby(parameters, lambda p: p.group)
    ]
    return html.Div(groups, className="groups")


def _row(parameter: Parameter, bound: Any) -> html.Div:
    name, label, (least, most) = parameter.name, parameter.title, parameter.default_bounds
    starts_fixed = parameter.is_optional or least == most
    if bound is None:
        bound = parameter.default if starts_fixed else (least, most)
    is_fixed = not isinstance(bound, tuple)
    low, high = (least, most) if is_fixed else bound
    is_relative = parameter.has_default and (2 * least, most) == (parameter.default, 4 * least)
    track: dict[str, Any] = {"least": least, "most": most, "log": parameter.log or is_relative}
    slider = dmc.RangeSlider(
        id={"type": "slider", "name": name},
        min=-1,
        max=1,
        step=0.01,
        minRange=0.02,
        value=_positions((low, high), **track),
        marks=[{"value": 0}] if is_relative else [],
        label={"function": "timesDefault" if is_relative else "noLabel"},
        size="sm",
        thumbFromLabel=f"{label}, lower bound",
        thumbToLabel=f"{label}, upper bound",
    )
    if parameter.has_default:
        default = f"{name} · {parameter.default:g} {parameter.unit}".strip()
        words = html.Div([parameter.label, html.Small(default, title="Name and default")])
        names = [html.Span(parameter.symbol, className="symbol"), words]
    else:
        names = [html.Span(), html.Div([name, html.Small("log scale") if parameter.log else None])]
    fixed_at = bound if is_fixed else parameter.default
    parts = [
        *names,
        html.Div(slider, className="slider"),
        text("low", name, low, className="when-free", **aria(label=f"{label}, from")),
        text("high", name, high, className="when-free", **aria(label=f"{label}, to")),
        text(
            "fixed-at", name, fixed_at, className="when-fixed", **aria(label=f"{label}, fixed at")
        ),
        dmc.Checkbox(id=each("fixed", name), label="Fix", checked=is_fixed, size="xs", radius="sm"),
        html.Div(id=each("bound-error", name), className="error", role="alert"),
        html.Div(id=each("bound-note", name), className="bound-note", role="status"),
        dcc.Store(id=each("track", name), data=track | {"fixed": starts_fixed}),
    ]
    return html.Div(parts, className="parameter", id=f"parameter-{name}")


def _positions(ends: tuple[Any, Any], least: float, most: float, log: bool) -> list[float]:
    try:
        values = np.clip(np.array([least, most, *ends], float), least, most)
    except ValueError:  # text that is still being corrected
        return [-1, 1]
    values = np.log(values) if log else values
    return (2 * (values[2:] - values[0]) / ((values[1] - values[0]) or 1) - 1).round(6).tolist()


def register(app: Dash) -> None:
    app.clientside_callback(
        ClientsideFunction("bounds", "syncBounds"),
        Output(each("slider", MATCH), "value"),
        Output(each("low", MATCH), "value"),
        Output(each("high", MATCH), "value"),
        Output(each("fixed-at", MATCH), "value"),
        Output(each("fixed", MATCH), "checked"),
        Input(each("slider", MATCH), "value"),
        Input(each("low", MATCH), "value"),
        Input(each("high", MATCH), "value"),
        Input("reset-bounds", "n_clicks"),
        State(each("track", MATCH), "data"),
        prevent_initial_call=True,
    )
