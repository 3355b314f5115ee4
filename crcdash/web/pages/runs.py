"""Every run: to search, to pick for a comparison, and to add to."""

from typing import Any

from dash import html

from crcdash.web.address import address_of
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.pages.compare import MAX_RUNS
from crcdash.web.shell import about
from crcdash.web.widgets import (
    aria,
    link,
    muted,
    page_heading,
    search_box,
    slot,
    start_button,
    status_badge,
    table,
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
    rows = [
        [
            link(entry.title, address_of(run=entry.id)),
            html.Span(entry.note, className="excerpt"),
            about(entry),
            entry.started_by,
            status_badge(entry, places.get(entry.id)),
            (
                entry.status == "done"
                and link(
                    "☑" if entry.id in ticked else "☐",
                    address.toggled("ticked", entry.id),
                    "tick",
                    entry.id in ticked,
                    **aria(label=f"Compare {entry.title}"),
                )
            )
            or None,
        ]
        for entry in entries[:shown]
    ]
    listing: list[Any]
    if rows:
        more = (
            link("Show more", address.changed(most=shown + _RUNS_PER_PAGE))
            if len(entries) > shown
            else None
        )
        listing = [
            table("Runs", ["Run", "Note", "Study", "Started by", "Status", "Compare"], rows),
            more,
        ]
    elif address["find"]:
        listing = [muted("No run has those words.")]
    else:
        listing = [
            muted("There are no runs yet."),
            html.Div(start_button("Start with the example", "example")),
        ]
    compare = link(
        f"Compare {len(ticked)} runs",
        address_of(page="compare", runs=",".join(ticked)),
        "button primary",
    )
    return {
        "runs": listing,
        "compare-link": compare if 2 <= len(ticked) <= MAX_RUNS else muted(f"{len(ticked)} ticked"),
    }


PAGE = Page(_layout, _content)
