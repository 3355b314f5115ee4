"""How well the surrogates predict the simulator."""

from typing import Any

from crcdash.figures.surrogate_check import MOST_DRAWN, surrogate_check
from crcdash.runs.run import Run
from crcdash.study.settings import KERNEL_LABELS
from crcdash.surrogate.validation import NEAR
from crcdash.web.address import Address
from crcdash.web.widgets import card, graph, table
from crcdash.wording import decimals, percent

_HEADERS = (
    "Target",
    "Design",
    "Sets",
    "R²",
    "RMSE",
    "Median error",
    "Sets near target",
    "RMSE near target",
    "Median error near target",
)


def layout(run: Run, _: Address) -> Any:
    sizes = run.study.settings
    thinned = max(sizes.training_sets, sizes.test_sets) > MOST_DRAWN
    return [
        card(
            "Predicted against simulated",
            graph("surrogate-check", surrogate_check(run)),
            about="The surrogates learnt from the training design and never saw the test design. "
            f"Both were microsimulated with {sizes.cohort:,} people, so some scatter is noise."
            + (f" Each panel draws at most {MOST_DRAWN:,} sets." if thinned else ""),
        ),
        card(
            "Errors",
            table(_HEADERS, _rows(run)),
            about=f"Over every set. RMSE is the root mean square error, in percentage points; the "
            f"median error is relative. Near means simulated within {NEAR:.0%} of the target.",
        ),
        _forms(run),
    ]


def _rows(run: Run) -> list[list[str]]:
    labels = {output.key: output.label for output in run.outputs}
    return [
        [
            labels[row.target],
            row.design,
            f"{row.sets:,}",
            decimals(row.r_squared),
            decimals(row.rmse),
            percent(row.median_relative_error),
            f"{row.sets_near_target:,}",
            decimals(row.rmse_near_target),
            percent(row.median_relative_error_near_target),
        ]
        for row in run.surrogate_errors.itertuples()
    ]


def _forms(run: Run) -> Any:
    rows = [
        [
            output.label,
            row.basis.capitalize(),
            KERNEL_LABELS[row.kernel],
            decimals(row.alpha),
            decimals(row.signal_sd),
            decimals(row.noise_sd),
            f"{row.pseudo_count:,.1f}",
            decimals(row.validation_rmse),
        ]
        for output, row in zip(run.outputs, run.surrogate_forms.itertuples(), strict=True)
    ]
    trials = run.study.settings.tuning_trials
    chosen = (
        f"The best of {trials} trials of Bayesian optimisation for each target, by its error on "
        "training sets that the trials were not fitted to."
        if trials
        else "These were not tuned: the kernel and basis are the study's settings."
    )
    headers = ["Target", "Basis", "Kernel", "Alpha", "Signal SD", "Noise SD", "Pseudo-count"]
    return card(
        "Surrogate settings",
        table([*headers, "Validation RMSE"], rows),
        about=f"{chosen} Standard deviations are on the logit scale.",
    )
