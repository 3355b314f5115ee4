"""The verified fits or, where there are none, what stands in the way."""

from typing import Any

from dash import Dash, Input, Output, State, html, no_update

from crcdash.figures.fits import fit_spread
from crcdash.runs.run import Run
from crcdash.runs.verdict import verdict_of
from crcdash.web.address import Address
from crcdash.web.library import Library
from crcdash.web.views.sets_grid import requested_rows, sets_grid
from crcdash.web.widgets import card, graph


def layout(run: Run, _: Address) -> Any:
    verdict = verdict_of(run)
    findings = html.Ul([html.Li(finding) for finding in verdict.findings], className="findings")
    if len(run.fits):
        title = "Every fit"
        about = (
            "Best first. No two are within 5% of each other on everything that data could identify."
        )
    else:
        title = "Best compromises"
        about = (
            "The closest overall, and the closest to each pair of targets and to each target alone."
        )
    return [
        card(
            verdict.headline, findings, graph("fit-spread", fit_spread(run)), about=verdict.method
        ),
        card(
            title,
            sets_grid("fits-grid", run, on_front=False),
            about=f"{about} Every value is simulated.",
        ),
    ]


def register(app: Dash, library: Library) -> None:
    @app.callback(
        Output("fits-grid", "getRowsResponse"),
        Input("fits-grid", "getRowsRequest"),
        State("shown", "data"),
    )
    def send_rows(request: dict | None, shown: dict) -> Any:
        run = library.run(shown["run"])
        sets = run.fits if len(run.fits) else run.compromises
        return requested_rows(run, sets, request) if request else no_update
