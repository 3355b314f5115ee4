"""A run's page: its heading, then its progress, its views or the reason that it has none."""

from typing import Any

from dash import html

from crcdash.errors import InputError
from crcdash.web import progress_panel, run_heading
from crcdash.web.address import Address
from crcdash.web.views import (
    choose,
    disease,
    fits,
    front,
    pairs,
    parameters,
    risk_factors,
    search,
    selection_bar,
    surrogates,
)
from crcdash.web.visit import Content, Event, Page, Visit
from crcdash.web.widgets import aria, link, message, slot, start_button

_VIEWS = {
    "front": ("Pareto front", front.VIEW),
    "fits": ("Fits", fits.VIEW),
    "choose": ("Choose", choose.VIEW),
    "parameters": ("Parameters", parameters.VIEW),
    "pairs": ("Pairs", pairs.VIEW),
    "risk-factors": ("Risk factors", risk_factors.VIEW),
    "disease": ("Disease", disease.VIEW),
    "search": ("Search", search.VIEW),
    "surrogates": ("Surrogate check", surrogates.VIEW),
}
_WITHOUT_SELECTION = ("search", "surrogates")
_WHY_NO_RESULT = {
    "cancelled": "Simulations that it finished are cached, so running it again will reuse them.",
    "interrupted": "The command or script that started it has stopped answering.",
}


def _layout(visit: Visit) -> list[Any]:
    entry = visit.library.store.entry(visit.address["run"])
    if entry is None:
        return [message("No such run", "This address names a run that is not kept here.")]
    heading = run_heading.layout(visit, entry)
    if entry.is_active:
        return [heading, progress_panel.layout()]
    if entry.status != "done":
        title = "This run failed" if entry.status == "failed" else f"This run was {entry.status}"
        why = entry.error or _WHY_NO_RESULT[entry.status]
        return [heading, message(title, why, start_button("Run it again", "same"))]
    try:
        view = visit.address.choice("view", _VIEWS)
        parts = [
            *([] if view in _WITHOUT_SELECTION else [selection_bar.layout(visit)]),
            *_VIEWS[view][1].layout(visit),
        ]
    except InputError as error:
        return [heading, message("This run cannot be opened", str(error))]
    return [heading, slot("tabs"), html.Div(parts, className="stack", key=f"{entry.id}{view}")]


def _content(visit: Visit) -> Content:
    entry = visit.library.store.entry(visit.address["run"])
    if entry is None or entry.status != "done":
        return {}
    view = visit.address.choice("view", _VIEWS)
    try:
        content = _VIEWS[view][1].content(visit) | selection_bar.content(visit)
    except InputError:
        return {}  # the layout has said why
    tabs = [
        link(label, visit.address.changed(view=key, sort="", first=""), current=key == view)
        for key, (label, _) in _VIEWS.items()
    ]
    return content | {"tabs": html.Nav(tabs, className="tabs", **aria(label="Views"))}


def _react(visit: Visit, event: Event) -> Address | None:
    return _VIEWS[visit.address.choice("view", _VIEWS)][1].react(visit, event)


PAGE = Page(_layout, _content, _react)
