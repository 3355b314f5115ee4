"""From many sets to one: the knee, the best for each target, a weighted sum, and pinned sets."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dash import html

from crcdash.analysis.choosing import reach_of_weights
from crcdash.reporting.figures.front import FrontView
from crcdash.reporting.figures.style import on_webgl
from crcdash.reporting.tables import set_columns, sets_table
from crcdash.web.address import Address
from crcdash.web.page import Content, Event, Page, PageContext, clicked_id
from crcdash.web.views.front import front_view, measure_switch, region_of
from crcdash.web.views.set_details import pin
from crcdash.web.widgets import card, download, graph, muted, slider, slot, table
from crcdash.wording import counted

_DECADES = 2
_MAX_PINS = 8  # a judgement of how many columns fit side by side


def _choices(context: PageContext) -> dict[str, int]:
    powers = [
        context.address.number(f"weight{i}", 0, -_DECADES, _DECADES)
        for i in range(len(context.run.objectives))
    ]
    return context.selected.choices(context.measure, 10 ** np.array(powers, float))


def chosen_sets(context: PageContext) -> pd.DataFrame:
    choices = _choices(context)
    return context.run.sets.loc[list(choices.values())].reset_index().assign(rule=list(choices))


def pinned_sets(context: PageContext) -> pd.DataFrame:
    known = context.run.explorable.index
    pins = [id for id in context.address.whole_numbers("pins") if id in known]
    return context.run.sets.loc[pins[-_MAX_PINS:]]


def _layout(context: PageContext) -> list[Any]:
    scale = {"min": -_DECADES, "max": _DECADES, "step": 0.1, "size": "sm", "marks": [{"value": 0}]}
    weights = []
    for index, objective in enumerate(context.run.objectives):
        label = f"Weight on {objective.label}"
        control = slider(label, context.address, f"weight{index}", 0, **scale)
        control.label = {"function": "powerOfTen"}
        weights.append(html.Div([html.Span(), objective.label, control], className="knob"))
    about = "Among the selected sets, by their simulated values. The knee needs no weights."
    if len(context.run.fits):
        about += " A verified fit meets every target, and so needs no compromise at all."
    choices = card("Candidates", slot("choices"), beside=slot("choices-csv"), about=about)
    weighing = card(
        "Your weights",
        *weights,
        slot("reach"),
        about="A weighted sum of the misfits picks one set. Drag a weight, from 0.01× to 100×, to "
        "see it move.",
    )
    return [
        html.Div([choices, weighing], className="with-aside"),
        card(
            "Where they lie",
            graph("projections", "The candidates among the selected sets"),
            about="Simulated misfits. Click a point to pin it.",
            beside=slot("measure"),
        ),
        card("Pinned sets", slot("pins"), beside=slot("pins-csv")),
    ]


def _view(context: PageContext, marks: dict[str, int]) -> FrontView:
    return replace(front_view(context), kinds=("simulated",), marks=marks)


def _content(context: PageContext) -> Content:
    run, choices = context.run, _choices(context)
    content: Content = {
        "projections": on_webgl(_view(context, choices).projections()),
        "measure": measure_switch(context),
        "pins": _pins(context),
        "choices-csv": download("CSV", context.address, "choices.csv"),
        "pins-csv": download("CSV", context.address, "pinned.csv"),
    }
    if not choices:
        return content | {"choices": muted("No simulated set is selected."), "reach": None}
    listed = sets_table(run, run.sets.loc[list(choices.values())], ("simulated",))
    shown = 1 + len(set_columns(run, ("simulated",))) - len(run.free_parameters)
    rows = [
        [rule, *row[:shown], pin(context, id)]
        for (rule, id), row in zip(choices.items(), listed.rows, strict=True)
    ]
    objectives = context.selected.simulated_objectives(context.measure)
    winners, undominated = reach_of_weights(objectives.to_numpy())
    reach = (
        f"Nothing dominates {counted(undominated, 'set')}. In 300 random tries, weights from "
        f"0.01× to 100× led to {winners:,} of them."
    )
    return content | {
        "choices": table("Candidates", ["Rule", *listed.headers[:shown], "Compare"], rows),
        "reach": muted(reach),
    }


def _pins(context: PageContext) -> Any:
    pinned = pinned_sets(context)
    if pinned.empty:
        return muted(
            f"Pin up to {_MAX_PINS} sets, here or beside the front, to compare them side by side."
        )
    listed = sets_table(context.run, pinned)
    names = {p.symbol: p.title for p in context.run.parameters}
    headers = ["Quantity", *([f"Set {id} · ", pin(context, id)] for id in pinned.index)]
    rows = [
        [names.get(name, name), *cells]
        for name, *cells in zip(listed.headers, *listed.rows, strict=True)
    ]
    return table("Pinned sets", headers, rows[1:])


def _react(context: PageContext, event: Event) -> Address | None:
    if event["kind"] == "region":
        return context.selecting(region=region_of(event, _view(context, {})))
    set_id = clicked_id(event)
    return None if set_id is None else context.address.toggled("pins", set_id)


VIEW = Page(_layout, _content, _react)
