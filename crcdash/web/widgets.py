"""Small parts that several pages use."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from crcdash.calibration.run import Run
from crcdash.reporting.cautions import cautions_of
from crcdash.reporting.figures.style import GRAPH_CONFIG, figure
from crcdash.service.store import Entry
from crcdash.web.address import Address
from crcdash.web.glossary import explained
from crcdash.web.login import visitor

# Each graph has buttons of its own for saving it.
_CONFIG: Any = GRAPH_CONFIG | {
    "modeBarButtonsToRemove": ["toImage", *GRAPH_CONFIG["modeBarButtonsToRemove"]]
}
_CLEAR = {"paper_bgcolor": "rgba(0,0,0,0)", "plot_bgcolor": "rgba(0,0,0,0)"}
_NO_AXES = {"xaxis": {"visible": False}, "yaxis": {"visible": False}}
_COMPUTING = {"text": "Computing…", "showarrow": False, "font": {"color": "#7D8794"}}
_BLANK = figure([], {"annotations": [_COMPUTING], **_NO_AXES, **_CLEAR})


def aria(**attributes: object) -> Any:
    return {f"aria-{name}": value for name, value in attributes.items()}


def graph(name: str, label: str, height: str | None = None, id: Any = None) -> html.Figure:
    """Every graph is made here, so that none has the button that uploads it.

    Without a `height`, it takes its figure's.
    """
    id = id or {"type": "figure", "name": name}
    plot = dcc.Graph(id=id, figure=_BLANK, config=_CONFIG, style={"height": height or 374})
    saves = [
        html.Button(form, value=form.lower(), **aria(label=f"Save {label} as {form}"))
        for form in ("SVG", "PNG")
    ]
    parts = [plot, html.Div(saves, className="save-figure")]
    return html.Figure(parts, id=name, **aria(label=label))


def slot(name: str, className: str = "") -> html.Div:  # noqa: N803
    return html.Div(html.Div(id={"type": "slot", "name": name}, className=className), id=name)


def card(title: Any, *children: Any, about: Any = None, beside: Any = None) -> html.Section:
    heading = html.Header([html.H2(explained(title)), beside])
    return html.Section([heading, about and muted(about), *children], className="card")


def stack(*children: Any, **more: Any) -> html.Div:
    return html.Div(list(children), className="stack", **more)


def small_button(label: str, id: Any, **more: Any) -> dmc.Button:
    return dmc.Button(label, id=id, variant="default", size="xs", **more)


def dialog(title: str, id: str, body: html.Div, **more: Any) -> dmc.Modal:
    return dmc.Modal(body, id=id, title=title, closeButtonProps=aria(label="Close"), **more)


def labelled(label: str, control: Any, **more: Any) -> html.Div:
    name = html.Span(explained(label), className="label")
    return html.Div([name, control], className="choice", **more)


def option_list(options: Mapping[Any, str]) -> Any:
    """Labels by value, as Mantine's controls take them."""
    return [{"value": value, "label": label} for value, label in options.items()]


def muted(text: Any) -> html.P:
    return html.P(explained(text), className="muted")


def page_heading(title: Any, about: Any, *actions: Any) -> html.Header:
    words = html.Div([html.H1(title) if isinstance(title, str) else title, muted(about)])
    return html.Header([words, html.Div(actions, className="row")], className="page-heading")


def link(
    label: Any, address: Address, look: str = "", current: bool = False, **more: Any
) -> html.A:
    """`assets/address.js` follows it without loading the page again."""
    more |= aria(current=str(current).lower())
    return html.A(label, href=address.search, className=look, **more)


def tick(label: str, address: Address, is_ticked: bool) -> html.A:
    """A link that looks like a check box."""
    return link("☑" if is_ticked else "☐", address, "tick", is_ticked, **aria(label=label))


def switch(
    label: str, address: Address, name: str, options: Mapping[Any, str], current: str
) -> Any:
    """A choice for one field of the address."""
    if len(options) < 2:
        return None
    links = [
        link(text, address.changed(**{name: key}), current=key == current)
        for key, text in options.items()
    ]
    return labelled(label, html.Div(links, className="switch"), role="group", **aria(label=label))


def _field_id(name: str, default: object) -> dict[str, object]:
    return {"type": "address-field", "name": name, "default": default}


def slider(label: str, address: Address, name: str, default: float, **scale: Any) -> dmc.Slider:
    """A number in the address, which follows the thumb. `scale` has its min, max and step."""
    value = address.number(name, default, scale["min"], scale["max"])
    return dmc.Slider(
        id=_field_id(name, default), value=value, thumbLabel=label, updatemode="drag", **scale
    )


def select(
    label: str, address: Address, name: str, options: Mapping[str, str], default: str, **look: Any
) -> Any:
    control = dmc.Select(
        id=_field_id(name, default),
        data=option_list(options),
        value=address.choice(name, options, default),
        allowDeselect=False,
        size="xs",
        **aria(label=label) | look,
    )
    return labelled(label, control)


def search_box(label: str, address: Address, name: str) -> dmc.TextInput:
    return dmc.TextInput(
        id=_field_id(name, ""), value=address[name], placeholder=label, w=320, **aria(label=label)
    )


def table(label: str, headers: Sequence[Any], rows: Iterable[Sequence[Any]]) -> html.Div:
    """The first cell of each row names it; the rest are figures."""
    head = html.Thead(html.Tr([html.Th(explained(header), scope="col") for header in headers]))
    body = [html.Tr([html.Th(name, scope="row"), *map(html.Td, cells)]) for name, *cells in rows]
    grid = html.Table([head, html.Tbody(body)], className="figures")
    return html.Div(grid, className="scroll", tabIndex=0, role="group", **aria(label=label))


def download(label: str, address: Address, name: str) -> html.A:
    """One of a run's files or tables, for what the address selects."""
    href = f"runs/{address['run']}/{name}{address.search}"
    return html.A(label, href=href, download=name, className="download", title=name)


def start_button(label: str, study: str, **look: Any) -> dmc.Button:
    """Starts the "example", the "same" study as the run on show, or a "<model>:<example>"."""
    look |= {"disabled": not visitor().may_start_runs}
    return dmc.Button(label, id={"type": "start", "study": study, "label": label}, **look)


def findings(sentences: Iterable[str]) -> html.Ul:
    return html.Ul([html.Li(sentence) for sentence in sentences], className="findings")


def cautions(run: Run) -> html.Ul:
    return findings(cautions_of(run))


def status_badge(entry: Entry, place: int | None = None) -> html.Span:
    words = f"queued #{place}" if place else entry.status
    return html.Span(words, className=f"badge {entry.status}")


def message(title: str, text: Any, *actions: Any) -> html.Div:
    """An empty or an error state."""
    parts = [html.H2(title), html.P(text, className="muted"), *actions]
    return html.Div(parts, className="card message")
