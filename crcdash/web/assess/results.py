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
from crcdash.web.assess.session import Sitting
from crcdash.web.page import Content
from crcdash.web.widgets import link, message, search_box, select, slot, switch


@dataclass(frozen=True)
class View:
    title: str
    sections: Callable[[Sitting], Iterable[Section]]
    controls: Callable[[Sitting], dict[str, Any]] = lambda _: {}
    """By the name of the section that holds them."""
    when_empty: str = ""


def download(sitting: Sitting, name: str, label: str = "") -> html.A:
    href = f"assess-files/{name}{sitting.address.search}"
    return html.A(label or name, href=href, download=name, className="download")


def _by_features(sitting: Sitting) -> Iterable[Section]:
    last = len(sitting.check.cohort.features)
    across, up = (
        int(sitting.address.number(n, at, 0, last)) for at, n in enumerate(("across", "up"))
    )
    return feature_sections(sitting.model, (across, up), with_people=True)


def _map_controls(sitting: Sitting) -> dict[str, Any]:
    if not (clusters := sitting.check.clusters):
        return {}
    names = {str(at): each.name for at, each in enumerate(map_axes(sitting.model, clusters))}
    selects = [
        select(label, sitting.address, label.lower(), names, str(at), w=150)
        for at, label in enumerate(("Across", "Up"))
    ]
    return {"cluster-map": html.Div(selects, className="row controls")}


def _recalibration(sitting: Sitting) -> Iterable[Section]:
    yield methods_section(sitting.model)
    if method := sitting.method or usual_method(sitting.model):
        threshold = sitting.check.threshold(sitting.threshold)
        yield from method_sections(sitting.model, method, threshold)


def _recalibration_controls(sitting: Sitting) -> dict[str, Any]:
    box = search_box("Treatment threshold, %", sitting.address, "threshold")
    row = html.Div([box, slot("threshold-note")], className="row threshold")
    return {"reclassification": html.Div([slot("method-choice", "stack"), row], className="stack")}


def _recalibration_choices(sitting: Sitting) -> Content:
    methods = {method: METHOD_LABELS[method] for method in sitting.model.recalibrations}
    chosen = sitting.method or usual_method(sitting.model) or ""
    note: Any = html.Span("Treat from this risk, in percent.", className="muted")
    if not sitting.address["threshold"]:
        note = html.Span("Until you set one, it is the event rate.", className="muted")
    elif sitting.threshold is None:
        note = html.Span("Enter a number between 0 and 100.", className="error")
    files = [
        download(sitting, "corrected.csv", "Corrected risks"),
        download(sitting, "coefficients.csv", "Coefficients"),
    ]
    return {
        "method-choice": switch("Method", sitting.address, "method", methods, chosen),
        "threshold-note": note,
        "files": files if methods else None,
    }


VIEWS = {
    "": View("Overall", lambda sitting: overall_sections(sitting.model)),
    "features": View(
        "By features",
        _by_features,
        _map_controls,
        "Mark some columns as features, or one as a group, to look for errors that cancel out.",
    ),
    "recalibrate": View("Recalibrate", _recalibration, _recalibration_controls),
    "compare": View(
        "Compare",
        lambda sitting: chain(model_sections(sitting.check), population_sections(sitting.model)),
        when_empty="Mark several columns as risks to compare models, or one as a group to "
        "compare populations.",
    ),
}


def layout(sitting: Sitting, name: str) -> list[Any]:
    view = VIEWS[name]
    sections = list(view.sections(sitting))
    choose = link("Choose columns", sitting.address.changed(view="columns"), "button")
    body = cards(sections, view.controls(sitting))
    return [
        slot("verdict"),
        body if sections else message("Nothing to show", view.when_empty, choose),
    ]


def content(sitting: Sitting, name: str) -> Content:
    models = {str(at): model for at, model in enumerate(sitting.check.models)}
    parts = filled(VIEWS[name].sections(sitting)) | {
        "verdict": banner(verdict_of(sitting.model), in_full=not name),
        "models-choice": switch(
            "Model", sitting.address, "model", models, str(sitting.model_number)
        ),
    }
    return parts | (_recalibration_choices(sitting) if name == "recalibrate" else {})
