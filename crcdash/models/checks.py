"""Checks that hold for a study of any model."""

from collections import Counter
from collections.abc import Sequence

from crcdash.errors import InputError
from crcdash.io.headers import column_name
from crcdash.study.fields import suggestion
from crcdash.study.parameters import Parameter
from crcdash.study.study import Study

Problems = dict[str, str]


def refuse(problems: Problems) -> None:
    if problems:
        raise InputError(problems)


def ends_of(bound: float | tuple[float, float]) -> tuple[float, float]:
    return bound if isinstance(bound, tuple) else (bound, bound)


def completed(study: Study, parameters: Sequence[Parameter]) -> Study:
    """With bounds for just these parameters, in their order."""
    ends = {p.name: ends_of(study.bounds.get(p.name, p.default_bounds)) for p in parameters}
    bounds = {name: (low, high) if low < high else low for name, (low, high) in ends.items()}
    return study.changed(bounds=bounds, settings=study.settings)


def unknown_bounds(study: Study, parameters: Sequence[Parameter]) -> Problems:
    known = [parameter.name for parameter in parameters]
    return {
        f"bounds.{name}": f"is not a parameter; {suggestion(name, known)}"
        for name in study.bounds
        if name not in known
    }


def nothing_free(study: Study, parameters: Sequence[Parameter]) -> Problems:
    if study.box(parameters).free.any():
        return {}
    return {"bounds": "every parameter is fixed; free at least one to calibrate"}


def target_problems(study: Study) -> Problems:
    targets = study.used_targets
    fitted = [target for target in targets if target.use == "fit"]
    problems = {}
    if not fitted:
        problems["targets"] = "none is to be fitted; set `use` to fit for at least one"
    counts = Counter(column_name(target.key) for target in targets)
    for target in targets:
        place = f"targets.{target.key}"
        if counts[column_name(target.key)] > 1:
            problems[place] = "is given more than once; keep one"
        elif target in fitted and "poisson" in study.criteria and target.value <= 0:
            problems[place] = "must be above 0 for Poisson deviance; raise it or use SSE"
        elif target in fitted and "chi-square" in study.criteria and not target.standard_error:
            problems[place] = "needs se, or lb and ub, for chi-square; give them or use SSE"
        elif target in fitted and study.posterior and not target.standard_error:
            problems[place] = "needs se, or lb and ub, for a posterior; it cannot be guessed"
    return problems
