"""A run's posterior or, where it has none, the way to get one."""

from typing import Any

from dash import html

from crcdash.reporting import uncertainty_tables
from crcdash.reporting.figures.pairs import correlation_map, pair_scatter
from crcdash.reporting.figures.posterior import closest_pair, marginals, predictions
from crcdash.reporting.posterior_verdict import DIFFERENCE, posterior_verdict
from crcdash.reporting.selected import Selected
from crcdash.web.address import Address
from crcdash.web.page import Content, Event, Page, PageContext
from crcdash.web.views import pairs, posterior_request
from crcdash.web.widgets import card, download, findings, graph, link, muted, table


def _layout(context: PageContext) -> list[Any]:
    run, address = context.run, context.address
    if run.sampling is None:
        return [posterior_request.layout(context)]
    verdict = posterior_verdict(run, run.sampling)
    summary, check = uncertainty_tables.marginals_table(run), uncertainty_tables.check_table(run)
    bands: list[Any] = ["These draws are also beside the Pareto sets under"]
    for view in run.model.views:
        joint = " " if len(bands) == 1 else " and "
        bands += [joint, link(view.title, address.changed(view=view.name, sets="all"))]
    two_at_a_time = [
        card(
            "Correlations",
            graph("correlations", "Correlations in the posterior"),
            about="Spearman correlations of the draws. Click a cell to plot that pair.",
        ),
        card(
            "One against another", graph("pair", "Two parameters, in the draws and the Pareto sets")
        ),
    ]
    return [
        card(
            verdict.headline,
            findings([*verdict.findings, *verdict.cautions]),
            html.P(DIFFERENCE),
            muted([*bands, "."]) if run.model.views else None,
            about=verdict.method,
            beside=download("posterior.csv", address, "posterior.csv"),
        ),
        card(
            "The draws against the targets",
            graph("predictions", "The draws' outputs against the targets"),
            table("The check on the simulator", check.headers, check.rows),
            about="Where the simulator has noise, its spread includes that.",
        ),
        card(
            "Marginals over their priors",
            graph("marginals", "Each parameter's posterior and prior"),
            table("Marginals", summary.headers, summary.rows),
        ),
        html.Div(two_at_a_time, className="halves") if len(run.free_parameters) > 1 else None,
    ]


def _content(context: PageContext) -> Content:
    run = context.run
    if run.sampling is None:
        return {}
    usual = [run.free_parameters[index] for index in closest_pair(run)]
    return {
        "predictions": predictions(run),
        "marginals": marginals(run),
        "correlations": correlation_map(Selected(run, "posterior")),
        "pair": pair_scatter(Selected(run, "all"), *pairs.chosen_pair(context, usual)),
    }


def _react(context: PageContext, event: Event) -> Address | None:
    return pairs.VIEW.react(context, event) if event["figure"] == "correlations" else None


VIEW = Page(_layout, _content, _react)
