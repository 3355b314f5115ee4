"""What each kind of model asks of a study. Each check gives the whole study, and its model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from crcdash.errors import InputError
from crcdash.headers import column_name, without_unit
from crcdash.runs.issued_batches import issued_batches
from crcdash.simulators.colon.model import (
    DEFAULT_TARGETS,
    ColonSimulator,
    target_problem,
    under_own_name,
)
from crcdash.simulators.colon.parameters import ALL_PARAMETERS, PARAMETERS
from crcdash.simulators.own.model import OwnModel, program_from
from crcdash.simulators.own.run_tables import (
    RunTables,
    open_tables,
    possible_parameters,
    read_runs,
    table_notes,
)
from crcdash.study.fields import suggestion
from crcdash.study.model_source import ModelSource
from crcdash.study.parameters import Parameter, own_parameter
from crcdash.study.prior_bounds import with_bounds_of_priors, within_priors
from crcdash.study.study import Study
from crcdash.study.targets import Target
from crcdash.wording import listed

MOST_PARAMETERS = 200
FEWEST_RUNS = 25
FEWEST_CHECKS = 60
"""What a budget must leave once the designs are simulated."""

_SMALLEST_SHARE_OF_DEFAULT = 1e-3
_LEAST_BUNDLED = {"training_sets": 50, "test_sets": 10, "budget": 1_000}
# The tables of results have columns of their own under these names.
_TAKEN_NAMES = (
    "id",
    "source",
    "criterion",
    "replication",
    "origin",
    "reason",
    "run",
    "converged",
    "seed",
)
_TAKEN_PREFIXES = ("predicted_", "simulated_", "objective_")

Problems = dict[str, str]


def checked_bundled(study: Study) -> tuple[Study, ColonSimulator]:
    study = with_bounds_of_priors(study, [parameter.name for parameter in ALL_PARAMETERS])
    defaults = {p.name: p.default_bounds if p in PARAMETERS else p.default for p in ALL_PARAMETERS}
    study = within_priors(study, defaults)
    targets = [under_own_name(target) for target in study.targets or DEFAULT_TARGETS]
    used = tuple(target for target in targets if target.use != "omit")
    parameters = tuple(
        p
        for p in ALL_PARAMETERS
        if p in PARAMETERS or study.bounds.get(p.name, p.default) != p.default
    )
    sizes = dict(study.settings)
    _refuse(
        target_problems(study.changed(targets=targets))
        | _unknown_bounds(study, ALL_PARAMETERS)
        | _invalid_bounds(study, parameters)
        | _nothing_free(study, parameters)
        | {
            f"settings.{name}": f"must be at least {least:,} for the bundled model"
            for name, least in _LEAST_BUNDLED.items()
            if (sizes[name] or least) < least
        }
    )
    simulator = ColonSimulator(used, study.settings.cohort, parameters, study.life_table)
    return _completed(study, parameters, targets), simulator


def checked_own(study: Study, source: ModelSource) -> tuple[Study, OwnModel]:
    if not study.targets:
        raise InputError({"targets": "are missing; your own model needs a table of them"})
    problems = target_problems(study)
    if study.life_table:
        problems["life_table"] = "is for the bundled model only; remove it"
    _refuse(problems)
    study = with_bounds_of_priors(study)
    if source.tables is None:
        study = within_priors(study, {})
        model = _from_program(study, source)
    else:
        model = _from_tables(study, source)
    _refuse(_unknown_bounds(study, model.parameters))
    study = _completed(study, model.parameters, study.targets or ())
    study = within_priors(with_bounds_of_priors(study), {})
    _refuse(_nothing_free(study, model.parameters))
    return study, model


def bounded_parameters(study: Study) -> tuple[Parameter, ...]:
    """The parameters of a user's model, as its bounds name them."""
    if not study.bounds:
        raise InputError({"bounds": "are missing; give [lower, upper] for each parameter"})
    _refuse(_name_problems(list(study.bounds)))
    return tuple(own_parameter(name, *_ends(bound)) for name, bound in study.bounds.items())


def _from_program(study: Study, source: ModelSource) -> OwnModel:
    sizes = study.settings
    if (
        least := sizes.training_sets + sizes.test_sets + FEWEST_CHECKS * (1 + study.posterior)
    ) > sizes.simulation_budget:
        problem = (
            f"must be at least {least:,}, for the designs and a few checks; or make them smaller"
        )
        raise InputError({"settings.budget": problem})
    return program_from(source, OwnModel(bounded_parameters(study), study.used_targets))


def _from_tables(study: Study, source: ModelSource) -> RunTables:
    if not source.tables:
        raise InputError({"model.tables": "there are none yet; simulate a first design and add it"})
    tables = open_tables([source.path(name) for name in source.tables])
    keys = [target.key for target in study.used_targets]
    possible, is_certain = possible_parameters(tables, [t.key for t in study.targets or ()])
    names = list(source.parameters or (possible if is_certain else study.bounds))
    if not names:
        problem = (
            f"is needed, as parameters share a table with outputs; choose from {listed(possible)}"
        )
        raise InputError(
            {"model.parameters": problem if possible else "no column of numbers is left for them"}
        )
    spelling = {column_name(name): name for name in study.bounds}
    names = [
        spelling.get(column_name(name)) or spelling.get(column_name(without_unit(name)), name)
        for name in names
    ]
    _refuse(_name_problems(names))
    sets, outputs, batches = read_runs(tables, names, keys, issued_batches(names))
    if (usable := len(np.unique(sets[np.isfinite(outputs).all(axis=1)], axis=0))) < FEWEST_RUNS:
        problem = (
            f"hold {usable} different sets with every output; at least {FEWEST_RUNS} are needed"
        )
        raise InputError({"model.tables": problem})
    parameters = []
    for name, values in zip(names, sets.T, strict=True):
        ends = np.append(values, study.bounds.get(name, ()))
        if np.ptp(values) == 0 < np.ptp(ends):
            problem = (
                f"is {values[0]:g} in every run, so nothing is known of other values; fix it there"
            )
            raise InputError({f"bounds.{name}": problem})
        parameters.append(own_parameter(name, float(ends.min()), float(ends.max())))
    notes = table_notes(tables, [*names, *keys])
    return RunTables(tuple(parameters), study.used_targets, sets, outputs, batches, notes)


def _ends(bound: float | tuple[float, float]) -> tuple[float, float]:
    return bound if isinstance(bound, tuple) else (bound, bound)


def _completed(study: Study, parameters: Sequence[Parameter], targets: Sequence[Target]) -> Study:
    ends = {p.name: _ends(study.bounds.get(p.name, p.default_bounds)) for p in parameters}
    bounds = {name: (low, high) if low < high else low for name, (low, high) in ends.items()}
    return study.changed(bounds=bounds, targets=targets, settings=study.settings)


def _refuse(problems: Problems) -> None:
    if problems:
        raise InputError(problems)


def _name_problems(names: Sequence[str]) -> Problems:
    if len(names) > MOST_PARAMETERS:
        return {"bounds": f"there are more than the limit of {MOST_PARAMETERS} parameters"}
    counts = Counter(map(column_name, names))
    return {
        f"bounds.{name}": "is named twice; keep one"
        for name in names
        if counts[column_name(name)] > 1
    } | {
        f"bounds.{name}": "cannot be a parameter's name, as results use it; choose another"
        for name in names
        if name in _TAKEN_NAMES or name.startswith(_TAKEN_PREFIXES) or not 0 < len(name) <= 100
    }


def _unknown_bounds(study: Study, parameters: Sequence[Parameter]) -> Problems:
    known = [parameter.name for parameter in parameters]
    return {
        f"bounds.{name}": f"is not a parameter; {suggestion(name, known)}"
        for name in study.bounds
        if name not in known
    }


def _invalid_bounds(study: Study, parameters: Sequence[Parameter]) -> Problems:
    problems = {}
    for p in parameters:
        low, high = _ends(study.bounds.get(p.name, p.default))
        least = p.default * _SMALLEST_SHARE_OF_DEFAULT * p.log
        if low < least * (1 - 1e-9) or high > p.largest:
            problems[f"bounds.{p.name}"] = f"must lie between {least:g} and {p.largest:g}"
    return problems


def _nothing_free(study: Study, parameters: Sequence[Parameter]) -> Problems:
    is_any_free = study.box(parameters).free.any()
    return (
        {}
        if is_any_free
        else {"bounds": "every parameter is fixed; free at least one to calibrate"}
    )


def target_problems(study: Study) -> Problems:
    targets = study.used_targets
    fitted = [target for target in targets if target.use == "fit"]
    problems = (
        {} if fitted else {"targets": "none is to be fitted; set `use` to fit for at least one"}
    )
    counts = Counter(column_name(target.key) for target in targets)
    for target in targets:
        place = f"targets.{target.key}"
        if (
            problem := _own_target_problem(target)
            if study.model
            else target_problem(target, targets)
        ):
            problems[place] = problem
        elif counts[column_name(target.key)] > 1:
            problems[place] = "is given more than once; keep one"
        elif target in fitted and "poisson" in study.criteria and target.value <= 0:
            problems[place] = "must be above 0 for Poisson deviance; raise it or use SSE"
        elif target in fitted and "chi-square" in study.criteria and not target.standard_error:
            problems[place] = "needs se, or lb and ub, for chi-square; give them or use SSE"
        elif target in fitted and study.posterior and not target.standard_error:
            problems[place] = "needs se, or lb and ub, for a posterior; it cannot be guessed"
    return problems


def _own_target_problem(target: Target) -> str | None:
    if target.key != target.name:
        return "has a sex or ages, which only the bundled model knows; put them in its name"
    if target.unit:
        return "is a percentage; write the number just as your model gives it, such as 0.2 or 20"
    if target.value == 0 and target.rule == "tolerance":
        return "is 0, so a tolerance in percent means nothing; give se, or limits"
    return None
