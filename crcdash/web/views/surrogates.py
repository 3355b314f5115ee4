"""How well the surrogates predict the simulator."""

from typing import Any

from crcdash.figures import tables
from crcdash.figures.surrogate_check import MOST_DRAWN, surrogate_check
from crcdash.surrogate.validation import NEAR
from crcdash.web.visit import Page, Visit
from crcdash.web.widgets import card, download, graph, table


def _layout(visit: Visit) -> list[Any]:
    sizes = visit.run.study.settings
    errors, forms = tables.surrogate_errors(visit.run), tables.surrogate_forms(visit.run)
    thinned = max(sizes.training_sets, sizes.test_sets) > MOST_DRAWN
    chosen = (
        f"The best of {sizes.tuning_trials} trials of Bayesian optimisation for each target, by "
        "its error on training sets that the trials were not fitted to."
        if sizes.tuning_trials
        else "These were not tuned: the kernel and basis are the study's settings."
    )
    return [
        card(
            "Predicted against simulated",
            graph("surrogate-check", "Predicted against simulated values"),
            about="The surrogates learnt from the training design and never saw the test design. "
            f"Both were microsimulated with {sizes.cohort:,} people, so some scatter is noise."
            + (f" Each panel draws at most {MOST_DRAWN:,} sets." if thinned else ""),
        ),
        card(
            "Errors",
            table("Surrogate errors", errors.headers, errors.rows),
            about="Over every set. RMSE is in percentage points, and the median error is relative. "
            f"Near means simulated within {NEAR:.0%} of the target.",
            beside=download("CSV", visit.address, "surrogate-errors.csv"),
        ),
        card(
            "Surrogate settings",
            table("Surrogate settings", forms.headers, forms.rows),
            about=f"{chosen} Standard deviations are on the logit scale.",
            beside=download("CSV", visit.address, "surrogate-settings.csv"),
        ),
    ]


VIEW = Page(_layout, lambda visit: {"surrogate-check": surrogate_check(visit.run)})
