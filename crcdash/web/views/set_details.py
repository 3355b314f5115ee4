"""Single parameter sets: one in detail, and the link that pins one."""

from typing import Any

from dash import html

from crcdash.analysis.errors import relative_errors
from crcdash.calibration.run import VALUES, Run
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.web.page import PageContext
from crcdash.web.widgets import aria, link, table
from crcdash.wording import percent, significant


def pin(context: PageContext, set_id: int) -> html.A:
    label = "Unpin" if set_id in context.address.whole_numbers("pins") else "Pin"
    return link(
        label, context.address.toggled("pins", set_id), **aria(label=f"{label} set {set_id}")
    )


def origin_of(run: Run, source: str, criterion: str, replication: int) -> str:
    if source == "front":
        return f"{CRITERION_LABELS[criterion]} {replication}"
    return "Verified fit" if source == "fit" else run.posterior_label


def set_details(context: PageContext, set_id: int) -> list[Any]:
    run = context.run
    chosen = run.sets.loc[[set_id]]
    predicted, simulated = (run.values(chosen, kind)[0] for kind in VALUES)
    misses = relative_errors(simulated, run.targets)
    fit = [
        [
            output.label + ("" if output.group else " (validation)"),
            f"{output.target:g}",
            significant(p),
            html.B(significant(s)),
            percent(miss, signed=True),
        ]
        for output, p, s, miss in zip(run.outputs, predicted, simulated, misses, strict=True)
    ]
    row, (unit, *others) = chosen.iloc[0], {output.unit for output in run.outputs}
    has_symbols = all(parameter.symbol != parameter.name for parameter in run.parameters)
    parameters = [
        html.Div(
            [html.Dt(parameter.symbol), html.Dd(significant(row[parameter.name]))],
            title=f"{parameter.label} ({parameter.name}): "
            f"{row[parameter.name] / parameter.default:.2f}× the default"
            if parameter.has_default
            else parameter.name,
        )
        for parameter in (run.parameters if has_symbols else run.free_parameters)
    ]
    origin = origin_of(run, row["source"], row["criterion"], row["replication"])
    return [
        html.Header(
            [
                html.H2(f"Set {set_id}"),
                html.Span([origin, " · ", pin(context, set_id)], className="muted"),
            ]
        ),
        html.Div(
            className="limited",
            children=table(
                "Fit to each target",
                [
                    f"In {unit}" if unit and not others else "Output",
                    "Target",
                    "Predicted",
                    "Simulated",
                    "Miss",
                ],
                fit,
            ),
        ),
        html.Dl(
            parameters, className="parameter-values" if has_symbols else "parameter-values named"
        ),
    ]
