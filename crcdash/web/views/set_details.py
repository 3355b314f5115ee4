"""Single parameter sets: one in detail, and the link that pins one."""

from typing import Any

from dash import html

from crcdash.analysis.errors import relative_errors
from crcdash.calibration.run import VALUES, Run
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.study.parameters import Parameter
from crcdash.web.page import PageContext
from crcdash.web.widgets import aria, link, table
from crcdash.wording import percent, significant


def pin(context: PageContext, set_id: int) -> html.A:
    label = "Unpin" if set_id in context.address.whole_numbers("pins") else "Pin"
    toggled = context.address.toggled("pins", set_id)
    return link(label, toggled, **aria(label=f"{label} set {set_id}"))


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
    shown = run.parameters if has_symbols else run.free_parameters
    parameters = [_parameter_value(parameter, row[parameter.name]) for parameter in shown]
    origin = origin_of(run, row["source"], row["criterion"], row["replication"])
    beside = html.Span([origin, " · ", pin(context, set_id)], className="muted")
    first = f"In {unit}" if unit and not others else "Output"
    headers = [first, "Target", "Predicted", "Simulated", "Miss"]
    look = "parameter-values" if has_symbols else "parameter-values named"
    return [
        html.Header([html.H2(f"Set {set_id}"), beside]),
        html.Div(table("Fit to each target", headers, fit), className="limited"),
        html.Dl(parameters, className=look),
    ]


def _parameter_value(parameter: Parameter, value: float) -> html.Div:
    title = parameter.name
    if parameter.has_default:
        title = f"{parameter.label} ({title}): {value / parameter.default:.2f}× the default"
    return html.Div([html.Dt(parameter.symbol), html.Dd(significant(value))], title=title)
