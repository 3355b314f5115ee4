"""How well the surrogates predict the simulator."""

from typing import Any

from crcdash.calibration.run import Run
from crcdash.reporting import tables
from crcdash.reporting.figures.surrogate_check import (
    MAX_DRAWN,
    TARGETS_PER_PAGE,
    standardised_errors,
    surrogate_check,
)
from crcdash.reporting.methods import designs_in_words
from crcdash.surrogates.validation import NEAR
from crcdash.web.page import Content, Page, PageContext
from crcdash.web.widgets import card, cautions, download, graph, select, slot, table


def _pages(run: Run) -> dict[str, str]:
    labels = [output.label for output in run.outputs[::TARGETS_PER_PAGE]]
    return {str(page): f"From {label}" for page, label in enumerate(labels)}


def _layout(context: PageContext) -> list[Any]:
    sizes = context.run.study.settings
    errors, forms = tables.surrogate_errors(context.run), tables.surrogate_forms(context.run)
    thinned = max(context.run.count("training"), context.run.count("test")) > MAX_DRAWN
    chosen = (
        f"The best of {sizes.tuning_trials} trials of Bayesian optimisation for each target, by "
        "its error on training sets that the trials were not fitted to."
        if sizes.tuning_trials
        else "These were not tuned: the kernel and basis are the study's settings."
    )
    return [
        card(
            "Predicted against simulated",
            cautions(context.run),
            graph("surrogate-check", "Predicted against simulated values"),
            about=f"The surrogates were trained {designs_in_words(context.run)}. Where simulations "
            "have noise, so has the scatter."
            + (f" Each panel draws at most {MAX_DRAWN:,} sets." if thinned else ""),
            beside=select("Targets", context.address, "from", pages, "0", w=300)
            if len(pages := _pages(context.run)) > 1
            else None,
        ),
        card(
            "Errors",
            table("Surrogate errors", errors.headers, errors.rows),
            about="Over every set. RMSE is in the units of its target, and the median error is "
            f"relative. Near means simulated within {NEAR:.0%} of the target.",
            beside=download("CSV", context.address, "surrogate-errors.csv"),
        ),
        card(
            "Standardised errors",
            graph("standardised-errors", "Standardised errors against predicted values"),
            slot("diagnostics"),
            about=tables.ABOUT_DIAGNOSTICS,
            beside=download("CSV", context.address, "surrogate-diagnostics.csv"),
        ),
        card(
            "Surrogate settings",
            table("Surrogate settings", forms.headers, forms.rows),
            about=f"{chosen} Standard deviations are after the transform.",
            beside=download("CSV", context.address, "surrogate-settings.csv"),
        ),
    ]


def _content(context: PageContext) -> Content:
    run = context.run
    page = int(context.address.choice("from", _pages(run)))
    summary = tables.surrogate_diagnostics(run)
    return {
        "surrogate-check": surrogate_check(run, page),
        "standardised-errors": standardised_errors(run, page),
        "diagnostics": table("Standardised errors", summary.headers, summary.rows),
    }


VIEW = Page(_layout, _content)
