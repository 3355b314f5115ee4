"""Histograms of the parameters."""

from typing import Any

from crcdash.figures.histograms import parameter_histograms
from crcdash.runs.run import Run
from crcdash.web.widgets import card, graph


def layout(run: Run) -> Any:
    return card(
        "Where the search went",
        graph("histograms", parameter_histograms(run, run.fronts)),
        about=f"All {len(run.front):,} front points, from every replication, on log axes. A peak "
        "shows where a search settled, not how likely a value is.",
    )
