"""Which parameters move which targets, and which the targets cannot tell apart."""

from typing import Any

from dash import html

from crcdash.calibration.uncertainty import analysis_of
from crcdash.reporting import uncertainty_tables
from crcdash.reporting.figures.sensitivity import (
    ORDERS,
    effect_curve,
    scope_in_words,
    sensitivity_map,
)
from crcdash.web.address import Address
from crcdash.web.page import Content, Event, Page, PageContext
from crcdash.web.widgets import (
    card,
    download,
    findings,
    graph,
    link,
    muted,
    select,
    slot,
    switch,
    table,
)


def _layout(context: PageContext) -> list[Any]:
    run, address = context.run, context.address
    choices = [
        select(
            "Parameter",
            address,
            "moved",
            {"": "The strongest"} | {str(i): p.title for i, p in enumerate(run.free_parameters)},
            "",
            w=190,
        ),
        select(
            "Target",
            address,
            "of",
            {str(i): o.label for i, o in enumerate(run.outputs)},
            "0",
            w=190,
        ),
    ]
    cards = [
        card(
            "Sobol indices",
            findings([scope]) if (scope := scope_in_words(run)) else None,
            slot("order"),
            graph("sobol", "Sobol indices by parameter and target"),
            about="Shares of each output's variance over the priors, with 95% margins, from "
            f"{analysis_of(run).source}. A total index counts interactions too. Click a cell for "
            "its effect curve.",
            beside=download("CSV", address, "sensitivity.csv"),
        ),
        card(
            "Effect curve",
            html.Div(choices, className="row controls"),
            graph("effect", "One parameter's effect on one target"),
            about="The bands hold 50% and 95% of the other parameters' settings.",
        ),
    ]
    parts = [
        html.Div(cards, className="halves" if len(run.outputs) <= 4 else "stack"),
        card("What the targets cannot separate", slot("inseparable", "stack")),
    ]
    if survey := run.model.survey:
        about = (
            f"Targets ranked by how much a survey of {survey.size:,} people would narrow the "
            "posterior, in the direction that it measures."
        )
        csv = download("CSV", address, "further-targets.csv") if run.sampling else None
        parts.append(card("Which data would help most?", slot("further"), about=about, beside=csv))
    return parts


def _content(context: PageContext) -> Content:
    run, address = context.run, context.address
    order, output = (
        address.choice("order", ORDERS),
        int(address.number("of", 0, 0, len(run.outputs) - 1)),
    )
    strongest = (
        analysis_of(run).sensitivity["total"].to_numpy()[output :: len(run.outputs)].argmax()
    )
    moved = int(address.number("moved", strongest, 0, len(run.free_parameters) - 1))
    pairs = uncertainty_tables.pairs_table(run)
    content: Content = {
        "order": switch("Index", address, "order", ORDERS, order),
        "sobol": sensitivity_map(run, order),
        "effect": effect_curve(run, moved, output),
        "inseparable": [
            findings(uncertainty_tables.identifiability_in_words(run)),
            table("Collinear pairs", pairs.headers, pairs.rows) if pairs.rows else None,
        ],
        "further": muted(
            ["This needs a ", link("posterior", address.changed(view="posterior")), "."]
        ),
    }
    if run.model.survey and run.sampling:
        ranked = uncertainty_tables.further_targets_table(run, run.model.survey)
        doubt = findings(
            [] if run.sampling.trusted else ["The posterior behind this is not trusted."]
        )
        content["further"] = [doubt, table("Further targets", ranked.headers, ranked.rows)]
    return content


def _react(context: PageContext, event: Event) -> Address | None:
    if event["kind"] != "click" or event["figure"] != "sobol":
        return None
    return context.address.changed(moved=int(event["y"]), of=int(event["x"]))


VIEW = Page(_layout, _content, _react)
