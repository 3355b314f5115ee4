"""How well the surrogates predict the simulator."""

import math
from typing import Any

from crcdash.figures.surrogate_check import MOST_DRAWN, surrogate_check
from crcdash.runs.run import Run
from crcdash.surrogate.validation import NEAR
from crcdash.web.widgets import card, graph, table
from crcdash.wording import percent

_HEADERS = (
    "Target",
    "Design",
    "Sets",
    "R²",
    "RMSE",
    "Median error",
    "Sets near target",
    "RMSE near target",
    "Median error near target",
)


def layout(run: Run) -> Any:
    sizes = run.study.settings
    thinned = max(sizes.training_sets, sizes.test_sets) > MOST_DRAWN
    return [
        card(
            "Predicted against simulated",
            graph("surrogate-check", surrogate_check(run)),
            about="The surrogates learnt from the training design and never saw the test design. "
            f"Both were microsimulated with {sizes.cohort:,} people, so some scatter is noise."
            + (f" Each panel draws at most {MOST_DRAWN:,} sets." if thinned else ""),
        ),
        card(
            "Errors",
            table(_HEADERS, _rows(run)),
            about=f"Over every set. RMSE is the root mean square error, in percentage points; the "
            f"median error is relative. Near means simulated within {NEAR:.0%} of the target.",
        ),
    ]


def _rows(run: Run) -> list[list[str]]:
    labels = {output.key: output.label for output in run.outputs}
    return [
        [
            labels[row.target],
            row.design,
            f"{row.sets:,}",
            _number(row.r_squared),
            _number(row.rmse),
            percent(row.median_relative_error),
            f"{row.sets_near_target:,}",
            _number(row.rmse_near_target),
            percent(row.median_relative_error_near_target),
        ]
        for row in run.surrogate_errors.itertuples()
    ]


def _number(value: float) -> str:
    return f"{value:.3f}" if math.isfinite(value) else "–"
