"""The frame round every page: the list of runs, and which page the address shows."""

from datetime import datetime
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html, no_update

from crcdash.fingerprint import fingerprint
from crcdash.runs.store import Entry
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.web.address import Address
from crcdash.web.library import Library
from crcdash.web.setup.layout import setup_page
from crcdash.web.widgets import status_badge

_BUSY_POLL_MS, _IDLE_POLL_MS = 600, 3_000
_RUNS_A_PAGE = 40
_THEME: Any = {
    "primaryColor": "indigo",
    "primaryShade": 8,
    "defaultRadius": "md",
    "fontFamily": "Inter, system-ui, 'Segoe UI', sans-serif",
}


def layout(library: Library) -> dmc.MantineProvider:
    brand = html.Div([html.Img(src="assets/logo.svg", alt=""), "crcdash"], className="brand")
    sidebar = html.Nav(
        [
            brand,
            dcc.Link("Set up a run", href=Address().search, className="new-run"),
            html.H2("Runs"),
            html.Div(id="run-list"),
            dmc.Button(
                "Show older runs", id="older-runs", variant="subtle", size="xs", display="none"
            ),
        ],
        className="sidebar",
    )
    pages = html.Main(
        [html.Div(setup_page(library), id="setup-page", hidden=True), html.Div(id="run-page")]
    )
    state = [
        dcc.Location(id="address", refresh=False),
        dcc.Interval(id="poll", interval=_IDLE_POLL_MS),
        dcc.Store(id="listed"),
        dcc.Store(id="shown"),
    ]
    return dmc.MantineProvider(
        [*state, html.Div([sidebar, pages], className="shell")], theme=_THEME
    )


def register(app: Dash, library: Library) -> None:
    @app.callback(
        Output("run-list", "children"),
        Output("listed", "data"),
        Output("poll", "interval"),
        Output("older-runs", "display"),
        Input("poll", "n_intervals"),
        Input("address", "search"),
        Input("older-runs", "n_clicks"),
        State("listed", "data"),
    )
    def list_runs(_: int, search: str, pages: int | None, listed: str | None) -> Any:
        most = _RUNS_A_PAGE * (1 + (pages or 0))
        entries, current = library.store.entries(most + 1), Address.parse(search).run
        listing = fingerprint(current, [vars(entry) for entry in entries])
        if listing == listed:
            return no_update
        rows = [_row(entry, entry.id == current) for entry in entries[:most]]
        empty = html.P("None yet. Your runs will be kept here.", className="muted")
        busy = any(entry.is_active for entry in entries)
        more = "block" if len(entries) > most else "none"
        return rows or empty, listing, _BUSY_POLL_MS if busy else _IDLE_POLL_MS, more

    @app.callback(
        Output("shown", "data"),
        Output("setup-page", "hidden"),
        Input("address", "search"),
        Input("listed", "data"),
        State("shown", "data"),
    )
    def choose_page(search: str, _: str, shown: dict | None) -> Any:
        # The set-up page is only hidden, so that it keeps what was typed.
        address = Address.parse(search)
        entry = library.store.entry(address.run)
        wanted = {"run": address.run, "search": address.search, "status": entry and entry.status}
        return no_update if wanted == shown else (wanted, bool(address.run))


def _row(entry: Entry, is_current: bool) -> dcc.Link:
    when = datetime.fromtimestamp(entry.created)
    details = f"{CRITERION_LABELS[entry.criterion]} · {entry.preset} · {when.day} {when:%b %H:%M}"
    parts = [
        html.Div([html.Span(entry.title, className="title"), status_badge(entry)]),
        html.Small(details),
    ]
    if entry.status == "running":
        parts.append(
            dmc.Progress(value=100 * entry.fraction, size="xs", mt=4, **{"aria-label": "Progress"})
        )
    return dcc.Link(
        parts, href=Address(entry.id).search, className="run current" if is_current else "run"
    )
