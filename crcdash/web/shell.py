"""The frame round every page: navigation, the latest runs, and the theme."""

from datetime import datetime
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update

from crcdash.fingerprint import fingerprint
from crcdash.service.store import Entry
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.web.address import Address, address_of
from crcdash.web.run_service import RunService
from crcdash.web.setup.layout import setup_page
from crcdash.web.widgets import aria, link, start_button, status_badge

# Judgements: a prompt page, against the load that each open one puts on the server.
_WATCHING_POLL_MS, _BUSY_POLL_MS, _IDLE_POLL_MS = 600, 1_500, 3_000
_LATEST_RUNS = 8
_PAGES = {
    "": "Set up a run",
    "runs": "All runs",
    "assess": "Risk predictions",
    "playground": "Playground",
    "lesson": "Lesson",
}
_THEME: Any = {
    "primaryColor": "indigo",
    "primaryShade": 8,
    "defaultRadius": "md",
    "fontFamily": "Inter, system-ui, 'Segoe UI', sans-serif",
    "colors": {
        "dark": [
            "#e8ecf2",
            "#c5ccd6",
            "#a9b3c1",
            "#98a3b2",
            "#485261",
            "#343d4a",
            "#252c37",
            "#1d232c",
            "#161b22",
            "#10141a",
        ]
    },
}


def layout(service: RunService) -> dmc.MantineProvider:
    example = start_button("Run the example", "example", fullWidth=True, variant="default")
    navigation = [
        html.Div([html.Img(src="assets/logo.svg", alt=""), "crcdash"], className="brand"),
        html.Div(id="page-list"),
        html.Div([html.H2("Latest runs"), html.Div(id="run-list")], className="latest"),
        html.Div(example, id="first-run", hidden=True),
        dmc.Switch(id="dark", label="Dark theme", size="xs", className="theme"),
    ]
    sidebar = html.Nav(navigation, className="sidebar", **aria(label="Pages and runs"))
    setup = html.Div(setup_page(service), id="setup-page", hidden=True)
    frame = html.Div([sidebar, html.Main([setup, html.Div(id="page")])], className="shell")
    state = [
        dcc.Interval(id="poll", interval=_IDLE_POLL_MS),
        *(dcc.Store(id=name) for name in ("address", "place", "listed", "shown", "event")),
    ]
    return dmc.MantineProvider([*state, frame], theme=_THEME, id="theme")


def register(app: Dash, service: RunService) -> None:
    app.clientside_callback(
        ClientsideFunction("theme", "choose"),
        Output("theme", "forceColorScheme"),
        Output("dark", "checked"),
        Input("dark", "checked"),
    )

    @app.callback(
        Output("page-list", "children"),
        Output("run-list", "children"),
        Output("first-run", "hidden"),
        Output("listed", "data"),
        Output("poll", "interval"),
        Input("poll", "n_intervals"),
        Input("place", "data"),
        State("listed", "data"),
        prevent_initial_call=True,
    )
    def list_runs(_: int, place: str, listed: str | None) -> Any:
        address, entries = Address.parse(place), service.store.entries(_LATEST_RUNS)
        on_show = service.store.entry(address["run"])
        places = service.store.places()
        fields = [vars(entry) for entry in (*entries, on_show) if entry]
        listing = fingerprint(place, places, fields)
        if listing == listed:
            return no_update
        current = None if address["run"] else address["page"]
        pages = [link(text, address_of(page=p), "page", p == current) for p, text in _PAGES.items()]
        rows = [_row(entry, entry == on_show, places.get(entry.id)) for entry in entries]
        empty = html.P("None yet. The example takes under a minute.", className="muted")
        pace = _BUSY_POLL_MS if any(entry.is_active for entry in entries) else _IDLE_POLL_MS
        if on_show and on_show.is_active:
            pace = _WATCHING_POLL_MS
        return pages, rows or empty, bool(rows), listing, pace


def about(entry: Entry) -> str:
    when = datetime.fromtimestamp(entry.created)
    return f"{CRITERION_LABELS[entry.criterion]} · {entry.preset} · {when.day} {when:%b %H:%M}"


def _row(entry: Entry, is_current: bool, place: int | None) -> html.A:
    parts = [
        html.Div([html.Span(entry.title, className="title"), status_badge(entry, place)]),
        html.Small(about(entry), title=entry.started_by and f"Started by {entry.started_by}"),
    ]
    if entry.status == "running":
        parts.append(html.Progress(value=str(entry.fraction), **aria(label="Progress")))
    return link(parts, address_of(run=entry.id), "run", is_current)
