"""Every run: to search, to pick for a comparison, and to add to."""

from typing import Any

from dash import html

from crcdash.web.address import address_of
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.pages.compare import MAX_RUNS
from crcdash.web.shell import about
from crcdash.web.widgets import (
    link,
    muted,
    page_heading,
    search_box,
    slot,
    start_button,
    status_badge,
    table,
    tick,
)

_RUNS_PER_PAGE = 25


def _layout(context: PageContext) -> list[Any]:
    importer = html.Button("Import an archive", id="import-run", className="button")
    controls = html.Header(
        [search_box("Search names and notes", context.address, "find"), slot("compare-link")]
    )
    return [
        page_heading("All runs", f"Tick 2 to {MAX_RUNS} finished runs to compare them.", importer),
        html.P(id="import-error", className="error", role="alert"),
        html.Section([controls, slot("runs", "stack")], className="card"),
    ]


def _content(context: PageContext) -> Content:
    address, ticked = context.address, list(filter(None, context.address["ticked"].split(",")))
    entries = context.service.store.search(address["find"])
    shown = int(address.number("most", _RUNS_PER_PAGE, 1, 10_000))
    places = context.service.store.places()
    rows = []
    for entry in entries[:shown]:
        title = link(entry.title, address_of(run=entry.id))
        note = html.Span(entry.note, className="excerpt")
        badge, box = status_badge(entry, places.get(entry.id)), None
        if entry.status == "done":
            toggled = address.toggled("ticked", entry.id)
            box = tick(f"Compare {entry.title}", toggled, entry.id in ticked)
        rows.append([title, note, about(entry), entry.started_by, badge, box])
    listing: list[Any]
    if rows:
        listing = [table("Runs", ["Run", "Note", "Study", "Started by", "Status", "Compare"], rows)]
        if len(entries) > shown:
            listing.append(link("Show more", address.changed(most=shown + _RUNS_PER_PAGE)))
    elif address["find"]:
        listing = [muted("No run has those words.")]
    else:
        example = html.Div(start_button("Start with the example", "example"))
        listing = [muted("There are no runs yet."), example]
    comparison = address_of(page="compare", runs=",".join(ticked))
    compare = link(f"Compare {len(ticked)} runs", comparison, "button primary")
    return {
        "runs": listing,
        "compare-link": compare if 2 <= len(ticked) <= MAX_RUNS else muted(f"{len(ticked)} ticked"),
    }


PAGE = Page(_layout, _content)
