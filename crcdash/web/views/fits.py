"""The verified fits or, where there are none, what stands in the way."""

from typing import Any

from dash import html

from crcdash.figures import fits
from crcdash.figures.tables import sets_table
from crcdash.runs.verdict import verdict_of
from crcdash.web.views.sets_table import paged_sets
from crcdash.web.visit import Content, Page, Visit
from crcdash.web.widgets import card, download, graph, slot, table


def _layout(visit: Visit) -> list[Any]:
    run, verdict = visit.run, verdict_of(visit.run)
    findings = html.Ul([html.Li(finding) for finding in verdict.findings], className="findings")
    spread = graph("fit-spread", "Simulated values against each target")
    if len(run.fits):
        about = (
            "Every value is simulated. No two fits are within 5% of each other on everything that "
            "data could identify."
        )
        return [
            card(verdict.headline, findings, spread, about=verdict.method),
            card("The sets", slot("sets", "stack"), about=about),
        ]
    listed = sets_table(run, run.compromises, ("simulated",))
    return [
        card(verdict.headline, findings, about=verdict.method),
        card(
            "Best compromises",
            graph("compromises", "The compromises against each target"),
            table("Compromises", listed.headers, listed.rows),
            about="The smallest worst miss, then the closest to each pair of targets and to each "
            "alone. Every value is simulated.",
            beside=download("CSV", visit.address, "compromises.csv"),
        ),
        card("The selected front points", spread),
    ]


def _content(visit: Visit) -> Content:
    content = {"fit-spread": fits.fit_spread(visit.selected)}
    if len(visit.run.fits):
        return content | {"sets": paged_sets(visit, ("simulated",))}
    return content | {"compromises": fits.compromises(visit.run)}


VIEW = Page(_layout, _content)
