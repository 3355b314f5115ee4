"""What the set-up page does as it is filled in."""

import secrets
from typing import Any

from dash import ALL, MATCH, ClientsideFunction, Dash, Input, Output, State, ctx, html, no_update

from crcdash.errors import InputError
from crcdash.runs.pipeline import estimate_seconds, is_trained
from crcdash.runs.plan import Plan
from crcdash.runs.workers import local_worker_count
from crcdash.study.settings import PRESETS
from crcdash.web.address import address_of
from crcdash.web.library import Library
from crcdash.web.setup.form import Form
from crcdash.web.setup.layout import SETTING_LABELS, study_form
from crcdash.wording import duration


def _each(kind: str, which: Any = ALL) -> dict[str, Any]:
    return {"type": kind, "name": which}


def _controls(role: type[Input] | type[State]) -> dict[str, Any]:
    """The whole form, as a callback's inputs or states."""
    kinds = ("field", "choice", "low", "high", "fixed-at")
    return {
        "values": {kind: role(_each(kind), "value") for kind in kinds}
        | {"fixed": role(_each("fixed"), "checked")},
        "ids": {kind: State(_each(kind), "id") for kind in ("field", "choice", "fixed")},
        "target_rows": State("target-rows", "data"),
    }


def _form(values: dict[str, list], ids: dict[str, list], target_rows: list[dict]) -> Form:
    typed = {
        id["name"]: value or ""
        for kind in ("field", "choice")
        for id, value in zip(ids[kind], values[kind], strict=True)
    }
    for index, id in enumerate(ids["fixed"]):
        ends = values["low"][index], values["high"][index]
        typed[f"bounds.{id['name']}"] = (
            values["fixed-at"][index] if values["fixed"][index] else ends
        )
    return Form(typed, target_rows)


def register(app: Dash, library: Library) -> None:
    app.clientside_callback(
        ClientsideFunction("bounds", "syncBounds"),
        Output(_each("slider", MATCH), "value"),
        Output(_each("low", MATCH), "value"),
        Output(_each("high", MATCH), "value"),
        Output(_each("fixed-at", MATCH), "value"),
        Output(_each("fixed", MATCH), "checked"),
        Input(_each("slider", MATCH), "value"),
        Input(_each("low", MATCH), "value"),
        Input(_each("high", MATCH), "value"),
        Input("reset-bounds", "n_clicks"),
        State(_each("default", MATCH), "data"),
        prevent_initial_call=True,
    )

    @app.callback(
        Output("study-form", "children"),
        Input({"type": "load", "index": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def load_study(_: list) -> Any:
        return study_form(library.studies[ctx.triggered_id["index"]], key=secrets.token_hex(4))

    @app.callback(
        output=[
            Output(_each("field"), "error"),
            Output(_each("field"), "placeholder"),
            Output(_each("bound-error"), "children"),
            Output("readiness", "children"),
            Output("preset-sizes", "children"),
        ],
        inputs=_controls(Input) | {"_": Input("setup-page", "hidden")},
    )
    def check(_: bool, **controls: Any) -> Any:
        form = _form(**controls)
        problems: dict[str, str] = {}
        try:
            readiness = _readiness(form.plan(), library)
        except InputError as error:
            problems = {place: text[0].upper() + text[1:] for place, text in error.problems.items()}
            readiness = _what_to_fix(problems)
        preset = PRESETS[form.typed["preset"]]
        sizes = preset.model_dump(include=set(SETTING_LABELS), exclude_none=True)
        blanks = {f"settings.{name}": f"{size:,}" for name, size in sizes.items()}
        fields = [id["name"] for id in controls["ids"]["field"]]
        return [
            [problems.get(name) for name in fields],
            [
                (blanks | {"name": "Optional", "settings.budget": "Automatic"}).get(name, "")
                for name in fields
            ],
            [problems.get(f"bounds.{id['name']}") for id in controls["ids"]["fixed"]],
            readiness,
            f"{preset.training_sets:,} training sets of {preset.cohort:,} people, then "
            f"{preset.replications} searches of {preset.population:,} sets.",
        ]

    @app.callback(
        output=[Output("address", "data"), Output("refusal", "children")],
        inputs={"clicks": Input("run", "n_clicks")},
        state=_controls(State),
        running=[(Output("run", "loading"), True, False)],
        prevent_initial_call=True,
    )
    def run(clicks: int | None, **controls: Any) -> Any:
        if not clicks:
            return no_update
        try:
            return address_of(run=library.start(_form(**controls).plan().study)).search, None
        except InputError as error:
            return no_update, error.problems.get("queue")


def _readiness(plan: Plan, library: Library) -> html.P:
    estimates = estimate_seconds(plan, library.store.cache)
    time = duration(sum(estimates.values()) / local_worker_count() + 1)
    if is_trained(estimates):
        return html.P([html.B("Surrogates are cached."), f" About {time}."], className="ready")
    return html.P([html.B("Surrogates are not cached yet."), f" With training, about {time}."])


def _what_to_fix(problems: dict[str, str]) -> html.P:
    """Problems with no field, or whose field may be folded away, are spelt out."""
    spelt_out = [
        f"{SETTING_LABELS.get(place.removeprefix('settings.'), place.capitalize())}: {text}."
        for place, text in problems.items()
        if place == "bounds" or place.startswith("settings.")
    ]
    count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
    return html.P([html.B(f"Fix {count} to run. "), " ".join(spelt_out)], className="error")
