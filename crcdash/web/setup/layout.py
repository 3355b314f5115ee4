"""The set-up page's controls."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from crcdash.models.external.model import bounded_parameters
from crcdash.models.external.study import has_tables_of_runs
from crcdash.models.protocol import model_of
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.study.settings import KERNEL_LABELS, PRESETS, Settings
from crcdash.study.study import Study
from crcdash.web.run_service import RunService
from crcdash.web.setup.attachments import PRIORS, attachment_card
from crcdash.web.setup.bounds import parameter_rows
from crcdash.web.setup.controls import choice, kept, text
from crcdash.web.setup.offline import no_parameters, tables_card
from crcdash.web.setup.targets import targets_card
from crcdash.web.widgets import card, option_list, page_heading, small_button, stack

OFFLINE = -1
_SETTING_LABELS = {
    "training_sets": "Training sets",
    "test_sets": "Test sets",
    "design_seed": "Design seed",
    "population": "Population",
    "generations": "Most generations",
    "replications": "Replications",
    "tuning_trials": "Tuning trials",
    "fits": "Fits wanted",
    "tolerance_percent": "Tolerance (%)",
    "draws": "Posterior draws",
    "budget": "Budget of simulations",
}
_SETTING_CHOICES = {
    "engine": ("Verify on", {"exact": "Exact engine", "micro": "Microsimulation"}),
    "kernel": ("Kernel, if not tuned", KERNEL_LABELS),
    "basis": ("Basis, if not tuned", {"constant": "Constant", "linear": "Linear"}),
}


def setting_labels(settings: type[Settings]) -> dict[str, str]:
    """Of the settings that are typed in: every study's, and then the model's own."""
    own = settings.model_fields.keys() - Settings.model_fields.keys()
    titles = {name: settings.model_fields[name].title or name for name in sorted(own)}
    return _SETTING_LABELS | titles


def setup_page(service: RunService) -> list[Any]:
    names = [study.name or "Default study" for study in service.studies]
    starts = [
        small_button(name, {"type": "load", "index": index})
        for index, name in [*enumerate(names), (OFFLINE, "Runs made elsewhere")]
    ]
    about = f"Calibrate {model_of(service.studies[0]).title}, or your own, to observed values."
    label = html.Span("Start from", className="label")
    heading = page_heading("Set up a run", about, label, *starts)
    return [heading, html.Div(study_form(service, service.studies[0]), id="study-form")]


def study_form(service: RunService, study: Study, key: str = "") -> html.Div:
    """A new `key` makes new controls, which drops whatever was typed in the old ones."""
    model = model_of(study)
    parameters = model.parameters or (bounded_parameters(study) if study.bounds else ())
    about = f"Of {model.describe(study)}. Typed bounds may go beyond the sliders."
    before = [tables_card(list(study.bounds))] if has_tables_of_runs(study) else []
    fields = study.model_dump(exclude={"model"})
    after = [attachment_card(each, fields[each.field]) for each in (PRIORS, *model.attachments)]
    rows = parameter_rows(parameters, study.bounds) if parameters else no_parameters()
    reset = dmc.Button("Reset all", id="reset-bounds", variant="subtle", size="compact-xs")
    bounds = card("Parameter bounds", html.Div(rows, id="bounds"), about=about, beside=reset)
    launch = [
        html.Div(id="readiness", role="status"),
        dmc.Button("Run", id="run", fullWidth=True, size="md"),
        html.Div(id="refusal", className="error", role="alert"),
    ]
    aside = [
        kept("model", service.reference_to(study.model)),
        *targets_card(study),
        card("Search", *_search(study)),
        html.Section(launch, className="card launch"),
    ]
    columns = [stack(*before, bounds, *after), html.Div(aside, className="stack sticky")]
    return html.Div(columns, className="with-aside", key=key)


def _search(study: Study) -> list[Any]:
    posterior = "yes" if study.posterior else "no"
    names = [
        text("field", "name", study.name, label="Name"),
        text("field", "seed", study.seed, label="Search seed"),
    ]
    return [
        choice("criterion", "Criterion", CRITERION_LABELS, study.criterion),
        html.P(
            "SSE is squared error. Poisson deviance weighs a miss by the target's size, and "
            "chi-square by its uncertainty.",
            className="muted",
        ),
        choice("preset", "Preset", {name: name.capitalize() for name in PRESETS}, study.preset),
        html.P(id="preset-sizes", className="muted"),
        choice("posterior", "Posterior", {"no": "No", "yes": "Draw one too"}, posterior),
        html.Div(names, className="pairs"),
        html.Details([html.Summary("More settings"), _settings(study)], id="more-settings"),
    ]


def _settings(study: Study) -> html.Div:
    """A size that is left blank takes the preset's."""
    unused = study.unused_settings
    sizes = [
        text("field", f"settings.{name}", study.own_settings.get(name, ""), label=label)
        for name, label in setting_labels(type(study.settings)).items()
        if name not in unused
    ]
    lists = [
        dmc.Select(
            id={"type": "choice", "name": f"settings.{name}"},
            label=label,
            data=option_list(options),
            value=getattr(study.settings, name),
            allowDeselect=False,
            size="xs",
        )
        for name, (label, options) in _SETTING_CHOICES.items()
        if name not in unused
    ]
    return html.Div([*sizes, *lists], className="pairs")
