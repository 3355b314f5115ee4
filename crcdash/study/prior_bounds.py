"""Priors and bounds together: the range that a run keeps to, or why they do not agree."""

import math
from collections.abc import Collection, Mapping

from crcdash.errors import InputError
from crcdash.io.headers import column_name
from crcdash.study.fields import suggestion
from crcdash.study.priors import Prior
from crcdash.study.study import Study

Bound = float | tuple[float, float]

MIN_SHARE_WITHIN_BOUNDS = 0.01
"""Less is a slip of units, and would leave a prior that is nothing like the one given. The share is
a judgement."""


def with_bounds_of_priors(study: Study, known: Collection[str] = ()) -> Study:
    """A prior's ends, or its fixed value, stand for bounds that are not given. Its name is spelt
    as the bounds or the `known` parameters spell it."""
    if not study.priors:
        return study
    spelling = {column_name(name): name for name in (*known, *study.bounds)}
    priors = {spelling.get(column_name(name), name): p for name, p in study.priors.items()}
    if len(priors) < len(study.priors):
        raise InputError({"priors": "name one parameter twice; keep one"})
    fixed = {name: p.mean for name, p in priors.items() if p.distribution == "fixed"}
    ends = {name: (p.min, p.max) for name, p in priors.items() if name not in fixed}
    ends = {name: pair for name, pair in ends.items() if None not in pair}
    bounds = ends | study.bounds | {n: v for n, v in fixed.items() if n not in study.bounds}
    return study.changed(priors=priors, bounds=bounds)


def within_priors(study: Study, defaults: Mapping[str, Bound]) -> Study:
    """With its bounds narrowed to the priors' ends, so that fits keep to those too.

    `defaults` has the bounds of each parameter for which the study gives none.
    """
    bounds, narrowed, problems = dict(defaults) | study.bounds, {}, {}
    for name, prior in (study.priors or {}).items():
        if name not in bounds:
            problems[f"priors.{name}"] = f"is not a parameter; {suggestion(name, bounds)}"
        elif problem := _disagreement(prior, bounds[name]):
            problems[f"priors.{name}"] = problem
        elif isinstance(bound := bounds[name], tuple):
            narrowed[name] = prior.mean if prior.distribution == "fixed" else prior.within(*bound)
    if problems:
        raise InputError(problems)
    return study.changed(bounds=study.bounds | narrowed) if narrowed else study


def _disagreement(prior: Prior, bound: Bound) -> str | None:
    if not isinstance(bound, tuple):
        if prior.distribution == "fixed" and math.isclose(prior.mean or 0, bound):
            return None
        return f"is on a parameter that is fixed at {bound:g}; free it, or remove the prior"
    low, high = prior.within(*bound)
    bounds = f"the bounds, {bound[0]:g} to {bound[1]:g}"
    if prior.distribution == "fixed":
        is_inside = prior.mean is not None and low <= prior.mean <= high
        return None if is_inside else f"is fixed outside its own ends or {bounds}; change one"
    if prior.distribution != "normal" and prior.sd and None in (prior.min, prior.max):
        return f"is {prior.distribution}, so it takes min and max, and not mean and sd"
    lowest = low if prior.min is None else min(low, prior.min)
    if prior.distribution == "log-uniform" and lowest <= 0:
        return "is log-uniform, so its lower end must be above 0"
    if low >= high:
        return f"lies outside {bounds}; widen either"
    if prior.share_within(*bound) < MIN_SHARE_WITHIN_BOUNDS:
        return (
            f"lies outside {bounds}, for over 99% of its weight; check its units, widen the "
            "bounds, or give it a min and a max inside them"
        )
    return None
