"""A run's page: its heading, then its progress, its views or the reason that it has none."""

from typing import Any

from dash import html

from crcdash.calibration.run import Run
from crcdash.errors import InputError
from crcdash.web import progress_panel, run_heading
from crcdash.web.address import Address
from crcdash.web.login import visitor
from crcdash.web.page import Content, Event, Page, Visit
from crcdash.web.views import (
    choose,
    failures,
    fits,
    front,
    of_model,
    pairs,
    parameters,
    posterior,
    search,
    selection_bar,
    sensitivity,
    surrogates,
    targets,
)
from crcdash.web.widgets import aria, link, message, slot, start_button

_VIEWS = {
    "front": ("Pareto front", front.VIEW),
    "fits": ("Fits", fits.VIEW),
    "targets": ("Targets", targets.VIEW),
    "choose": ("Choose", choose.VIEW),
    "parameters": ("Parameters", parameters.VIEW),
    "pairs": ("Pairs", pairs.VIEW),
}
_LATER_VIEWS = {
    "posterior": ("Posterior", posterior.VIEW),
    "sensitivity": ("Sensitivity", sensitivity.VIEW),
    "search": ("Search", search.VIEW),
    "surrogates": ("Surrogate check", surrogates.VIEW),
}
_WITHOUT_SELECTION = ("targets", "posterior", "sensitivity", "search", "surrogates", "failures")
_WHY_NO_RESULT = {
    "cancelled": "What it finished is cached, so running it again carries on from there.",
    "interrupted": "The command or script that started it has stopped answering. Running it again "
    "carries on from where it was.",
}


def _views(run: Run) -> dict[str, tuple[str, Page]]:
    own = {view.name: (view.title, of_model.page_of(view)) for view in run.model.views}
    failed = {"failures": ("Failures", failures.VIEW)} if len(run.failures) else {}
    return _VIEWS | own | _LATER_VIEWS | failed


def _view(visit: Visit) -> tuple[str, Page]:
    views = _views(visit.run)
    name = visit.address.choice("view", views)
    return name, views[name][1]


def _layout(visit: Visit) -> list[Any]:
    entry = visit.library.store.entry(visit.address["run"])
    if entry is None:
        return [message("No such run", "This address names a run that is not kept here.")]
    heading = run_heading.layout(visit, entry)
    if entry.is_active:
        return [heading, progress_panel.layout(visitor().may_change(entry.started_by))]
    if entry.status != "done":
        title = "This run failed" if entry.status == "failed" else f"This run was {entry.status}"
        why = entry.error or _WHY_NO_RESULT[entry.status]
        can_start = visit.library.can_start_again(entry.id)
        return [heading, message(title, why, *[start_button("Run it again", "same")] * can_start)]
    try:
        view, page = _view(visit)
        parts = [
            *([] if view in _WITHOUT_SELECTION else [selection_bar.layout(visit)]),
            *page.layout(visit),
        ]
    except InputError as error:
        return [heading, message("This run cannot be opened", str(error))]
    return [heading, slot("tabs"), html.Div(parts, className="stack", key=f"{entry.id}{view}")]


def _content(visit: Visit) -> Content:
    entry = visit.library.store.entry(visit.address["run"])
    if entry is None or entry.status != "done":
        return {}
    try:
        view, page = _view(visit)
        content = page.content(visit) | selection_bar.content(visit)
    except InputError:
        return {}  # the layout has said why
    tabs = [
        link(label, visit.address.changed(view=key, sort="", first=""), current=key == view)
        for key, (label, _) in _views(visit.run).items()
    ]
    return content | {"tabs": html.Nav(tabs, className="tabs", **aria(label="Views"))}


def _react(visit: Visit, event: Event) -> Address | None:
    return _view(visit)[1].react(visit, event)


PAGE = Page(_layout, _content, _react)
