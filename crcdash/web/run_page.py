"""A run's page: its heading, then its progress, its views or the reason that it has none."""

from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update

from crcdash.errors import InputError
from crcdash.runs.export import TEXT_FILES
from crcdash.runs.store import Entry
from crcdash.simulators.colon.studies import CONFLICTING
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.study.study import Study
from crcdash.web import progress_panel
from crcdash.web.address import Address
from crcdash.web.library import Library
from crcdash.web.views import fits, front, parameters, risk_factors, search, surrogates
from crcdash.web.widgets import message, status_badge
from crcdash.wording import duration

_VIEWS = {
    "front": ("Pareto front", front.layout),
    "fits": ("Fits", fits.layout),
    "parameters": ("Parameters", parameters.layout),
    "risk-factors": ("Risk factors", risk_factors.layout),
    "search": ("Search", search.layout),
    "surrogates": ("Surrogate check", surrogates.layout),
}
_WHY_NO_RESULT = {
    "cancelled": "Simulations that it finished are cached, so running it again will reuse them.",
    "interrupted": "The command or script that started it has stopped answering.",
}


def register(app: Dash, library: Library) -> None:
    progress_panel.register(app, library)

    @app.callback(Output("run-page", "children"), Input("shown", "data"), prevent_initial_call=True)
    def show_run(shown: dict) -> Any:
        if not shown["run"]:
            return None
        entry = library.store.entry(shown["run"])
        if entry is None:
            return message("No such run", "This address names a run that is not kept here.")
        try:
            study = library.store.study(entry.id)
            return [_heading(entry, study), *_body(library, entry, Address.parse(shown["search"]))]
        except InputError as error:
            return message("This run cannot be opened", str(error))

    @app.callback(
        Output("address", "search", allow_duplicate=True),
        Input({"type": "start", "study": ALL}, "n_clicks"),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def start_from_page(clicks: list[int | None], shown: dict) -> Any:
        if not any(clicks):
            return no_update
        which = ctx.triggered_id["study"]
        study = library.store.study(shown["run"]) if which == "same" else CONFLICTING
        return Address(library.start(study)).search


def _heading(entry: Entry, study: Study) -> html.Header:
    sizes = study.settings
    facts = [
        " and ".join(CRITERION_LABELS[criterion] for criterion in study.criteria),
        f"{sizes.training_sets:,} training sets of {sizes.cohort:,} people",
        f"{sizes.replications} × {sizes.population:,} sets searched",
        f"seed {study.seed}",
    ]
    actions = []
    if entry.status == "done":
        facts.append(f"took {duration(entry.seconds or 0)}")
        actions = [
            html.A(name, href=f"runs/{entry.id}/{name}", download=name, className="download")
            for name in TEXT_FILES
        ]
    title = html.Div([html.H1(entry.title), status_badge(entry)], className="row")
    about = html.Div([title, html.P(" · ".join(facts), className="muted")])
    return html.Header([about, html.Div(actions, className="row")], className="page-heading")


def _body(library: Library, entry: Entry, address: Address) -> list[Any]:
    if entry.is_active:
        return [progress_panel.layout()]
    if entry.status != "done":
        again = dmc.Button("Run it again", id={"type": "start", "study": "same"})
        title = "This run failed" if entry.status == "failed" else f"This run was {entry.status}"
        return [message(title, entry.error or _WHY_NO_RESULT[entry.status], again)]
    view = address.view if address.view in _VIEWS else next(iter(_VIEWS))
    tabs = [
        dcc.Link(
            label,
            href=replace(address, view=key).search,
            className="current" if key == view else "",
        )
        for key, (label, _) in _VIEWS.items()
    ]
    content = _VIEWS[view][1](library.run(entry.id), address)
    return [
        html.Nav(tabs, className="tabs"),
        html.Div(content, className="stack", key=address.search),
    ]
