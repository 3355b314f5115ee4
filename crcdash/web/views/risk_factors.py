"""The colorectal model's risk factors, as bands."""

from typing import Any

from crcdash.figures.risk_bands import effective_progression_bands, risk_factor_bands
from crcdash.runs.run import Run
from crcdash.web.widgets import card, graph


def layout(run: Run) -> Any:
    return [
        card(
            "Risk factors",
            graph("risk-factors", risk_factor_bands(run.fronts)),
            about=f"The curves of all {len(run.front):,} front points, for men. Early means stages "
            "I to IV, and advanced means stages V and VI.",
        ),
        card(
            "Effective chance of progressing",
            graph("effective-progression", effective_progression_bands(run.fronts)),
            about="Baseline × risk by percentile × risk by age, for a colon adenoma of median "
            "risk. Doubling one factor and halving another changes nothing, so data can "
            "identify only this product.",
        ),
    ]
