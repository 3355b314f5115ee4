"""A run that is under way: its stage, the time left, and its front as it improves."""

from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html, no_update

from crcdash.calibration.plan import objectives_of
from crcdash.compute.progress import Progress
from crcdash.reporting.figures.dark import darkened
from crcdash.reporting.figures.space import preview_figure
from crcdash.web.run_service import RunService
from crcdash.web.widgets import aria, card, graph, small_button, stack
from crcdash.wording import time_left

_POLL_MS = 500  # a judgement: a lively bar, against the load on the server


def layout(may_cancel: bool) -> html.Div:
    cancel = small_button("Cancel", "cancel", disabled=not may_cancel)
    stage = [html.H2(id="stage"), html.Span(id="time-left", className="muted")]
    bar = dmc.Progress(id="progress", value=0, size="lg", animated=True, **aria(label="Progress"))
    waiting = html.P(
        "The front appears here once the search begins.", id="no-preview", className="placeholder"
    )
    progress = [
        html.Header([html.Div(stage, className="row"), cancel]),
        bar,
        html.Ol(id="stages", className="stages"),
        html.P(id="progress-note", className="muted"),
    ]
    title = "The front so far"
    preview = graph("preview", title, "max(360px, 100vh - 330px)", id="preview-graph")
    about = "These are the surrogates' predictions. You can leave this page: the run carries on."
    return stack(
        dcc.Interval(id="progress-poll", interval=_POLL_MS),
        html.Section(progress, className="card"),
        card(title, waiting, html.Div(preview, id="has-preview", hidden=True), about=about),
    )


def register(app: Dash, service: RunService) -> None:
    @app.callback(
        Output("stage", "children"),
        Output("time-left", "children"),
        Output("progress", "value"),
        Output("stages", "children"),
        Output("progress-note", "children"),
        Output("preview-graph", "figure"),
        Output("has-preview", "hidden"),
        Output("no-preview", "hidden"),
        Input("progress-poll", "n_intervals"),
        State("shown", "data"),
        State("theme", "forceColorScheme"),
    )
    def show_progress(_: int, shown: dict, theme: str) -> Any:
        entry = service.store.entry(shown["run"])
        if entry is None or not entry.is_active:
            return no_update
        progress = service.store.progress(entry.id) or Progress("Starting")
        if place := service.store.places().get(entry.id):
            stage = f"Waiting: number {place} in the queue"
            progress = replace(progress, stage=stage, seconds_left=None)
        preview: Any = no_update
        if progress.preview:
            preview = preview_figure(progress.preview, objectives_of(service.store.study(entry.id)))
        return (
            progress.stage,
            time_left(progress.seconds_left),
            100 * progress.fraction,
            _stages(progress),
            progress.note,
            darkened(preview) if theme == "dark" else preview,
            not progress.preview,
            bool(progress.preview),
        )

    @app.callback(
        Output("cancel", "loading"),
        Input("cancel", "n_clicks"),
        State("shown", "data"),
        prevent_initial_call=True,
    )
    def cancel(clicks: int | None, shown: dict) -> bool:
        if clicks:
            service.cancel(shown["run"])
        return bool(clicks)


def _stages(progress: Progress) -> list[html.Li]:
    now = progress.stages.index(progress.stage) if progress.stage in progress.stages else 0
    return [
        html.Li(stage, className="past" if index < now else "now" if index == now else "")
        for index, stage in enumerate(progress.stages)
    ]
