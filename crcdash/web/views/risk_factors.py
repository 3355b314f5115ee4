"""The colorectal model's risk factors, as bands."""

from collections.abc import Sequence
from typing import Any

from crcdash.figures.groups import Group, groups_of
from crcdash.figures.risk_bands import effective_progression_bands, risk_factor_bands
from crcdash.web.visit import Content, Page
from crcdash.web.widgets import card, graph, slot


def cards(beside: Any = None) -> list[Any]:
    return [
        card(
            "Risk factors",
            graph("risk-factors", "Risk-factor bands"),
            about="For men. An adenoma is early in stages I to IV, and advanced in V and VI.",
            beside=beside,
        ),
        card(
            "Effective chance of progressing",
            graph("effective-progression", "Effective chance of progressing"),
            about="Baseline × risk by percentile × risk by age, for a colon adenoma of median "
            "risk. Doubling one factor and halving another changes nothing, so data can "
            "identify only this product.",
        ),
    ]


def figures(groups: Sequence[Group]) -> Content:
    return {
        "risk-factors": risk_factor_bands(groups),
        "effective-progression": effective_progression_bands(groups),
    }


VIEW = Page(
    lambda _: cards(slot("showing", "muted")),
    lambda visit: figures(groups_of(visit.selected)) | {"showing": visit.selected.in_words},
)
