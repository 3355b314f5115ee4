"""The choice between verified fits and front points, for views that summarise many sets."""

from dataclasses import replace
from typing import Any

from dash import dcc, html

from crcdash.runs.run import Run
from crcdash.web.address import Address


def which_sets(run: Run, address: Address) -> tuple[dict, str, Any]:
    """The groups of sets to show, the words that say which they are, and the switch."""
    groups = run.groups("front" if address.sets == "front" else None)
    current = "fits" if "fits" in groups else "front"
    if current == "fits":
        words = f"Showing the {len(run.fits):,} verified fits."
    else:
        words = f"Showing all {len(run.front):,} front points, which are not verified."
    if not len(run.fits):
        return groups, f"No fit was found. {words}", None
    links = [
        dcc.Link(
            label, href=replace(address, sets=key).search, className="current" * (key == current)
        )
        for key, label in (("fits", "Verified fits"), ("front", "Front points"))
    ]
    return groups, words, html.Nav(links, className="switch")
