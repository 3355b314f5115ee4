"""The filters above each view, and what they leave selected."""

from typing import Any

from dash import html

from crcdash.reporting.selected import pools_of
from crcdash.study.criteria import CRITERION_LABELS
from crcdash.web.page import Content, PageContext
from crcdash.web.selecting import RULES, ranges_text
from crcdash.web.widgets import aria, download, link, select, slot, switch


def layout(context: PageContext) -> html.Section:
    numbers = range(1, context.run.study.settings.replications + 1)
    replications = {"0": "All"} | {str(number): str(number) for number in numbers}
    replication = select("Replication", context.address, "replication", replications, "0", w=72)
    parts = [slot("filters", "row controls"), replication, slot("selection", "row")]
    return html.Section(parts, className="selection-bar", **aria(label="Selection"))


def content(context: PageContext) -> Content:
    address, selected, run = context.address, context.selected, context.run
    criteria: dict[str, str] = {c: CRITERION_LABELS[c] for c in run.study.criteria}
    pools = pools_of(run) if len(pools_of(run)) > 2 else {}
    criteria = {"": "All"} | criteria if len(criteria) > 1 else {}
    filters = [
        switch("Sets", address, "sets", pools, selected.pool),
        switch("Criterion", address, "criterion", criteria, selected.selection.criterion),
    ]
    words = html.Span(selected.in_words, className="count", role="status")
    cleared = address.changed(**dict.fromkeys(RULES, ""))
    clear = link("Clear", cleared) if any(address[rule] for rule in RULES) else None
    return {
        "filters": filters,
        "selection": [words, *_chips(context), clear, download("CSV", address, "selection.csv")],
    }


def _chips(context: PageContext) -> list[Any]:
    """Each rule that has no control of its own, as a link that removes it."""
    selection, chips = context.selected.selection, []
    symbols = {p.name: p.symbol for p in context.run.parameters}

    def add(text: str, **without: str) -> None:
        address = context.address.changed(**without)
        chips.append(link(f"{text} ×", address, "chip", **aria(label=f"Remove {text}")))

    for r in selection.ranges:
        others = ranges_text(other for other in selection.ranges if other != r)
        add(f"{symbols.get(r.column, r.column)} {r.low:.3g} to {r.high:.3g}", ranges=others)
    if selection.region:
        add("Drawn region", region="")
    if selection.ids:
        add(f"{len(selection.ids)} ticked", ids="")
    return chips
