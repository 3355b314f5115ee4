"""Small tables that a study carries, each uploaded whole or left out."""

from typing import Any

from dash import Dash, Input, Output, ctx, html, no_update

from crcdash.web.setup.controls import kept, small_button, upload_button
from crcdash.web.setup.form import each

_WORDS = {
    "priors": (
        "Upload priors",
        "Priors are uniform within the bounds. A table of others needs the columns name and "
        "distribution (uniform, log-uniform, normal or fixed), with mean and sd, and may have min "
        "and max.",
        "Priors follow your table, within the bounds.",
    ),
    "life_table": (
        "Upload a life table",
        "Deaths from other causes follow a US life table. Yours needs the columns age, male and "
        "female: the chance of dying in each year from 0 to 99.",
        "Deaths from other causes follow your life table.",
    ),
}


def attachment(kind: str, data: Any) -> html.Div:
    label, without, with_it = _WORDS[kind]
    remove = html.Span(
        small_button("Remove", f"{kind}-remove"), id=f"{kind}-present", hidden=not data
    )
    parts = [
        kept(kind, data),
        html.P(with_it if data else without, id=f"{kind}-words", className="muted"),
        html.Div([*upload_button(label, kind), remove], className="row"),
        html.P(id=f"{kind}-error", className="error lines", role="alert"),
    ]
    return html.Div(parts, className="stack tight")


def register(app: Dash) -> None:
    for kind in _WORDS:

        @app.callback(
            Output(each("kept", kind), "data"),
            Output(f"{kind}-words", "children"),
            Output(f"{kind}-present", "hidden"),
            Output(f"{kind}-error", "children"),
            Input(f"{kind}-read", "data"),
            Input(f"{kind}-remove", "n_clicks"),
            prevent_initial_call=True,
        )
        def attach(answers: list[dict] | None, _: int | None, kind: str = kind) -> Any:
            if not ctx.triggered[0]["value"]:
                return no_update
            if ctx.triggered_id == f"{kind}-remove" or not answers:
                return None, _WORDS[kind][1], True, None
            if "error" in answers[0]:
                return no_update, no_update, no_update, answers[0]["error"]
            return answers[0]["data"], _WORDS[kind][2], False, None
