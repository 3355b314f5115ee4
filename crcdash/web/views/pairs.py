"""The parameters, two at a time."""

from collections.abc import Sequence
from typing import Any

from dash import html

from crcdash.reporting.figures.pairs import MAX_DRAWN, correlation_map, pair_scatter
from crcdash.reporting.figures.style import plain
from crcdash.study.parameters import Parameter
from crcdash.web.address import Address
from crcdash.web.page import Content, Event, Page, PageContext
from crcdash.web.selecting import region_text
from crcdash.web.widgets import card, download, graph, message, select, slot


def _defaults(context: PageContext) -> dict[str, str]:
    first, second = (context.run.free_parameters * 2)[:2]
    return {"across": first.name, "up": second.name}


def chosen_pair(context: PageContext, usual: Sequence[Parameter] = ()) -> list[Parameter]:
    free = {parameter.name: parameter for parameter in context.run.free_parameters}
    defaults = _defaults(context)
    defaults |= {axis: p.name for axis, p in zip(defaults, usual, strict=False)}
    return [free[context.address.choice(axis, free, default)] for axis, default in defaults.items()]


def _layout(context: PageContext) -> list[Any]:
    if len(context.run.free_parameters) < 2:
        return [message("No pairs to show", "Only one parameter was free in this run.")]
    options = {p.name: p.title for p in context.run.free_parameters}
    axes = [
        select(axis.capitalize(), context.address, axis, options, default, w=200)
        for axis, default in _defaults(context).items()
    ]
    cards = [
        card(
            "Correlations",
            graph("correlations", "Correlations between the parameters"),
            beside=slot("correlations-csv"),
            about="Spearman correlations over the selected sets. Click a cell to plot that pair.",
        ),
        card(
            "One against another",
            html.Div(axes, className="row controls"),
            graph("pair", "Scatter plot of two parameters"),
            about=f"Drag to select. Up to {MAX_DRAWN:,} sets of each colour are drawn.",
        ),
    ]
    return [html.Div(cards, className="halves")]


def _content(context: PageContext) -> Content:
    return {
        "correlations": correlation_map(context.selected),
        "pair": pair_scatter(context.selected, *chosen_pair(context)),
        "correlations-csv": download("CSV", context.address, "correlations.csv"),
    }


def _react(context: PageContext, event: Event) -> Address | None:
    if event["kind"] == "region":
        across, up = chosen_pair(context)
        planes, log = ((across.name, up.name),), across.log and up.log
        return context.selecting(region=region_text(event["xs"], event["ys"], planes, log))
    if event["figure"] != "correlations":
        return None
    names: dict[object, str] = {plain(p.symbol): p.name for p in context.run.parameters}
    return context.address.changed(across=names.get(event["x"], ""), up=names.get(event["y"], ""))


VIEW = Page(_layout, _content, _react)
