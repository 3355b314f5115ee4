"""One line for each term of art, shown where the term appears."""

import re
from typing import Any

from dash import html

_TERMS = {
    "adenoma": "A polyp that can grow into a cancer. It is advanced from about 1 cm.",
    "basis": "The simple trend, constant or linear, that a surrogate starts from.",
    "Bayesian optimisation": "A search that picks each trial from what the earlier ones showed.",
    "chi-square": "Squared error over the target's variance.",
    "collinearity index": (
        "How nearly some parameters can stand in for others. Above 20 is very nearly."
    ),
    "effective sample size": "How many independent draws these are worth.",
    "posterior": "How likely each parameter set is, given the priors and the targets.",
    "prior": "What is believed of a parameter before the targets are seen.",
    "R-hat": "How far independent runs disagree. It is 1 when they agree fully.",
    "NSGA-III": "NSGA-II's successor for many objectives.",
    "BIC": "A score of fit that charges for each parameter. Lower is better.",
    "Brier score": "The mean squared gap between risk and outcome. Lower is better.",
    "c statistic": "The chance that somebody with the event had a higher risk than one without.",
    "cross-validation": "Judging a fit on people who were left out of it.",
    "Eavg": "The mean gap between a risk and the smooth curve of observed rates.",
    "Holm": "A correction of p-values for the number of tests made.",
    "Hosmer–Lemeshow": "A test of observed against expected events in groups of like risk.",
    "criterion": "The formula that turns a miss into a number to minimise.",
    "design": "A planned list of parameter sets to simulate.",
    "dominate": "To be at least as good on every target, and better on one.",
    "dwell time": "The years from an adenoma's onset to the cancer that it becomes.",
    "exact engine": "Computes what the simulator would give on average, with no noise.",
    "frontier": "The points that no other beats on both axes.",
    "Gaussian process": "A curve fit that also says how unsure it is between observations.",
    "generation": "One round of breeding new parameter sets and keeping the best.",
    "hypervolume": "How much of the space of misses a front beats. Higher is better.",
    "incidence": "New cases a year, among people who have not had one.",
    "kernel": "How a surrogate's belief that two sets are alike fades with their distance.",
    "knee": "The compromise nearest to being best on every target at once.",
    "Kolmogorov–Smirnov": "The largest gap between two cumulative distributions, from 0 to 1.",
    "Latin hypercube": "A sample with one point in every slice of every parameter's range.",
    "logit": "log(p / (1 − p)), which stretches a share over all numbers.",
    "microsimulation": "A run that samples individual people's lives, and so has noise.",
    "NSGA-II": "A genetic algorithm that keeps a whole front of trade-offs.",
    "Pareto front": "The sets that no other beats on every target.",
    "Poisson deviance": "A misfit that weighs each miss against the size of its target.",
    "prevalence": "The share of people who have a condition at a given age.",
    "pseudo-count": "A number added to each count so that zero has a logit.",
    "replication": "One search, from its own random seed.",
    "RMSE": "Root mean square error.",
    "Spearman": "Correlation of ranks: 1 if two parameters always rise together, −1 if opposed.",
    "SSE": "Squared error: the miss times itself.",
    "surrogate": "A fast statistical stand-in for the simulator. It can be wrong.",
    "verified fit": "A set whose simulations show that it meets every target's limits.",
    "worst miss": "A set's largest miss on any target, as a share of that target.",
}
_MEANINGS = {term.lower(): meaning for term, meaning in _TERMS.items()}
_PATTERN = re.compile(rf"\b({'|'.join(_TERMS)})s?\b", re.IGNORECASE)


def explained(text: Any) -> Any:
    """Text whose terms explain themselves on hover or focus, at their first use."""
    if not isinstance(text, str):
        return text
    parts, end, seen = [], 0, set()
    for found in _PATTERN.finditer(text):
        if (term := found[1].lower()) not in seen:
            seen.add(term)
            meaning: Any = {"data-meaning": _MEANINGS[term]}
            marked = html.Span(found[0], className="term", tabIndex=0, **meaning)
            parts += [text[end : found.start()], marked]
            end = found.end()
    return [*parts, text[end:]] if parts else text
