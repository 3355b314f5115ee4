"""What the set-up page does as it is filled in."""

import secrets
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, html, no_update

from crcdash.calibration.estimates import estimate_seconds, is_trained
from crcdash.calibration.plan import Plan
from crcdash.compute.progress import Stage
from crcdash.compute.workers import local_worker_count
from crcdash.errors import InputError
from crcdash.models.external.study import has_tables_of_runs
from crcdash.study.fields import as_number
from crcdash.study.study import Study
from crcdash.web.address import address_of
from crcdash.web.run_service import RunService
from crcdash.web.setup import attachments, bounds, offline, reading, targets
from crcdash.web.setup.form import Form, controls, each
from crcdash.web.setup.layout import OFFLINE, setting_labels, study_form
from crcdash.wording import counted, duration


def register(app: Dash, service: RunService) -> None:
    bounds.register(app)
    attachments.register(app)
    for module in (targets, offline, reading):
        module.register(app, service)

    @app.callback(
        Output("study-form", "children"),
        Input({"type": "load", "index": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def load_study(_: list) -> Any:
        index = ctx.triggered_id["index"]
        study = Study(model={"tables": []}) if index == OFFLINE else service.studies[index]
        return study_form(service, study, key=secrets.token_hex(4))

    @app.callback(
        output=[
            Output(each("field"), "error"),
            Output(each("field"), "placeholder"),
            Output(each("bound-error"), "children"),
            Output(each("bound-note"), "children"),
            Output("readiness", "children"),
            Output("preset-sizes", "children"),
        ],
        inputs=controls(Input) | {"_": Input("setup-page", "hidden")},
    )
    def check(_: bool, **given: Any) -> Any:
        form = Form.of(service, **given)
        problems: dict[str, str] = {}
        study_type = form.model.study_type
        usual, sizes = study_type.preset_sizes(form.typed["preset"], {}, None), ""
        labels = setting_labels(type(study_type.model_fields["settings"].default))
        notes: dict[str, str] = {}
        fields = [id["name"] for id in given["ids"]["field"]]
        try:
            plan = form.plan()
            notes = _changes_by_priors(form, plan.study)
            readiness = _readiness(plan, service)
            usual, sizes = plan.study.usual_settings, _sizes(plan.study)
        except InputError as error:
            problems = {place: text[0].upper() + text[1:] for place, text in error.problems.items()}
            beside_fields = {n for n in form.typed if not n.startswith(("settings.", "model."))}
            readiness = _what_to_fix(problems, beside_fields, labels, service)
        blanks = {"name": "Optional", "settings.budget": "Automatic"}
        for name in labels:
            if (size := usual[name]) is not None:
                blanks[f"settings.{name}"] = f"{size:,}" if isinstance(size, int) else str(size)
        return [
            [problems.get(name) for name in fields],
            [blanks.get(name, "") for name in fields],
            [problems.get(f"bounds.{id['name']}") for id in given["ids"]["fixed"]],
            [notes.get(id["name"]) for id in given["ids"]["fixed"]],
            readiness,
            sizes or no_update,
        ]

    @app.callback(
        output=[Output("address", "data"), Output("refusal", "children")],
        inputs={"clicks": Input("run", "n_clicks")},
        state=controls(State),
        running=[(Output("run", "loading"), True, False)],
        prevent_initial_call=True,
    )
    def run(clicks: int | None, **given: Any) -> Any:
        if not clicks:
            return no_update
        try:
            study = Form.of(service, **given).plan().study
            return address_of(run=service.start(study)).search, None
        except InputError as error:
            return no_update, error.problems.get("queue")


def _changes_by_priors(form: Form, study: Study) -> dict[str, str]:
    """By parameter, how the run will differ from the bounds that were typed."""
    notes = {}
    for name in (study.priors or {}).keys() & study.bounds.keys():
        typed, bound = form.typed.get(f"bounds.{name}"), study.bounds[name]
        if isinstance(typed, tuple) and bound != tuple(map(as_number, typed)):
            notes[name] = (
                f"Its prior narrows this to between {bound[0]:g} and {bound[1]:g}."
                if isinstance(bound, tuple)
                else f"Its prior fixes this at {bound:g}."
            )
    return notes


def _sizes(study: Study) -> str:
    sizes = study.settings
    searches = f"{sizes.replications} searches of {sizes.population:,} sets."
    if has_tables_of_runs(study):
        return searches
    size = f" of {sizes.size_in_words}" if sizes.size_in_words else ""
    return f"{sizes.training_sets:,} training sets{size}, then {searches}"


def _readiness(plan: Plan, service: RunService) -> html.P:
    estimates = estimate_seconds(plan, service.store.cache)
    time = duration(sum(estimates.values()) / local_worker_count() + 1)
    if Stage.TIMING in estimates:
        budget = html.B(f"At most {plan.study.settings.simulation_budget:,} simulations.")
        if not estimates[Stage.TIMING]:
            return html.P([budget, " A few are timed first, to give an estimate."])
        timing = f" One took {estimates[Stage.TIMING]:.2g}\u00a0s: up to about {time}."
        return html.P([budget, timing])
    if is_trained(estimates):
        return html.P([html.B("Surrogates are cached."), f" About {time}."], className="ready")
    return html.P([html.B("Surrogates are not cached yet."), f" With training, about {time}."])


def _what_to_fix(
    problems: dict[str, str], beside_fields: set[str], labels: dict[str, str], service: RunService
) -> html.P:
    """Problems with no field, or whose field may be folded away, are spelt out."""
    spelt_out = [
        f"{labels.get(place.removeprefix('settings.')) or place.removeprefix('model.')}: {text}."
        for place, text in problems.items()
        if place not in beside_fields
    ]
    words = service.uploads.without_paths(" ".join(spelt_out[:3]))
    count = html.B(f"Fix {counted(len(problems), 'problem')} to run. ")
    return html.P([count, words[:1].upper() + words[1:]], className="error lines")
