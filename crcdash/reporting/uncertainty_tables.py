"""The posterior and what the targets can tell, as text for the page and the report alike."""

import math
from itertools import combinations

from crcdash.calibration.run import Run
from crcdash.calibration.uncertainty import analysis_of
from crcdash.models.protocol import Survey
from crcdash.reporting.posterior_verdict import posterior_check
from crcdash.reporting.selected import Selected
from crcdash.reporting.tables import TextTable
from crcdash.wording import counted, decimals, percent, significant

_MAX_FURTHER_TARGETS, _MAX_RIDGES = 10, 5
_MIN_RIDGE = 0.9
"""A rank correlation at which one parameter explains four fifths of another's variance."""


def _short(value: float) -> str:
    return significant(value, 2)


def marginals_table(run: Run) -> TextTable:
    rows = [
        [
            parameter.title,
            significant(row.mean),
            _short(row.sd),
            f"{significant(row.low_95, 3)} to {significant(row.high_95, 3)}",
            f"{max(row.narrowed, 0):.0%}",
            decimals(row.r_hat),
        ]
        for parameter, row in zip(
            run.free_parameters, analysis_of(run).narrowing.itertuples(), strict=True
        )
    ]
    return TextTable(
        [run.posterior_label, "Mean", "SD", "95% interval", "SD narrowed by", "R-hat"], rows
    )


def check_table(run: Run) -> TextTable:
    rows = [
        [
            output.label,
            f"{row.value:g}",
            _short(row.se),
            f"{row.draws_simulated:,}",
            significant(row.simulated_mean),
            _short(row.simulated_sd),
            significant(row.predicted_mean),
            _short(row.surrogate_sd or math.nan),
        ]
        for output, row in zip(run.outputs, posterior_check(run).itertuples(), strict=True)
    ]
    return TextTable(
        [
            "Target",
            "Value",
            "SE",
            "Draws simulated",
            "Simulated mean",
            "Simulated SD",
            "Predicted mean",
            "Surrogate error carried",
        ],
        rows,
    )


def _index(value: float) -> str:
    return f"{value:,.1f}" if math.isfinite(value) else "infinite"


def pairs_table(run: Run) -> TextTable:
    rows = [
        [f"{first} and {second}", _index(index)]
        for first, second, index in analysis_of(run).collinear_pairs.to_numpy()
    ]
    return TextTable(["The most collinear pairs", "Index"], rows)


def _flat_in_words(run: Run) -> list[str]:
    if claims := analysis_of(run).inseparable:
        return claims
    if claims is None:
        return [
            "A direction in which no target changes is named only once the simulator has confirmed "
            "it, and this run tried none."
        ]
    return ["No fixed combination of parameters was found to leave every target unchanged."]


def _ridges_in_words(run: Run) -> list[str]:
    """A curved ridge is no fixed direction, but it shows in the draws."""
    if not run.sampling or not run.sampling.trusted:
        return []
    correlations = Selected(run, "posterior").correlations
    pairs = [(a, b, correlations.loc[a, b]) for a, b in combinations(correlations, 2)]
    ridges = sorted((p for p in pairs if abs(p[2]) >= _MIN_RIDGE), key=lambda p: -abs(p[2]))
    return [
        f"The targets can hardly tell {a} from {b}: their draws correlate at {value:.2f}."
        for a, b, value in ridges[:_MAX_RIDGES]
    ]


def identifiability_in_words(run: Run) -> list[str]:
    analysis, free, fitted = (
        analysis_of(run),
        len(run.free_parameters),
        int(run.objectives.fitted.sum()),
    )
    words = [*_flat_in_words(run), *_ridges_in_words(run)]
    if fitted < free:
        return [
            *words,
            f"{counted(fitted, 'target')} can pin down at most {fitted} of the {free} directions "
            "in which the parameters can move, so the collinearity index of them all is infinite.",
        ]
    return [
        *words,
        f"The collinearity index of all {counted(free, 'free parameter')} is "
        f"{_index(analysis.collinearity_index)}. Above 20, the others can make up for a change in "
        "one to within 5%.",
    ]


def further_targets_table(run: Run, survey: Survey) -> TextTable:
    best = analysis_of(run).further_targets.head(_MAX_FURTHER_TARGETS)
    units = {target.key: run.model.unit_of(target) for target in survey.targets}
    rows = [
        [
            row.label,
            f"{row.expected:.3g}{row.unit}",
            _short(row.posterior_sd),
            _short(row.survey_se),
            percent(row.narrows_by),
            f"{row.most_helped} ({percent(row.helped_by)})",
        ]
        for row in best.assign(unit=best["target"].map(units)).itertuples()
    ]
    return TextTable(
        [
            "Target",
            "Expected",
            "Posterior SD",
            "Survey's SE",
            "Narrows the posterior by",
            "Parameter most narrowed",
        ],
        rows,
    )
