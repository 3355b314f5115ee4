"""Histograms of the parameters."""

from typing import Any

from crcdash.figures.histograms import parameter_histograms
from crcdash.runs.run import Run
from crcdash.web.address import Address
from crcdash.web.views.which_sets import which_sets
from crcdash.web.widgets import card, graph


def layout(run: Run, address: Address) -> Any:
    groups, showing, switch = which_sets(run, address)
    return card(
        "Parameter values",
        graph("histograms", parameter_histograms(run, groups)),
        about=f"{showing} A peak shows where the sets were found, not how likely a value is.",
        beside=switch,
    )
