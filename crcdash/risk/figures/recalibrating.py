"""The sections on correcting a model."""

from collections.abc import Iterator

from crcdash.reporting.figures.style import Spec
from crcdash.risk.check import ModelCheck
from crcdash.risk.corrections import METHOD_LABELS, Method
from crcdash.risk.figures import text_tables
from crcdash.risk.figures.curves import curves_together
from crcdash.risk.figures.section import Section
from crcdash.risk.recalibration import FOLDS
from crcdash.risk.reclassification import reclassification
from crcdash.wording import people

_LINE = "logit(corrected) = intercept + slope × logit(risk)"
_FORMULAS: dict[Method, str] = {
    "intercept": _LINE,
    "logistic": _LINE,
    "isotonic": "Straight lines join these points",
    "cluster": f"{_LINE} + the cluster's shift",
    "group": f"{_LINE} + the group's shift",
}


def usual_method(model: ModelCheck) -> Method | None:
    return model.best_method or next(iter(model.recalibrations), None)


def advice(model: ModelCheck) -> str:
    if not model.recalibrations:
        return "No correction can be fitted and judged."
    if model.best_method is None:
        return "No correction clearly improves the Brier score."
    return (
        f"{METHOD_LABELS[model.best_method]} clearly improves the Brier score, and nothing "
        "simpler does as well."
    )


def before_and_after(model: ModelCheck, method: Method, threshold: float) -> Spec:
    after = model.recalibration(method).held_out
    return curves_together({"As given": model.statistics, METHOD_LABELS[method]: after}, threshold)


def methods_section(model: ModelCheck) -> Section:
    return Section(
        "methods",
        "Corrections, judged out of sample",
        f"{advice(model)} Figures are from {FOLDS}-fold cross-validation, with 95% intervals.",
        tables=[text_tables.recalibration_table(model)],
        notes=[
            f"{METHOD_LABELS[method]} is not possible, as {reason}."
            for method, reason in model.failed_recalibrations.items()
        ],
        is_wide=True,
    )


def method_sections(model: ModelCheck, method: Method, threshold: float) -> Iterator[Section]:
    after, outcomes = model.recalibrations[method].risks, model.check.cohort.outcomes
    moves = reclassification(model.model.risks, after, outcomes, threshold)
    terms = text_tables.coefficients_table(model, method)
    up, down = moves.loc[["moves up", "moves down"], "n"]
    yield Section(
        "reclassification",
        "Who crosses the threshold",
        f"{METHOD_LABELS[method]}, at {100 * threshold:g}%: {people(up)} would newly be treated, "
        f"and {down:,} no longer.",
        tables=[text_tables.reclassification_table(moves), terms],
        notes=[
            f"{_FORMULAS[method]}. This is fitted to everybody. Those who cross do so rightly if "
            "their observed rate is on their new side of the threshold."
        ],
    )
    yield Section(
        "corrected",
        "Before and after",
        "Each corrected risk here comes from a fit that did not see that person.",
        before_and_after(model, method, threshold),
    )
