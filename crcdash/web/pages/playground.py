"""The model under the user's own hands."""

from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from dash import html

from crcdash.analysis.errors import relative_errors
from crcdash.arrays import Floats
from crcdash.models.colorectal import factors
from crcdash.models.colorectal.parameters import DEFAULTS, PARAMETERS
from crcdash.models.colorectal.targets import OUTPUTS
from crcdash.reporting.figures.style import Spec
from crcdash.study.parameters import Parameter
from crcdash.teaching.playground import MODEL, TARGETS, lives, repeated_runs
from crcdash.teaching.playground_figures import noise_by_cohort, prevalence_curves, timelines
from crcdash.web.address import Address, address_of
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.widgets import (
    aria,
    card,
    graph,
    link,
    page_heading,
    slider,
    slot,
    stack,
    start_button,
)
from crcdash.wording import percent

_CLOSE = 0.05  # a judgement: near enough to be a fit, and within reach by hand
_LIVES, _REPEATS = 20, 10


def parameter_slider(parameter: Parameter, address: Address) -> html.Div:
    """Its place in the address is log2 of the multiple of the default."""
    label = f"{parameter.symbol} {parameter.label}"
    control = slider(
        label, address, parameter.name, 0, min=-1, max=1, step=0.02, size="sm", marks=[{"value": 0}]
    )
    control.label = {"function": "timesDefault"}
    symbol = html.Span(parameter.symbol, className="symbol")
    return html.Div([symbol, parameter.label, control], className="knob")


def values_at(address: Address) -> Floats:
    return DEFAULTS * np.exp2([address.number(p.name, 0, -1, 1) for p in PARAMETERS])


def distances(values: Floats) -> list[html.Div]:
    outputs = MODEL.expected(values[None])[0]
    return [
        html.Div(
            [
                html.Small(label),
                html.B(percent(miss, signed=True) + (" ✓" if abs(miss) <= _CLOSE else "")),
                html.Small(f"{output:.3g}% against {target:g}%"),
            ],
            className="distance close" if abs(miss) <= _CLOSE else "distance",
        )
        for label, output, target, miss in zip(
            OUTPUTS.values(), outputs, TARGETS, relative_errors(outputs, TARGETS), strict=True
        )
    ]


def _layout(context: PageContext) -> list[Any]:
    knobs = [
        html.Fieldset(
            [html.Legend(group), *(parameter_slider(p, context.address) for p in members)]
        )
        for group, members in groupby(PARAMETERS, lambda p: p.group)
    ]
    sliders = card(
        "Parameters",
        html.Div(knobs, className="groups knobs"),
        beside=link("Reset", address_of(page="playground")),
    )
    results = [
        card(
            "Try to fit it by hand",
            slot("distances", "distances"),
            graph("curves", "Prevalence by age against the targets"),
            about=f"Move the sliders until each prevalence is within {_CLOSE:.0%} of its target.",
            beside=start_button("Now let the search try", "example", size="xs"),
        ),
        card(
            "The model's states",
            slot("states", "states"),
            about="The chance per quarter of each step, for a 65-year-old man and an adenoma of "
            "median risk. An adenoma can also shrink a stage or skip to cancer, and a few cancers "
            "have no adenoma.",
        ),
        card(
            f"{_LIVES} simulated lives",
            graph("lives", "Timelines of simulated lives"),
            about="The microsimulation follows each man until he dies or his cancer is found.",
            beside=slot("other-lives"),
        ),
        card(
            "Noise shrinks as the cohort grows",
            graph("noise", "Repeated microsimulations by cohort size"),
            about=f"{_REPEATS} runs of each size, at the default parameters. Four times the people "
            "halves the noise.",
            beside=slot("other-runs"),
        ),
    ]
    about = "Each slider runs from ½× to 2× its default. The curves come from the exact engine."
    columns = [html.Div(sliders, className="knob-column"), stack(*results)]
    return [page_heading("Playground", about), html.Div(columns, className="playground")]


def _states(values: Floats) -> list[html.Div]:
    sets, age = values[None], np.array([65.0])
    chances = [
        factors.onset(sets, age),
        *(factors.effective_progression(sets, s, age, 0.5) for s in range(6)),
    ]
    symbols = ["θ1–3", *(parameter.symbol for parameter in PARAMETERS[3:9])]
    names = ["None", *factors.STAGES, "Cancer"]
    looks = ["none", *["early"] * 4, *["advanced"] * 2, "cancer"]
    parts = [html.Div(names[0], className=f"state {looks[0]}")]
    for chance, symbol, name, look in zip(chances, symbols, names[1:], looks[1:], strict=True):
        arrow = html.Span("⟶", **aria(hidden="true"))
        step = [html.Small(percent(chance.item())), arrow, html.Small(symbol)]
        kind = html.Small(look) if name != "Cancer" else None
        parts.append(html.Div(step, className="step"))
        parts.append(html.Div([name, kind], className=f"state {look}"))
    return parts


@lru_cache(32)
def _noise(seed: int) -> Spec:
    return noise_by_cohort(DEFAULTS, repeated_runs(DEFAULTS, _REPEATS, seed))


def _content(context: PageContext) -> Content:
    address, values = context.address, values_at(context.address)
    people, runs = (int(address.number(name, 1, 0, 1e6)) for name in ("people", "noise"))
    return {
        "distances": distances(values),
        "curves": prevalence_curves(values),
        "states": _states(values),
        "lives": timelines(lives(values, _LIVES, people)),
        "noise": _noise(runs),
        "other-lives": link("Other men", address.changed(people=people + 1), "button"),
        "other-runs": link("Run them again", address.changed(noise=runs + 1), "button"),
    }


PAGE = Page(_layout, _content)
