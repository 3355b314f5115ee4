"""A study checked against its model, with every default filled in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from crcdash.arrays import Floats
from crcdash.errors import InputError
from crcdash.runs.run import Output
from crcdash.search.aim import Aim
from crcdash.simulators.colon.model import DEFAULT_TARGETS, ColonSimulator, checked_targets
from crcdash.simulators.protocol import Simulator
from crcdash.study.fields import suggestion
from crcdash.study.parameters import Box, Parameter
from crcdash.study.study import Study
from crcdash.study.targets import Target

_SMALLEST_SHARE_OF_DEFAULT = 1e-3


@dataclass(frozen=True)
class Plan:
    study: Study
    simulator: Simulator

    @property
    def bounds(self) -> Box:
        """The user's bounds, which the search keeps to."""
        return self.study.box(self.simulator.parameters)

    @property
    def free_names(self) -> list[str]:
        return [name for name, bound in self.study.bounds.items() if isinstance(bound, tuple)]

    @property
    def design_bounds(self) -> Box:
        """The default box, widened to hold the user's. Narrower bounds thus share one design."""
        return Study().box(self.simulator.parameters).widened(self.bounds)

    @property
    def outputs(self) -> tuple[Output, ...]:
        model = self.simulator
        return tuple(Output(t.key, model.label(t), model.unit, t.value) for t in model.targets)

    @property
    def aim(self) -> Aim:
        tolerance = self.study.settings.tolerance_percent / 100
        low, high = np.array([target.limits(tolerance) for target in self.simulator.targets]).T
        return Aim(self.target_values, low, high, np.ones(len(low), bool))

    @property
    def seconds_a_check(self) -> float:
        """The rough cost of one simulation on the engine that checks the answers."""
        if self.study.settings.engine == "exact":
            return self.simulator.exact_seconds_a_set
        return sum(experiment.seconds_a_set for experiment in self.simulator.experiments)

    @property
    def target_values(self) -> Floats:
        return np.array([target.value for target in self.simulator.targets])


def plan_study(study: Study) -> Plan:
    """Refuse a study that cannot be run, naming every field at fault."""
    parameters = ColonSimulator.parameters
    targets = study.targets or DEFAULT_TARGETS
    problems = _bound_problems(study, parameters)
    try:
        targets = checked_targets(targets)
    except InputError as error:
        problems |= error.problems
    problems = _target_problems(study, targets) | problems
    if problems:
        raise InputError(problems)
    bounds = {p.name: study.bounds.get(p.name, p.default_bounds) for p in parameters}
    complete = study.changed(bounds=bounds, targets=targets)
    return Plan(complete, ColonSimulator(targets, study.settings.cohort))


def _bound_problems(study: Study, parameters: Sequence[Parameter]) -> dict[str, str]:
    known = {parameter.name: parameter for parameter in parameters}
    problems = {}
    for name, bound in study.bounds.items():
        if name not in known:
            problems[f"bounds.{name}"] = f"is not a parameter; {suggestion(name, known)}"
            continue
        least, most = known[name].default * _SMALLEST_SHARE_OF_DEFAULT, known[name].largest
        if np.min(bound) < least * (1 - 1e-9) or np.max(bound) > most:
            problems[f"bounds.{name}"] = f"must lie between {least:g} and {most:g}"
    if not study.box(parameters).free.any():
        problems["bounds"] = "every parameter is fixed; free at least one to calibrate"
    return problems


def _target_problems(study: Study, targets: Sequence[Target]) -> dict[str, str]:
    problems = {
        f"targets.{key}": "is given more than once; keep one"
        for key, count in Counter(target.key for target in targets).items()
        if count > 1
    }
    if "poisson" in study.criteria:
        problems |= {
            f"targets.{target.key}": "must be above 0 for Poisson deviance; raise it or use SSE"
            for target in targets
            if target.value <= 0
        }
    return problems


def read_study(path: Path, **changes: Any) -> Study:
    """A study file's study, with some fields replaced, checked against its model."""
    study = Study.from_toml(path).changed(**changes)
    try:
        return plan_study(study).study
    except InputError as error:
        # The targets may have come from elsewhere, so only the bounds are placed in this file.
        problems = error.problems.items()
        raise InputError({f"{path}, {k}" if "bounds" in k else k: v for k, v in problems}) from None
