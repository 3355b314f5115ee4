"""A run's page: its heading, then its progress, its views or the reason that it has none."""

from typing import Any

from dash import html

from crcdash.calibration.run import Run
from crcdash.errors import InputError
from crcdash.web import progress_panel, run_heading
from crcdash.web.address import Address
from crcdash.web.login import visitor
from crcdash.web.page import Content, Event, Page, PageContext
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


def _view(context: PageContext) -> tuple[str, Page]:
    views = _views(context.run)
    name = context.address.choice("view", views)
    return name, views[name][1]


def _layout(context: PageContext) -> list[Any]:
    service = context.service
    entry = service.store.entry(context.address["run"])
    if entry is None:
        return [message("No such run", "This address names a run that is not kept here.")]
    heading = run_heading.layout(context, entry)
    if entry.is_active:
        return [heading, progress_panel.layout(visitor().may_change(entry.started_by))]
    if entry.status != "done":
        title = "This run failed" if entry.status == "failed" else f"This run was {entry.status}"
        why = entry.error or _WHY_NO_RESULT[entry.status]
        again = [start_button("Run it again", "same")] if service.can_start_again(entry.id) else []
        return [heading, message(title, why, *again)]
    try:
        view, page = _view(context)
        bar = [] if view in _WITHOUT_SELECTION else [selection_bar.layout(context)]
        parts = [*bar, *page.layout(context)]
    except InputError as error:
        return [heading, message("This run cannot be opened", str(error))]
    return [heading, slot("tabs"), html.Div(parts, className="stack", key=f"{entry.id}{view}")]


def _content(context: PageContext) -> Content:
    entry = context.service.store.entry(context.address["run"])
    if entry is None or entry.status != "done":
        return {}
    try:
        view, page = _view(context)
        content = page.content(context) | selection_bar.content(context)
    except InputError:
        return {}  # the layout has said why
    tabs = [
        link(label, context.address.changed(view=key, sort="", first=""), current=key == view)
        for key, (label, _) in _views(context.run).items()
    ]
    return content | {"tabs": html.Nav(tabs, className="tabs", **aria(label="Views"))}


def _react(context: PageContext, event: Event) -> Address | None:
    return _view(context)[1].react(context, event)


PAGE = Page(_layout, _content, _react)
