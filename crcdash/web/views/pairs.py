"""The parameters, two at a time."""

from collections.abc import Sequence
from typing import Any

from dash import html

from crcdash.reporting.figures.pairs import MOST_DRAWN, correlation_map, pair_scatter
from crcdash.reporting.figures.style import plain
from crcdash.study.parameters import Parameter
from crcdash.web.address import Address
from crcdash.web.page import Content, Event, Page, Visit
from crcdash.web.selecting import region_text
from crcdash.web.widgets import card, download, graph, message, select, slot


def _defaults(visit: Visit) -> dict[str, str]:
    first, second = (visit.run.free_parameters * 2)[:2]
    return {"across": first.name, "up": second.name}


def chosen_pair(visit: Visit, usual: Sequence[Parameter] = ()) -> list[Parameter]:
    free = {parameter.name: parameter for parameter in visit.run.free_parameters}
    defaults = _defaults(visit) | {
        axis: p.name for axis, p in zip(("across", "up"), usual, strict=False)
    }
    return [free[visit.address.choice(axis, free, default)] for axis, default in defaults.items()]


def _layout(visit: Visit) -> list[Any]:
    if len(visit.run.free_parameters) < 2:
        return [message("No pairs to show", "Only one parameter was free in this run.")]
    options = {p.name: p.title for p in visit.run.free_parameters}
    axes = [
        select(axis.capitalize(), visit.address, axis, options, default, w=200)
        for axis, default in _defaults(visit).items()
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
            about=f"Drag to select. Up to {MOST_DRAWN:,} sets of each colour are drawn.",
        ),
    ]
    return [html.Div(cards, className="halves")]


def _content(visit: Visit) -> Content:
    return {
        "correlations": correlation_map(visit.selected),
        "pair": pair_scatter(visit.selected, *chosen_pair(visit)),
        "correlations-csv": download("CSV", visit.address, "correlations.csv"),
    }


def _react(visit: Visit, event: Event) -> Address | None:
    if event["kind"] == "region":
        across, up = chosen_pair(visit)
        return visit.selecting(
            region=region_text(event, ((across.name, up.name),), log=across.log and up.log)
        )
    if event["figure"] != "correlations":
        return None
    names = {plain(parameter.symbol): parameter.name for parameter in visit.run.parameters}
    return visit.address.changed(across=names.get(event["x"], ""), up=names.get(event["y"], ""))


VIEW = Page(_layout, _content, _react)
