"""The parameters: in parallel coordinates, and as histograms."""

from statistics import mean
from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, html, no_update

from crcdash.analysis.selection import Range
from crcdash.io.numerals import parse_number
from crcdash.reporting.figures.groups import groups_of
from crcdash.reporting.figures.histograms import parameter_histograms
from crcdash.reporting.figures.parallel import MAX_DRAWN, parallel_axes, parallel_coordinates
from crcdash.web.address import Address
from crcdash.web.page import Content, Event, Page, PageContext
from crcdash.web.run_service import RunService
from crcdash.web.selecting import ranges_text
from crcdash.web.widgets import aria, card, graph, option_list, slot, small_button


def _layout(context: PageContext) -> list[Any]:
    axes = parallel_axes(context.selected, context.measure)
    typed = [
        dmc.Select(
            id="range-axis",
            data=option_list({axis.column: axis.label for axis in axes}),
            value=axes[0].column,
            allowDeselect=False,
            size="xs",
            w=110,
            **aria(label="Axis"),
        ),
        *(
            dmc.TextInput(
                id=f"range-{end}", placeholder=end, size="xs", w=84, **aria(label=f"Range {end}")
            )
            for end in ("from", "to")
        ),
        small_button("Select range", "range-apply"),
    ]
    return [
        card(
            "A line for each set",
            html.P(id="range-error", className="error", role="alert"),
            graph("parallel", "Parallel coordinates"),
            about="Drag along an axis to select a range in every view. The axes are the free "
            "parameters and each objective's simulated misfit, the misfits on log scales. Up to "
            f"{MAX_DRAWN} sets of each colour are drawn.",
            beside=html.Div(typed, className="row"),
        ),
        card(
            "Parameter values",
            graph("histograms", "Parameter histograms"),
            about="A peak shows where the sets were found, not how likely a value is.",
            beside=slot("showing", "muted"),
        ),
    ]


def _content(context: PageContext) -> Content:
    run, selected = context.run, context.selected
    return {
        "parallel": parallel_coordinates(selected, context.measure),
        "histograms": parameter_histograms(run.parameters, run.bounds, groups_of(selected)),
        "showing": selected.in_words,
    }


def _with_range(context: PageContext, added: Range) -> Address:
    others = [each for each in context.selected.selection.ranges if each.column != added.column]
    return context.selecting(ranges=ranges_text([*others, added]))


def _react(context: PageContext, event: Event) -> Address | None:
    """A drag sets the range of the axis nearest to its middle."""
    if event["kind"] != "region":
        return None
    axes = parallel_axes(context.selected, context.measure)
    axis = axes[min(max(round(mean(event["xs"])), 0), len(axes) - 1)]
    ends = axis.value(min(event["ys"])), axis.value(max(event["ys"]))
    return _with_range(context, Range(axis.column, *ends))


VIEW = Page(_layout, _content, _react)


def register(app: Dash, service: RunService) -> None:
    @app.callback(
        Output("address", "data", allow_duplicate=True),
        Output("range-error", "children"),
        Input("range-apply", "n_clicks"),
        State("range-axis", "value"),
        State("range-from", "value"),
        State("range-to", "value"),
        State("address", "data"),
        prevent_initial_call=True,
    )
    def select_typed_range(
        clicks: int | None, column: str, low: str, high: str, search: str
    ) -> Any:
        if not clicks:
            return no_update
        try:
            ends = parse_number(low or ""), parse_number(high or "")
        except ValueError as error:
            return no_update, f"An end of the range: {error}."
        context = PageContext(service, Address.parse(search))
        return _with_range(context, Range(column, *ends)).search, None
