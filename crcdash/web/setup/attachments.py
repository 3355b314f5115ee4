"""The priors and the life table: small tables that a study carries, and how each was read."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, html, no_update

from crcdash.study.priors import Prior
from crcdash.web.setup.controls import kept, small_button, upload_button
from crcdash.web.setup.form import each
from crcdash.web.widgets import muted, table

_NO_PRIORS = (
    "Priors are uniform within the bounds. A table of others needs the columns name and "
    "distribution (uniform, log-uniform, normal or fixed), and may have mean, sd, min and max."
)
_NO_LIFE_TABLE = (
    "Deaths from other causes follow a US life table. Yours needs every age from 0 to 99, with "
    "the columns male and female, or with qx or mx in a file for each sex."
)


def priors_attachment(priors: dict[str, Any] | None) -> html.Div:
    return _attachment("priors", priors, upload_button("Upload priors", "priors"))


def life_table_attachment(life_table: dict[str, Any] | None) -> html.Div:
    year = dmc.TextInput(
        id="life_table-year",
        placeholder="Year, if it has several",
        size="xs",
        **{"aria-label": "Year of the life table"},
    )
    button = upload_button("Upload a life table", "life_table", many=True)
    return _attachment("life_table", life_table, [year, *button])


def _attachment(kind: str, data: Any, controls: list[Any]) -> html.Div:
    remove = html.Span(
        small_button("Remove", f"{kind}-remove"), id=f"{kind}-present", hidden=not data
    )
    parts = [
        kept(kind, data),
        html.Div(_DESCRIBERS[kind](data), id=f"{kind}-words", className="stack tight"),
        html.P(id=f"{kind}-source", className="muted lines", role="status"),
        html.Div([*controls, remove], className="row"),
        html.P(id=f"{kind}-error", className="error lines", role="alert"),
    ]
    return html.Div(parts, className="stack tight")


def _priors_shown(priors: dict[str, Any] | None) -> list[Any]:
    if not priors:
        return [muted(_NO_PRIORS)]
    rows = [(name, Prior(**fields).in_words) for name, fields in priors.items()]
    return [
        muted("Priors follow your table, within the bounds. Any others are uniform."),
        table("Priors as read", ["Parameter", "Prior"], rows),
    ]


def _life_table_shown(chances: dict[str, list[float]] | None) -> list[Any]:
    if not chances:
        return [muted(_NO_LIFE_TABLE)]
    ages = (0, 50, 70, 90)
    rows = [(sex.capitalize(), *(f"{by[age]:.3g}" for age in ages)) for sex, by in chances.items()]
    words = "Deaths from other causes follow your life table."
    if len(chances) == 1:
        words = "Now upload the other sex's table."
    headers = ["Chance of dying within a year", *(f"At {age}" for age in ages)]
    return [muted(words), table("Life table as read", headers, rows)]


_DESCRIBERS = {"priors": _priors_shown, "life_table": _life_table_shown}


def _combined(kind: str, answers: list[dict], before: dict[str, Any] | None) -> dict[str, Any]:
    """A file for one sex joins the other sex's, where that is all that there is so far."""
    data = before if kind == "life_table" and before and len(before) == 1 else {}
    for answer in answers:
        data = data | answer["data"]
    return data


def register(app: Dash) -> None:
    for kind in _DESCRIBERS:

        @app.callback(
            Output(each("kept", kind), "data"),
            Output(f"{kind}-words", "children"),
            Output(f"{kind}-source", "children"),
            Output(f"{kind}-present", "hidden"),
            Output(f"{kind}-error", "children"),
            Input(f"{kind}-read", "data"),
            Input(f"{kind}-remove", "n_clicks"),
            State(each("kept", kind), "data"),
            prevent_initial_call=True,
        )
        def attach(answers: list[dict] | None, _: int | None, before: Any, kind: str = kind) -> Any:
            if not ctx.triggered[0]["value"]:
                return no_update
            if ctx.triggered_id == f"{kind}-remove" or not answers:
                return None, _DESCRIBERS[kind](None), None, True, None
            errors = [answer["error"] for answer in answers if "error" in answer]
            names = [name for answer in answers for name in answer.get("data", ())]
            if len(set(names)) < len(names):
                errors.append("Two of these files are for the same sex; upload one for each.")
            if errors:
                return no_update, no_update, no_update, no_update, "\n".join(errors)
            data = _combined(kind, answers, before)
            how = "\n".join(answer["how"] for answer in answers)
            return data, _DESCRIBERS[kind](data), how, False, None
