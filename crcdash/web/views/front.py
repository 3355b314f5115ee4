"""The Pareto front: in 3-D, in projection, and as a table."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update

from crcdash.analysis.misses import worst_misses
from crcdash.figures.front import MOST_DRAWN, FrontView, kinds_of
from crcdash.runs.plan import plan_study
from crcdash.runs.run import VALUES, Run
from crcdash.runs.verdict import verdict_of
from crcdash.simulators.colon.model import DEFAULT_TARGETS
from crcdash.simulators.colon.studies import CONFLICTING
from crcdash.study.criteria import CRITERION_LABELS, Criterion
from crcdash.study.study import Study
from crcdash.web.address import Address
from crcdash.web.library import Library
from crcdash.web.views.set_details import set_details
from crcdash.web.views.sets_grid import requested_rows, sets_grid
from crcdash.web.widgets import card, choice, graph, table
from crcdash.wording import percent


def layout(run: Run, _: Address) -> Any:
    criteria = run.study.criteria
    values = {"both": "Both", "predicted": "Predicted", "simulated": "Simulated"}
    controls = [
        choice("criterion", "Criterion", {c: CRITERION_LABELS[c] for c in criteria}, criteria[0]),
        choice("values", "Show", values, "both"),
        choice("scale", "Axes", {"log": "Log", "linear": "Linear"}, "log"),
    ]
    plot = [
        html.Div(controls, className="row controls"),
        graph("front", height="max(400px, 100vh - 315px)"),
        html.P(_reading(run), className="muted", id="front-reading"),
    ]
    side = [
        html.Section(id="gap", className="card"),
        html.Section(id="set-details", className="card"),
    ]
    return [
        dcc.Store(id="front-run", data=run.id),
        dcc.Store(id="picked-set"),
        dcc.Store(id="selected-set"),
        html.Div(
            [html.Section(plot, className="card"), html.Div(side, className="stack")],
            className="with-aside",
        ),
        card(
            "Two targets at a time",
            graph("projections", height="374px"),
            about="The frontier joins the points that no other beats on both axes.",
        ),
        card(
            "Every front point",
            html.Div(id="front-table"),
            about="Click a row or a point to see that set.",
        ),
    ]


def _reading(run: Run) -> list[Any]:
    """What the shape of this front does and does not mean."""
    if run.study.targets == DEFAULT_TARGETS:
        other = dmc.Button(
            "Run a study whose targets conflict",
            id={"type": "start", "study": "conflicting"},
            variant="transparent",
            size="compact-xs",
            className="inline",
        )
        whole_box = Study().box(run.parameters)
        narrowed = (run.bounds.low > whole_box.low) | (run.bounds.high < whole_box.high)
        unless = ", unless your bounds rule that out," if narrowed.any() else ""
        return [
            f"The default targets can all be met at once, so{unless} the true front is a single "
            "point, and what is drawn is the search's remaining error. ",
            other,
        ]
    conflicting = plan_study(CONFLICTING).study
    if (run.study.targets, run.study.bounds) == (conflicting.targets, conflicting.bounds):
        return [
            "These targets conflict. With onset fixed there are only so many lesions, so a gain on "
            "one target costs another, and the front is a real surface. Linear axes show it best."
        ]
    shown = " The axes are the first three targets." if len(run.outputs) > 3 else ""
    return [
        "Lower is better on every axis. If the targets can all be met at once, the true front is a "
        f"single point, and what is drawn is the search's remaining error.{shown}"
    ]


def _gap(run: Run, criterion: Criterion) -> list[Any]:
    both = [run.closeness(criterion, kind) for kind in VALUES]
    rows = [
        ["Within 2% of every target", *(percent(c.share_within_2_percent) for c in both)],
        ["Worst miss, median point", *(percent(c.median_worst_miss) for c in both)],
        ["Worst miss, best point", *(percent(c.best_worst_miss) for c in both)],
    ]
    outcome = dcc.Link(verdict_of(run).headline.lower(), href=Address(run.id, "fits").search)
    points = len(run.fronts[criterion])
    count = f"{points:,} points" + (f", {MOST_DRAWN:,} drawn" if points > MOST_DRAWN else "")
    return [
        html.Header([html.H2("Does the front hold?"), html.Span(count, className="muted")]),
        table(["", "Predicted", "Simulated"], ([name, p, html.B(s)] for name, p, s in rows)),
        html.P([_sampled(run, both[1].sets), outcome], className="muted"),
    ]


def _sampled(run: Run, simulated: int) -> str:
    if run.verification.engine == "exact":
        return "Simulated on the exact engine, then corrected: "
    return f"{simulated:,} points were microsimulated, once each. After correction: "


def register(app: Dash, library: Library) -> None:
    @app.callback(
        Output("gap", "children"),
        Output("front-table", "children"),
        Input("criterion", "value"),
        State("front-run", "data"),
    )
    def describe_front(criterion: Criterion, run_id: str) -> Any:
        run = library.run(run_id)
        # A new key makes a new grid, which forgets the other criterion's rows.
        return _gap(run, criterion), html.Div(
            sets_grid("front-grid", run, on_front=True), key=criterion
        )

    @app.callback(
        Output("front-grid", "getRowsResponse"),
        Input("front-grid", "getRowsRequest"),
        State("criterion", "value"),
        State("front-run", "data"),
    )
    def send_rows(request: dict | None, criterion: Criterion, run_id: str) -> Any:
        run = library.run(run_id)
        return requested_rows(run, run.fronts[criterion], request) if request else no_update

    @app.callback(
        Output("selected-set", "data"),
        Output("set-details", "children"),
        Input("criterion", "value"),
        Input("picked-set", "data"),
        Input("projections", "clickData"),
        Input("front-grid", "cellClicked", allow_optional=True),
        State("front-run", "data"),
    )
    def select(criterion: Criterion, picked: Any, flat: Any, cell: Any, run_id: str) -> Any:
        run = library.run(run_id)
        front = run.fronts[criterion]
        if ctx.triggered_id == "picked-set" and picked:
            set_id = int(picked["id"])
        elif ctx.triggered_id == "projections" and flat:
            set_id = int(flat["points"][0]["customdata"][0])
        elif ctx.triggered_id == "front-grid" and cell:
            set_id = int(cell["rowId"])
        else:
            misses = worst_misses(run.values(front, "simulated"), run.targets)
            set_id = int(front.index[np.argsort(misses)[0]])
        return (set_id, set_details(run, set_id)) if set_id in front.index else no_update

    @app.callback(
        Output("front", "figure"),
        Output("projections", "figure"),
        Input("criterion", "value"),
        Input("values", "value"),
        Input("scale", "value"),
        Input("selected-set", "data"),
        State("front-run", "data"),
    )
    def draw(criterion: Criterion, values: str, scale: str, selected: int, run_id: str) -> Any:
        view = FrontView(library.run(run_id), criterion, kinds_of(values), scale == "log", selected)
        return view.in_space(), view.projections()
