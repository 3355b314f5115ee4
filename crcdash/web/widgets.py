"""Small parts that several pages use."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from crcdash.figures.style import GRAPH_CONFIG, Spec
from crcdash.runs.store import Entry

_STATUS_COLOURS = {"running": "indigo", "done": "teal", "failed": "red", "interrupted": "red"}


def graph(id: str, figure: Spec | None = None, height: str | None = None) -> dcc.Graph:
    """Every graph is made here, so that none has the button that uploads it."""
    blank: Spec = {"layout": {"xaxis": {"visible": False}, "yaxis": {"visible": False}}}
    figure = figure or blank
    style = {"height": height or figure["layout"]["height"]}
    return dcc.Graph(id=id, figure=figure, config=GRAPH_CONFIG, style=style)  # type: ignore[arg-type]


def card(title: str, *children: Any, about: Any = None, beside: Any = None) -> html.Section:
    heading = html.Header([html.H2(title), beside])
    explanation = html.P(about, className="muted") if about else None
    return html.Section([heading, explanation, *children], className="card")


def choice(id: Any, label: str, options: Mapping[Any, str], value: str, **look: Any) -> html.Div:
    control = dmc.SegmentedControl(
        id=id,
        data=[{"value": key, "label": text} for key, text in options.items()],
        value=value,
        size="xs",
        **{"aria-label": label} | look,
    )
    return html.Div([html.Span(label, className="label"), control], className="choice")


def table(headers: Sequence[Any], rows: Iterable[Sequence[Any]]) -> html.Table:
    """The first cell of each row names it; the rest are figures."""
    head = html.Thead(html.Tr([html.Th(header, scope="col") for header in headers]))
    body = [html.Tr([html.Th(name, scope="row"), *map(html.Td, cells)]) for name, *cells in rows]
    return html.Table([head, html.Tbody(body)], className="figures")


def status_badge(entry: Entry) -> dmc.Badge:
    colour = _STATUS_COLOURS.get(entry.status, "gray")
    return dmc.Badge(entry.status, color=colour, variant="light", size="sm")


def message(title: str, text: Any, *actions: Any) -> html.Div:
    """An empty or an error state."""
    return html.Div(
        [html.H2(title), html.P(text, className="muted"), *actions], className="card message"
    )
