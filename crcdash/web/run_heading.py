"""A run's title, and what can be done with the run as a whole."""

import secrets
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, no_update, set_props

from crcdash.errors import InputError
from crcdash.models.external.study import has_tables_of_runs
from crcdash.models.protocol import model_of
from crcdash.reporting.exports import RUN_AGAIN
from crcdash.service.store import MAX_NOTE_LENGTH, Entry
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.study.study import Study
from crcdash.web.address import address_of
from crcdash.web.login import visitor
from crcdash.web.page import PageContext
from crcdash.web.run_service import RunService
from crcdash.web.setup.layout import study_form
from crcdash.web.views import posterior_request
from crcdash.web.widgets import (
    dialog,
    download,
    muted,
    page_heading,
    small_button,
    stack,
    status_badge,
)

_EXPORTS = {
    "report.html": "Figures, fits and methods, in one file that opens offline",
    "fits.csv": "The verified fits",
    "front.csv": "The front, as predicted and as simulated",
    "posterior.csv": "Equally weighted draws",
    "summary.json": "The main figures",
    "run.npz": "The whole run, for another crcdash to import",
    "study.toml": ["The study. To run it again: ", html.Code(RUN_AGAIN)],
}


def _facts(study: Study) -> list[str]:
    sizes, source = study.settings, model_of(study).describe(study)[:80]
    if sizes.size_in_words:
        source = f"{sizes.training_sets:,} training sets of {sizes.size_in_words}"
    return [
        " and ".join(CRITERION_LABELS[criterion] for criterion in study.criteria),
        source,
        f"{sizes.replications} × {sizes.population:,} sets searched",
        f"seed {study.seed}",
    ]


def layout(context: PageContext, entry: Entry) -> html.Div:
    try:
        study = context.service.store.study(entry.id)
        facts = _facts(study)
    except InputError:
        study, facts = Study(), ["The record of its settings is damaged"]
    if entry.started_by:
        facts.append(f"started by {entry.started_by}")
    is_own = visitor().may_change(entry.started_by)
    actions: list[Any] = [small_button("Name and note", "edit-run")] if is_own else []
    if context.service.can_start_again(entry.id):
        label = "Bring results back" if has_tables_of_runs(study) else "Reuse settings"
        actions.append(small_button(label, "reuse-run"))
    if is_own and not entry.is_active:
        actions.append(small_button("Delete", "delete-run"))
    if entry.status == "done":
        files = [
            html.Li([download(name, address_of(run=entry.id), name), muted(about)])
            for name, about in _EXPORTS.items()
            if name != "posterior.csv" or study.posterior
        ]
        actions.append(html.Details([html.Summary("Export"), html.Ul(files)], className="menu"))
    title = html.Div([html.H1(entry.title), status_badge(entry)], className="row")
    note = html.P(entry.note, className="note") if entry.note else None
    return html.Div([page_heading(title, " · ".join(facts), *actions), note, *_dialogs(entry)])


def _dialogs(entry: Entry) -> list[dmc.Modal]:
    edit = stack(
        dmc.TextInput(id="run-name", label="Name", value=entry.name, placeholder=entry.title),
        dmc.Textarea(
            id="run-note",
            label="Note",
            value=entry.note,
            autosize=True,
            minRows=3,
            maxRows=12,
            description=f"Up to {MAX_NOTE_LENGTH:,} characters",
        ),
        html.P(id="edit-error", className="error", role="alert"),
        dmc.Button("Save", id="save-run"),
    )
    warning = " and its results for everybody. It cannot be undone."
    delete = stack(
        html.P(["This removes ", html.B(entry.title), warning]),
        dmc.Button("Delete this run", id="confirm-delete", color="red.9"),
    )
    return [
        dialog("Name and note", "edit-dialog", edit),
        dialog("Delete this run?", "delete-dialog", delete),
    ]


def register(app: Dash, service: RunService) -> None:
    posterior_request.register(app, service)
    for action in ("edit", "delete"):
        app.clientside_callback(
            "clicks => Boolean(clicks)",
            Output(f"{action}-dialog", "opened"),
            Input(f"{action}-run", "n_clicks", allow_optional=True),
            prevent_initial_call=True,
        )

    @app.callback(
        Output("edit-error", "children"),
        Input("save-run", "n_clicks"),
        State("run-name", "value"),
        State("run-note", "value"),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def save(clicks: int | None, name: str, note: str, shown: dict) -> Any:
        if not clicks:
            return no_update
        try:
            service.describe(shown["run"], name or "", note or "")
        except InputError as error:
            return str(error)
        set_props("edit-dialog", {"opened": False})
        set_props("poll", {"n_intervals": -clicks})
        return None

    @app.callback(
        Output("address", "data", allow_duplicate=True),
        Input("confirm-delete", "n_clicks"),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def delete(clicks: int | None, shown: dict) -> Any:
        if not clicks:
            return no_update
        service.delete(shown["run"])
        return address_of(page="runs").search

    @app.callback(
        Output("study-form", "children", allow_duplicate=True),
        Output("address", "data", allow_duplicate=True),
        Input("reuse-run", "n_clicks"),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def reuse(clicks: int | None, shown: dict) -> Any:
        if not clicks or not service.can_start_again(shown["run"]):
            return no_update
        study = service.store.study(shown["run"])
        return study_form(service, study, key=secrets.token_hex(4)), address_of().search
