"""From the address to a page, to its content, and from its figures' events back to the address."""

import hashlib
import pickle
from typing import Any

from dash import (
    ALL,
    MATCH,
    ClientsideFunction,
    Dash,
    Input,
    Output,
    State,
    ctx,
    dcc,
    no_update,
    set_props,
)

from crcdash.errors import InputError
from crcdash.reporting.figures.dark import darkened
from crcdash.study.study import Study
from crcdash.web.address import Address, address_of
from crcdash.web.assess import page as assess
from crcdash.web.page import Event, Page, PageContext
from crcdash.web.pages import compare, lesson, playground, run, runs
from crcdash.web.run_service import RunService
from crcdash.web.widgets import message

_PAGES = {
    "runs": runs.PAGE,
    "compare": compare.PAGE,
    "assess": assess.PAGE,
    "playground": playground.PAGE,
    "lesson": lesson.PAGE,
}


def _page_at(address: Address) -> Page | None:
    """None is the set-up page, which is only ever hidden so that it keeps what was typed."""
    return run.PAGE if address["run"] else _PAGES.get(address["page"])


def register(app: Dash, service: RunService) -> None:
    app.clientside_callback(
        "() => location.search", Output("address", "data"), Input("theme", "id")
    )
    # The place is the part of the address that decides the layout.
    app.clientside_callback(
        ClientsideFunction("address", "place"),
        Output("place", "data"),
        Input("address", "data"),
        State("place", "data"),
    )
    field = {"type": "address-field", "name": MATCH, "default": MATCH}
    app.clientside_callback(
        ClientsideFunction("address", "syncField"),
        Output(field, "value"),
        Input(field, "value"),
        Input("address", "data"),
        State(field, "id"),
        prevent_initial_call=True,
    )

    @app.callback(
        Output("page", "children"),
        Output("setup-page", "hidden"),
        Output("shown", "data"),
        Input("listed", "data"),
        State("place", "data"),
        State("address", "data"),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def lay_out(_: str, place: str, search: str, shown: dict | None) -> Any:
        address = Address.parse(search)
        entry, page = service.store.entry(address["run"]), _page_at(address)
        about = entry and [entry.status, entry.name, entry.note]
        wanted = {"place": place, "run": address["run"], "about": about}
        if wanted == shown:
            return no_update
        if page is None:
            return None, False, wanted
        try:
            layout = page.layout(PageContext(service, address))
        except InputError as error:
            return message("This cannot be shown", str(error)), True, wanted
        stores = [dcc.Store(id="laid-out", data=place), dcc.Store(id="filled", data={})]
        return [*stores, *layout], True, wanted

    @app.callback(
        Output({"type": "figure", "name": ALL}, "figure"),
        Output({"type": "slot", "name": ALL}, "children"),
        Output({"type": "figure", "name": ALL}, "style"),
        Output("filled", "data"),
        Input("laid-out", "data"),
        Input("address", "data"),
        Input("place", "data"),
        Input("theme", "forceColorScheme"),
        State("filled", "data"),
    )
    def fill(laid_out: str, search: str, place: str, theme: str, filled: dict[str, str]) -> Any:
        address = Address.parse(search)
        page = _page_at(address)
        if page is None or laid_out != place:
            return no_update
        content = page.content(PageContext(service, address))
        # What has not changed is neither sent nor drawn again.
        digests = {
            name: hashlib.sha1(pickle.dumps((theme, part))).hexdigest()
            for name, part in content.items()
        }
        fresh = {name: part for name, part in content.items() if digests[name] != filled.get(name)}
        figures, slots = (
            [fresh.get(o["id"]["name"], no_update) for o in outputs]
            for outputs in ctx.outputs_list[:2]
        )
        heights = [isinstance(spec, dict) and spec["layout"].get("height") for spec in figures]
        styles = [{"height": height} if height else no_update for height in heights]
        return darkened(figures) if theme == "dark" else figures, slots, styles, digests

    @app.callback(
        Output("address", "data", allow_duplicate=True),
        Input("event", "data"),
        State("address", "data"),
        prevent_initial_call=True,
    )
    def react(event: Event, search: str) -> Any:
        address = Address.parse(search)
        page = _page_at(address)
        after = page and page.react(PageContext(service, address), event)
        return after.search if after else no_update

    @app.callback(
        Output("address", "data", allow_duplicate=True),
        Input({"type": "start", "study": ALL, "label": ALL}, "n_clicks"),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def start(_: list, shown: dict) -> Any:
        if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"]:
            return no_update
        examples = service.examples | {"example": Study(name="Example", criterion="both")}
        study = examples.get(ctx.triggered_id["study"]) or service.store.study(shown["run"])
        try:
            return address_of(run=service.start(study)).search
        except InputError as error:
            set_props("page", {"children": message("This run cannot be started", str(error))})
            return no_update
