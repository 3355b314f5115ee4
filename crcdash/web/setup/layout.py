"""The set-up page's controls."""

import math
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from crcdash.runs.plan import Plan, plan_study
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.study.parameters import Parameter
from crcdash.study.settings import KERNEL_LABELS, PRESETS
from crcdash.study.study import Study
from crcdash.web.glossary import explained
from crcdash.web.library import Library
from crcdash.web.widgets import aria, card, page_heading

SETTING_LABELS = {
    "training_sets": "Training sets",
    "test_sets": "Test sets",
    "cohort": "People per set",
    "design_seed": "Design seed",
    "population": "Population",
    "generations": "Most generations",
    "replications": "Replications",
    "tuning_trials": "Tuning trials",
    "fits": "Fits wanted",
    "tolerance_percent": "Tolerance (%)",
    "budget": "Budget of simulations",
}
_SETTING_CHOICES = {
    "engine": ("Verify on", {"exact": "Exact engine", "micro": "Microsimulation"}),
    "kernel": ("Kernel, if not tuned", KERNEL_LABELS),
    "basis": ("Basis, if not tuned", {"constant": "Constant", "linear": "Linear"}),
}


def setup_page(library: Library) -> list[Any]:
    starts = [
        dmc.Button(
            study.name or "Default study",
            id={"type": "load", "index": index},
            variant="default",
            size="xs",
        )
        for index, study in enumerate(library.studies)
    ]
    about = "Calibrate the colorectal model's 19 parameters to observed prevalences."
    heading = page_heading(
        "Set up a run", about, html.Span("Start from", className="label"), *starts
    )
    return [heading, html.Div(study_form(library.studies[0]), id="study-form")]


def study_form(study: Study, key: str = "") -> html.Div:
    """A new `key` makes new controls, which drops whatever was typed in the old ones."""
    plan = plan_study(study)
    groups = [
        html.Fieldset(
            [html.Legend(group), *(_parameter_row(p, plan.study.bounds[p.name]) for p in members)]
        )
        for group, members in groupby(plan.simulator.parameters, lambda p: p.group)
    ]
    bounds = card(
        "Parameter bounds",
        html.Div(groups, className="groups"),
        about="Sliders run from ½× to 2× the default, on a log scale. Typed bounds may go further.",
        beside=dmc.Button("Reset all", id="reset-bounds", variant="subtle", size="compact-xs"),
    )
    aside = html.Div(_aside(plan), className="stack sticky")
    return html.Div([bounds, aside], className="with-aside", key=key)


def _text(kind: str, name: str, value: object, **look: Any) -> dmc.TextInput:
    text = f"{value:.12g}" if isinstance(value, float) else str(value)
    return dmc.TextInput(
        id={"type": kind, "name": name}, value=text, size="xs", debounce=True, **look
    )


def _choice(id: dict[str, str], label: str, options: Mapping[Any, str], value: str) -> html.Div:
    data: Any = [{"value": key, "label": text} for key, text in options.items()]
    control = dmc.SegmentedControl(
        id=id, data=data, value=value, size="xs", fullWidth=True, **aria(label=label)
    )
    return html.Div([html.Span(explained(label), className="label"), control], className="choice")


def _parameter_row(parameter: Parameter, bound: float | tuple[float, float]) -> html.Div:
    name, label = parameter.name, f"{parameter.symbol} {parameter.label}"
    low, high = bound if isinstance(bound, tuple) else parameter.default_bounds
    is_fixed = not isinstance(bound, tuple)
    slider = dmc.RangeSlider(
        id={"type": "slider", "name": name},
        min=-1,
        max=1,
        step=0.01,
        minRange=0.02,
        value=[min(max(math.log2(end / parameter.default), -1), 1) for end in (low, high)],
        marks=[{"value": 0}],
        label={"function": "timesDefault"},
        size="sm",
        thumbFromLabel=f"{label}, lower bound",
        thumbToLabel=f"{label}, upper bound",
    )
    details = f"{name} · {parameter.default:g} {parameter.unit}".strip()
    fixed_at = bound if is_fixed else parameter.default
    return html.Div(
        [
            html.Span(parameter.symbol, className="symbol"),
            html.Div([parameter.label, html.Small(details, title="Name and default")]),
            html.Div(slider, className="slider"),
            _text("low", name, low, className="when-free", **{"aria-label": f"{label}, from"}),
            _text("high", name, high, className="when-free", **{"aria-label": f"{label}, to"}),
            _text(
                "fixed-at",
                name,
                fixed_at,
                className="when-fixed",
                **{"aria-label": f"{label}, fixed at"},
            ),
            dmc.Checkbox(
                id={"type": "fixed", "name": name},
                label="Fix",
                checked=is_fixed,
                size="xs",
                radius="sm",
            ),
            html.Div(id={"type": "bound-error", "name": name}, className="error", role="alert"),
            dcc.Store(id={"type": "default", "name": name}, data=parameter.default),
        ],
        className="parameter",
        id=f"parameter-{name}",
    )


def _aside(plan: Plan) -> list[Any]:
    study = plan.study
    targets = [
        _text(
            "field",
            f"targets.{index}.value",
            output.target,
            label=output.label,
            rightSection=output.unit,
        )
        for index, output in enumerate(plan.outputs)
    ]
    groups = {target.people for target in plan.simulator.targets}
    about = f"Prevalence by worst lesion{f', in {groups.pop()}' if len(groups) == 1 else ''}."
    presets = {name: name.capitalize() for name in PRESETS}
    search = [
        _choice(
            {"type": "choice", "name": "criterion"},
            "Criterion",
            CRITERION_LABELS,
            study.criterion,
        ),
        html.P(
            "SSE is squared error. Poisson deviance weighs a miss by the target's size.",
            className="muted",
        ),
        _choice({"type": "choice", "name": "preset"}, "Preset", presets, study.preset),
        html.P(id="preset-sizes", className="muted"),
        html.Div(
            [
                _text("field", "name", study.name, label="Name"),
                _text("field", "seed", study.seed, label="Search seed"),
            ],
            className="pairs",
        ),
        html.Details([html.Summary("More settings"), _settings(study)], id="more-settings"),
    ]
    launch = [
        html.Div(id="readiness", role="status"),
        dmc.Button("Run", id="run", fullWidth=True, size="md"),
        html.Div(id="refusal", className="error", role="alert"),
    ]
    return [
        dcc.Store(
            id="target-rows", data=[target.model_dump() for target in plan.simulator.targets]
        ),
        card("Targets", html.Div(targets, className="targets"), about=about),
        card("Search", *search),
        html.Section(launch, className="card launch"),
    ]


def _settings(study: Study) -> html.Div:
    """A size that is left blank takes the preset's."""
    own, preset = dict(study.settings), dict(PRESETS[study.preset])
    sizes = [
        _text(
            "field", f"settings.{name}", "" if own[name] == preset[name] else own[name], label=label
        )
        for name, label in SETTING_LABELS.items()
    ]
    lists = [
        dmc.Select(
            id={"type": "choice", "name": f"settings.{name}"},
            label=label,
            data=[{"value": value, "label": text} for value, text in options.items()],
            value=own[name],
            allowDeselect=False,
            size="xs",
        )
        for name, (label, options) in _SETTING_CHOICES.items()
    ]
    return html.Div([*sizes, *lists], className="pairs")
