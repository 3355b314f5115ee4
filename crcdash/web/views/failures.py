"""The simulations that failed: where, and why."""

from typing import Any

from dash import html

from crcdash.reporting.figures.failures import failure_map
from crcdash.reporting.tables import failure_reasons
from crcdash.web.page import Page, PageContext
from crcdash.web.widgets import card, download, graph, table


def _layout(context: PageContext) -> list[Any]:
    reasons = failure_reasons(context.run)
    return [
        card(
            "Where simulations failed",
            graph("failures", "Failed simulations by parameter"),
            about="The parameters along which failures gather the most. A surrogate learnt where "
            "they lie, and the search kept away.",
        ),
        card(
            "Why",
            html.Div(table("Reasons", reasons.headers, reasons.rows), className="wrapping"),
            beside=download("CSV", context.address, "failures.csv"),
        ),
    ]


VIEW = Page(_layout, lambda context: {"failures": failure_map(context.run)})
