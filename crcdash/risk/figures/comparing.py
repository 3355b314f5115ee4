"""The sections that set models, or populations, side by side."""

from collections.abc import Iterator, Mapping

from crcdash.risk.check import Check, ModelCheck
from crcdash.risk.comparison import heterogeneity
from crcdash.risk.figures.curves import curves_together
from crcdash.risk.figures.forests import MAX_ROWS, statistics_forest
from crcdash.risk.figures.look import MAX_SERIES
from crcdash.risk.figures.section import Section
from crcdash.risk.figures.text_tables import differences_table, side_by_side_table
from crcdash.risk.statistics import Statistics
from crcdash.wording import p_is


def model_sections(check: Check) -> Iterator[Section]:
    if len(check.models) < 2:
        return
    found = {name: model.statistics for name, model in check.models.items()}
    yield Section(
        "models",
        "Models, on the same people",
        "Differences are paired by person. Brackets are 95% intervals.",
        tables=[side_by_side_table(found, "Model"), differences_table(check)],
        is_wide=True,
    )
    yield from _figures("model", found)


def population_sections(model: ModelCheck) -> Iterator[Section]:
    found = model.populations
    if len(found) < 2:
        return
    intercepts, slopes = (
        p_is(heterogeneity(getattr(each, name) for each in found.values()))
        for name in ("calibration_intercept", "calibration_slope")
    )
    absent = [
        f"{name} has no slope, as {each.calibration_slope.reason}."
        for name, each in found.items()
        if not each.calibration_slope.is_known
    ]
    yield Section(
        "populations",
        f"{model.name}, across {model.check.cohort.choices.group}",
        f"Cochran's Q for a difference between intercepts: {intercepts}; between slopes: {slopes}.",
        tables=[side_by_side_table(found, "Population")],
        notes=absent,
        is_wide=True,
    )
    yield from _figures("population", found)


def largest(found: Mapping[str, Statistics], count: int) -> dict[str, Statistics]:
    kept = sorted(found, key=lambda name: -len(found[name].people))[:count]
    return {name: each for name, each in found.items() if name in kept}


def _figures(kind: str, found: Mapping[str, Statistics]) -> Iterator[Section]:
    def of(most: int) -> str:
        return f" These are the {most} largest." if len(found) > most else ""

    yield Section(
        f"{kind}-curves",
        f"Smooth curves, by {kind}",
        f"Above the dotted line, risks are too low.{of(MAX_SERIES)}",
        curves_together(largest(found, MAX_SERIES)),
    )
    yield Section(
        f"{kind}-forest",
        f"Calibration and discrimination, by {kind}",
        f"Dotted lines are the ideals.{of(MAX_ROWS)}",
        statistics_forest(largest(found, MAX_ROWS)),
    )
