"""A user's function, command or tables, as a model whose study declares its parameters."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from crcdash.errors import InputError
from crcdash.io.headers import column_name, without_unit
from crcdash.models import checks
from crcdash.models.external.program import program_from
from crcdash.models.external.study import ExternalStudy
from crcdash.models.external.tables import runs
from crcdash.models.protocol import EarlierBatches, Model
from crcdash.models.simulator import ModelInstance
from crcdash.study.parameters import Parameter, own_parameter
from crcdash.study.prior_bounds import with_bounds_of_priors, within_priors
from crcdash.study.study import Study
from crcdash.study.targets import Target
from crcdash.wording import listed

MAX_PARAMETERS = 200
"""A judgement: more would need designs larger than any preset makes."""
MIN_RUNS = 25
"""A judgement: fewer leave too little to fit a surrogate and test it too."""
MIN_CHECKS = 60
"""What a budget must leave once the designs are simulated. A judgement: fewer verify hardly any
fits."""

# The tables of results have columns with these names.
_ID_NAMES = ("id", "run", "seed", "replication")
_TAKEN_NAMES = (*_ID_NAMES, "source", "criterion", "origin", "reason", "trusted")
_TAKEN_PREFIXES = ("predicted_", "simulated_", "objective_")


class ExternalModel(Model):
    title = "your model"
    study_type = ExternalStudy

    def prepare(self, study: Study, earlier_batches: EarlierBatches) -> tuple[Study, ModelInstance]:
        if not study.targets:
            raise InputError({"targets": "are missing; your own model needs a table of them"})
        checks.refuse(self.target_problems(study))
        study = with_bounds_of_priors(study)
        if study.model.tables is None:
            study = within_priors(study, {})
            instance = self.instance(study, bounded_parameters(study))
        else:
            instance = _from_tables(study, earlier_batches)
        checks.refuse(checks.unknown_bounds(study, instance.parameters))
        study = checks.completed(study, instance.parameters)
        study = within_priors(with_bounds_of_priors(study), {})
        checks.refuse(checks.nothing_free(study, instance.parameters))
        return study, instance

    def instance(self, study: Study, parameters: tuple[Parameter, ...]) -> ModelInstance:
        sizes = study.settings
        checked = 2 * MIN_CHECKS if study.posterior else MIN_CHECKS
        least = sizes.training_sets + sizes.test_sets + checked
        if least > sizes.simulation_budget:
            problem = f"must be at least {least:,}, for the designs and a few checks"
            raise InputError({"settings.budget": f"{problem}; or make them smaller"})
        return program_from(study.model, ModelInstance(parameters, study.used_targets))

    def target_problem(self, target: Target, targets: Sequence[Target]) -> str | None:
        if target.unit:
            return "is a percentage; write the number just as your model gives it, as 0.2 or 20"
        if target.value == 0 and target.rule == "tolerance":
            return "is 0, so a tolerance in percent means nothing; give se, or limits"
        return None

    def describe(self, study: Study) -> str:
        return study.model.in_words

    def cite(self, study: Study) -> str:
        return f"a model ({study.model.in_words})"


def bounded_parameters(study: Study) -> tuple[Parameter, ...]:
    """The parameters of a user's model, as its bounds name them."""
    if not study.bounds:
        raise InputError({"bounds": "are missing; give [lower, upper] for each parameter"})
    checks.refuse(_name_problems(list(study.bounds)))
    return tuple(own_parameter(name, *checks.ends_of(ends)) for name, ends in study.bounds.items())


def _from_tables(study: Study, earlier_batches: EarlierBatches) -> runs.RunTables:
    source = study.model
    if not source.tables:
        raise InputError({"model.tables": "there are none yet; simulate a first design and add it"})
    tables = runs.open_tables([source.path(name) for name in source.tables])
    keys = [target.key for target in study.used_targets]
    possible, is_certain = runs.possible_parameters(tables, [t.key for t in study.targets or ()])
    names = list(source.parameters or (possible if is_certain else study.bounds))
    if not names and not possible:
        raise InputError({"model.parameters": "no column of numbers is left for them"})
    if not names:
        problem = "is needed, as parameters share a table with outputs"
        raise InputError({"model.parameters": f"{problem}; choose from {listed(possible)}"})
    spelling = {column_name(name): name for name in study.bounds}
    names = [
        spelling.get(column_name(name)) or spelling.get(column_name(without_unit(name)), name)
        for name in names
    ]
    checks.refuse(_name_problems(names))
    sets, outputs, batches = runs.read_runs(tables, names, keys, earlier_batches(names))
    if (usable := len(np.unique(sets[np.isfinite(outputs).all(axis=1)], axis=0))) < MIN_RUNS:
        problem = f"hold {usable} different sets with every output; at least {MIN_RUNS} are needed"
        raise InputError({"model.tables": problem})
    parameters = []
    for name, values in zip(names, sets.T, strict=True):
        ends = np.append(values, study.bounds.get(name, ()))
        if np.ptp(values) == 0 < np.ptp(ends):
            problem = f"is {values[0]:g} in every run, so nothing is known of other values"
            raise InputError({f"bounds.{name}": f"{problem}; fix it there"})
        parameters.append(own_parameter(name, float(ends.min()), float(ends.max())))
    notes = runs.table_notes(tables, [*names, *keys])
    return runs.RunTables(tuple(parameters), study.used_targets, sets, outputs, batches, notes)


def _name_problems(names: Sequence[str]) -> checks.Problems:
    if len(names) > MAX_PARAMETERS:
        return {"bounds": f"there are more than the limit of {MAX_PARAMETERS} parameters"}
    counts = Counter(map(column_name, names))
    twice = [name for name in names if counts[column_name(name)] > 1]
    problems = {f"bounds.{name}": "is named twice; keep one" for name in twice}
    for name in names:
        if name in _TAKEN_NAMES or name.startswith(_TAKEN_PREFIXES) or not 0 < len(name) <= 100:
            problem = "cannot be a parameter's name, as results use it; choose another"
            problems[f"bounds.{name}"] = problem
    return problems
