"""One parameter set: its fit to each target, and its parameters."""

import math
from typing import Any

from dash import html

from crcdash.analysis.misses import relative_misses
from crcdash.runs.run import VALUES, Run
from crcdash.web.widgets import table
from crcdash.wording import percent


def set_details(run: Run, set_id: int) -> list[Any]:
    chosen = run.sets.loc[[set_id]]
    predicted, simulated = (run.values(chosen, kind)[0] for kind in VALUES)
    misses = relative_misses(simulated, run.targets)
    fit = [
        [
            output.label,
            f"{output.target:.4g}",
            f"{p:.4g}",
            html.B("–" if math.isnan(s) else f"{s:.4g}"),
            percent(miss, signed=True),
        ]
        for output, p, s, miss in zip(run.outputs, predicted, simulated, misses, strict=True)
    ]
    row = chosen.iloc[0]
    parameters = [
        html.Div(
            [html.Dt(parameter.symbol), html.Dd(f"{row[parameter.name]:.4g}")],
            title=f"{parameter.label} ({parameter.name}): "
            f"{row[parameter.name] / parameter.default:.2f}× the default",
        )
        for parameter in run.parameters
    ]
    origin = html.Span(f"replication {row['replication']}", className="muted")
    return [
        html.Header([html.H2(f"Set {set_id}"), origin]),
        table(["In %", "Target", "Predicted", "Simulated", "Miss"], fit),
        html.Dl(parameters, className="parameter-values"),
    ]
