"""The colorectal model's risk factors, as bands."""

from typing import Any

from crcdash.figures.risk_bands import effective_progression_bands, risk_factor_bands
from crcdash.runs.run import Run
from crcdash.web.address import Address
from crcdash.web.views.which_sets import which_sets
from crcdash.web.widgets import card, graph


def layout(run: Run, address: Address) -> Any:
    groups, showing, switch = which_sets(run, address)
    return [
        card(
            "Risk factors",
            graph("risk-factors", risk_factor_bands(groups)),
            about=f"{showing} For men; early is stages I to IV, and advanced V and VI.",
            beside=switch,
        ),
        card(
            "Effective chance of progressing",
            graph("effective-progression", effective_progression_bands(groups)),
            about="Baseline × risk by percentile × risk by age, for a colon adenoma of median "
            "risk. Doubling one factor and halving another changes nothing, so data can "
            "identify only this product.",
        ),
    ]
