"""The verified fits or, where there are none, what stands in the way."""

from typing import Any

from crcdash.reporting.figures import fits
from crcdash.reporting.tables import sets_table
from crcdash.reporting.verdict import verdict_of
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.views.sets_table import paged_sets
from crcdash.web.widgets import card, download, findings, graph, slot, table


def _layout(context: PageContext) -> list[Any]:
    run, verdict = context.run, verdict_of(context.run)
    found = findings([*verdict.findings, *verdict.cautions])
    spread = graph("fit-spread", "Simulated values against each target")
    batch = None
    if len(run.next_batch):
        batch = download("Next batch", context.address, "next_batch.csv")
    if len(run.fits):
        gap = run.model.min_difference
        about = f"Every value is simulated. Any two fits differ by more than {gap}."
        return [
            card(verdict.headline, found, spread, about=verdict.method, beside=batch),
            card("The sets", slot("sets", "stack"), about=about),
        ]
    if run.compromises.empty:
        about = "None of these sets has been simulated."
        return [
            card(verdict.headline, found, about=verdict.method, beside=batch),
            card("What the surrogates predict for the front", spread, about=about),
        ]
    listed = sets_table(run, run.compromises, ("simulated",))
    return [
        card(verdict.headline, found, about=verdict.method),
        card(
            "Best compromises",
            graph("compromises", "The compromises against each target"),
            table("Compromises", listed.headers, listed.rows),
            about="The smallest worst miss, then the closest to each pair of targets and to each "
            "alone. Every value is simulated.",
            beside=download("CSV", context.address, "compromises.csv"),
        ),
        card("The selected front points", spread),
    ]


def _content(context: PageContext) -> Content:
    content: Content = {"fit-spread": fits.fit_spread(context.selected)}
    if len(context.run.fits):
        content["sets"] = paged_sets(context, ("simulated",))
    elif len(context.run.compromises):
        content["compromises"] = fits.compromises(context.run)
    return content


VIEW = Page(_layout, _content)
