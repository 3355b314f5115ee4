"""The views of a finished check."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

from dash import html

from crcdash.risk.corrections import METHOD_LABELS
from crcdash.risk.figures.by_features import feature_sections
from crcdash.risk.figures.cluster_map import map_axes
from crcdash.risk.figures.comparing import model_sections, population_sections
from crcdash.risk.figures.overall import overall_sections
from crcdash.risk.figures.recalibrating import method_sections, methods_section, usual_method
from crcdash.risk.figures.section import Section
from crcdash.risk.verdict import verdict_of
from crcdash.web.assess.cards import banner, cards, filled
from crcdash.web.assess.session import RiskSession
from crcdash.web.page import Content
from crcdash.web.widgets import link, message, search_box, select, slot, switch


@dataclass(frozen=True)
class View:
    title: str
    sections: Callable[[RiskSession], Iterable[Section]]
    controls: Callable[[RiskSession], dict[str, Any]] = lambda _: {}
    """By the name of the section that holds them."""
    when_empty: str = ""


def download(session: RiskSession, name: str, label: str = "") -> html.A:
    href = f"assess-files/{name}{session.address.search}"
    return html.A(label or name, href=href, download=name, className="download")


def _by_features(session: RiskSession) -> Iterable[Section]:
    last = len(session.check.cohort.features)
    across = int(session.address.number("across", 0, 0, last))
    up = int(session.address.number("up", 1, 0, last))
    return feature_sections(session.model, (across, up), with_people=True)


def _map_controls(session: RiskSession) -> dict[str, Any]:
    if not (clusters := session.check.clusters):
        return {}
    names = {str(at): each.name for at, each in enumerate(map_axes(session.model, clusters))}
    selects = [
        select(label, session.address, label.lower(), names, str(at), w=150)
        for at, label in enumerate(("Across", "Up"))
    ]
    return {"cluster-map": html.Div(selects, className="row controls")}


def _recalibration(session: RiskSession) -> Iterable[Section]:
    yield methods_section(session.model)
    if method := session.method or usual_method(session.model):
        threshold = session.check.threshold(session.threshold)
        yield from method_sections(session.model, method, threshold)


def _recalibration_controls(session: RiskSession) -> dict[str, Any]:
    box = search_box("Treatment threshold, %", session.address, "threshold")
    row = html.Div([box, slot("threshold-note")], className="row threshold")
    return {"reclassification": html.Div([slot("method-choice", "stack"), row], className="stack")}


def _recalibration_choices(session: RiskSession) -> Content:
    methods = {method: METHOD_LABELS[method] for method in session.model.recalibrations}
    chosen = session.method or usual_method(session.model) or ""
    note: Any = html.Span("Treat from this risk, in percent.", className="muted")
    if not session.address["threshold"]:
        note = html.Span("Until you set one, it is the event rate.", className="muted")
    elif session.threshold is None:
        note = html.Span("Enter a number between 0 and 100.", className="error")
    files = [
        download(session, "corrected.csv", "Corrected risks"),
        download(session, "coefficients.csv", "Coefficients"),
    ]
    return {
        "method-choice": switch("Method", session.address, "method", methods, chosen),
        "threshold-note": note,
        "files": files if methods else None,
    }


VIEWS = {
    "": View("Overall", lambda session: overall_sections(session.model)),
    "features": View(
        "By features",
        _by_features,
        _map_controls,
        "Mark some columns as features, or one as a group, to look for errors that cancel out.",
    ),
    "recalibrate": View("Recalibrate", _recalibration, _recalibration_controls),
    "compare": View(
        "Compare",
        lambda session: chain(model_sections(session.check), population_sections(session.model)),
        when_empty="Mark several columns as risks to compare models, or one as a group to "
        "compare populations.",
    ),
}


def layout(session: RiskSession, name: str) -> list[Any]:
    view = VIEWS[name]
    sections = list(view.sections(session))
    choose = link("Choose columns", session.address.changed(view="columns"), "button")
    empty = message("Nothing to show", view.when_empty, choose)
    body = cards(sections, view.controls(session))
    return [slot("verdict"), body if sections else empty]


def content(session: RiskSession, name: str) -> Content:
    models = {str(at): model for at, model in enumerate(session.check.models)}
    parts = filled(VIEWS[name].sections(session))
    parts["verdict"] = banner(verdict_of(session.model), in_full=not name)
    chosen = str(session.model_number)
    parts["models-choice"] = switch("Model", session.address, "model", models, chosen)
    return parts | (_recalibration_choices(session) if name == "recalibrate" else {})
