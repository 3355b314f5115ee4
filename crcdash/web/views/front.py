"""The Pareto front: in 3-D, in projection, and as a table."""

from dataclasses import replace
from typing import Any

import numpy as np
from dash import html

from crcdash.analysis.errors import closeness
from crcdash.calibration.run import VALUES, Run
from crcdash.optimize.survival import MAX_FOR_CROWDING
from crcdash.reporting.figures.front import MAX_DRAWN, FrontView, axis_choices, kinds_of
from crcdash.reporting.figures.style import on_webgl
from crcdash.reporting.verdict import headline_of
from crcdash.web.address import Address
from crcdash.web.page import Content, Drag, Event, Page, PageContext, clicked_id
from crcdash.web.selecting import region_text
from crcdash.web.views.set_details import set_details
from crcdash.web.views.sets_table import paged_sets
from crcdash.web.widgets import card, graph, link, muted, select, slot, start_button, switch, table
from crcdash.wording import counted, percent

MEASURES = {"sse": "Squared error", "poisson": "Deviance", "chi-square": "Chi-square"}
_VALUES = {"both": "Both", "predicted": "Predicted", "simulated": "Simulated"}
_SCALES = {"log": "Log", "linear": "Linear"}


def _layout(context: PageContext) -> list[Any]:
    options = {str(i): label for i, label in enumerate(axis_choices(context.run).values())}
    axes = [
        select(axis, context.address, axis.lower(), options, str(i), w=190)
        for i, axis in enumerate("XYZ" if len(options) > 3 else "")
    ]
    count = len(context.run.objectives)
    label = "The Pareto front in three dimensions" if count > 2 else "The Pareto front"
    about = "Drag a box, or take the lasso from the plot's toolbar, to select sets in every view."
    if count > 1:
        about += " The frontier joins the best front points."
    plot = [
        slot("front-options", "row controls"),
        html.Div(axes, className="row controls") if axes else None,
        graph("front", label, "max(380px, 100vh - 350px)"),
        html.P(_reading(context.run), className="muted", id="front-reading"),
    ]
    side = html.Div([slot("gap", "card"), slot("set-details", "card")], className="stack")
    return [
        html.Div([html.Div(plot, className="card"), side], className="with-aside"),
        card(
            "Two objectives at a time" if count > 1 else "Misfit against each parameter",
            graph("projections", "Projections of the front"),
            about=about,
            beside=slot("thinning", "muted"),
        ),
        card(
            "The sets",
            slot("sets", "stack"),
            about="Tick rows to select them. Click a heading to sort, or a set's number to see it.",
        ),
    ]


def _reading(run: Run) -> list[Any]:
    """What the shape of this front does and does not mean."""
    if note := run.model.explain_front(run.study):
        look = {"variant": "transparent", "size": "compact-xs", "className": "inline"}
        example = f"{run.study.model_name}:{note.example}"
        return [note.text, start_button(note.label, example, **look) if note.example else None]
    meaning = "Lower is better on every axis."
    if len(run.objectives) == 1:
        return [
            "With one objective there is no trade-off, so its misfit is drawn against a parameter."
        ]
    if len(run.fits) and all(target.rule == "tolerance" for target in run.study.used_targets):
        meaning += (
            " These targets can all be met at once, so what is drawn is the search's remaining "
            "error."
        )
    if len(run.objectives) > MAX_FOR_CROWDING:
        meaning += " The search used NSGA-III."
    return [meaning]


def front_view(context: PageContext) -> FrontView:
    """The selected sets, on the axes and the scale that the address asks for."""
    most = max(len(axis_choices(context.run)) - 1, 2)
    axes = tuple(int(context.address.number(axis, i, 0, most)) for i, axis in enumerate("xyz"))
    return FrontView(context.selected, context.measure, log=_scale(context) == "log", chosen=axes)


def region_of(event: Drag, view: FrontView) -> str:
    """For the address, a region that was drawn on one of the view's projections."""
    return region_text(event["xs"], event["ys"], view.planes(event["panel"]), view.is_log_log)


def _scale(context: PageContext) -> str:
    """A real trade-off is a surface on linear axes; a front that shrinks to a point needs logs."""
    diagnosis = context.run.verification.diagnosis
    usual = "linear" if diagnosis and diagnosis.conflicts else "log"
    return context.address.choice("scale", _SCALES, usual)


def measure_switch(context: PageContext) -> Any:
    measures = {criterion: MEASURES[criterion] for criterion in context.run.study.criteria}
    return switch("Misfit", context.address, "measure", measures, context.measure)


def _focus(context: PageContext) -> int | None:
    """The set that was clicked, or else the best selected front point."""
    run, sets = context.run, context.selected.sets
    asked = context.address.whole_numbers("set")
    if asked and asked[0] in run.explorable.index:
        return asked[0]
    misses = run.worst_errors(sets)
    order = np.lexsort((misses, (sets["source"] != "front").to_numpy()))
    return int(sets.index[order[0]]) if len(sets) else None


def _view(context: PageContext) -> FrontView:
    kinds = kinds_of(context.address.choice("values", _VALUES))
    return replace(front_view(context), kinds=kinds, focus=_focus(context))


def _gap(context: PageContext) -> list[Any]:
    run, sets = context.run, context.selected.sets
    front = sets[sets["source"] == "front"]
    both = [closeness(run.worst_errors(front, kind)) for kind in VALUES]
    rows = [
        ["Within 2% of every target", *(percent(c.share_within_2_percent) for c in both)],
        ["Worst miss, median point", *(percent(c.median_worst_miss) for c in both)],
        ["Worst miss, best point", *(percent(c.best_worst_miss) for c in both)],
    ]
    engine = run.verification.engine
    how = "Simulated exactly." if engine == "exact" else f"{both[1].sets:,} were simulated."
    outcome = link(headline_of(run).lower(), context.address.changed(view="fits"))
    return [
        html.Header([html.H2("Does the front hold?"), muted(counted(len(front), "point"))]),
        table(
            "The front as predicted and simulated",
            ["Of the front", "Predicted", "Simulated"],
            ([n, p, html.B(s)] for n, p, s in rows),
        ),
        muted([how, " So far: " if engine == "tables" else " After correction: ", outcome]),
    ]


def _content(context: PageContext) -> Content:
    view, address = _view(context), context.address
    options = [
        switch("Show", address, "values", _VALUES, address.choice("values", _VALUES)),
        switch("Axes", address, "scale", _SCALES, _scale(context)),
        measure_switch(context),
    ]
    thinning = f"Thinned to {MAX_DRAWN} sets of each colour. Frontiers and tables use them all."
    details = (
        muted("No set is selected.") if view.focus is None else set_details(context, view.focus)
    )
    return {
        "front-options": options,
        "front": view.in_space(),
        "projections": on_webgl(view.projections()),
        "thinning": thinning if view.is_thinned else "",
        "gap": _gap(context),
        "set-details": details,
        "sets": paged_sets(context),
    }


def _react(context: PageContext, event: Event) -> Address | None:
    if event["kind"] == "region" and event["figure"] == "projections":
        return context.selecting(region=region_of(event, _view(context)), set="", first="")
    set_id = clicked_id(event)
    return None if set_id is None else context.address.changed(set=set_id)


VIEW = Page(_layout, _content, _react)
