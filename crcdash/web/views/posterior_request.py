"""Asking for a finished run's posterior, and for the standard errors that it needs."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, html, no_update

from crcdash.errors import InputError
from crcdash.io.numerals import parse_number
from crcdash.reporting.posterior_verdict import DIFFERENCE
from crcdash.study.targets import Target
from crcdash.web.address import address_of
from crcdash.web.page import PageContext
from crcdash.web.run_service import RunService
from crcdash.web.widgets import card, muted


def layout(context: PageContext) -> html.Section:
    run = context.run
    if not context.service.can_start_again(context.address["run"]):
        how = (
            "It cannot be started from here. Run its study again with --posterior, or "
            "with posterior=True in Python."
        )
        return card("No posterior yet", html.P(DIFFERENCE), muted(how))
    fields = [
        dmc.TextInput(
            id={"type": "asked-se", "name": output.key},
            label=f"Standard error of {output.label} ({output.target:g}{output.unit})",
            size="xs",
        )
        for output in run.outputs
        if output.group and not output.standard_error
    ]
    asking = (
        "A posterior needs to know how uncertain each target is, and that cannot be guessed. Give "
        "each in the target's own units."
    )
    priors = "uniform within the bounds; for others, reuse the settings and upload a table of them"
    if run.study.priors:
        priors = "the study's"
    how = "This starts a new run, on the cached simulations and surrogates."
    return card(
        "No posterior yet",
        html.P(DIFFERENCE),
        muted(asking) if fields else None,
        html.Div(fields, className="field-grid"),
        html.P(id="posterior-error", className="error lines", role="alert"),
        html.Div(dmc.Button("Draw the posterior", id="draw-posterior")),
        muted(f"{how} Its priors are {priors}."),
    )


def _with_error(target: Target, text: str | None) -> Target:
    try:
        if (error := parse_number(text or "")) <= 0:
            raise ValueError("must be above 0")
    except ValueError as problem:
        raise InputError({f"The standard error of {target.key}": str(problem)}) from None
    return target.model_copy(update={"se": error})


def register(app: Dash, service: RunService) -> None:
    @app.callback(
        Output("address", "data", allow_duplicate=True),
        Output("posterior-error", "children"),
        Input("draw-posterior", "n_clicks"),
        State({"type": "asked-se", "name": ALL}, "id"),
        State({"type": "asked-se", "name": ALL}, "value"),
        State("shown", "data"),
        running=[(Output("draw-posterior", "loading"), True, False)],
        prevent_initial_call=True,
    )
    def start(clicks: int | None, ids: list[dict], typed: list[str | None], shown: dict) -> Any:
        if not clicks:
            return no_update
        study = service.store.study(shown["run"])
        errors = {id["name"]: text for id, text in zip(ids, typed, strict=True)}
        try:
            targets = [
                _with_error(t, errors[t.key]) if t.key in errors else t for t in study.targets or ()
            ]
            run_id = service.start(study.changed(targets=targets, posterior=True))
            return address_of(run=run_id, view="posterior").search, None
        except InputError as error:
            return no_update, str(error)
