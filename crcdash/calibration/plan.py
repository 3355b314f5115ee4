"""A study checked against its model, with every default filled in."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from crcdash.calibration.issued_batches import issued_batches
from crcdash.errors import InputError
from crcdash.models.protocol import model_of
from crcdash.models.simulator import ExactSimulator, ModelInstance
from crcdash.optimize.acceptance import AcceptanceRegion
from crcdash.study.grouping import group_names
from crcdash.study.objectives import Objectives, Output
from crcdash.study.parameters import Box, default_box
from crcdash.study.priors import JointPrior
from crcdash.study.study import Study
from crcdash.study.targets import widening


@dataclass(frozen=True)
class Plan:
    study: Study
    simulator: ModelInstance

    @cached_property
    def bounds(self) -> Box:
        """The user's bounds, which the search keeps to."""
        return self.study.box(self.simulator.parameters)

    @property
    def free_names(self) -> list[str]:
        return [name for name, bound in self.study.bounds.items() if isinstance(bound, tuple)]

    @property
    def uses_exact_engine(self) -> bool:
        return isinstance(self.simulator, ExactSimulator) and self.study.settings.engine == "exact"

    @cached_property
    def design_bounds(self) -> Box:
        """The default box, widened to hold the user's. Narrower bounds thus share one design."""
        return default_box(self.simulator.parameters).widened(self.bounds)

    @cached_property
    def prior(self) -> JointPrior:
        return JointPrior.of(self.study.priors or {}, self.simulator.parameters, self.bounds)

    @cached_property
    def objectives(self) -> Objectives:
        return objectives_of(self.study)

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self.objectives.outputs

    @cached_property
    def region(self) -> AcceptanceRegion:
        targets, tolerance = self.simulator.targets, self.study.settings.tolerance_percent / 100
        low, high = np.array([t.limits(tolerance, widening(targets)) for t in targets]).T
        rules = np.array([target.rule for target in targets])
        return AcceptanceRegion(
            self.objectives.targets,
            low,
            high,
            counted=self.objectives.fitted,
            loose=rules != "tolerance",
            hard=rules == "hard limits",
            in_logs=model_of(self.study).outputs_are_rates,
        )


def objectives_of(study: Study) -> Objectives:
    """Of a study that has been planned. It opens no file."""
    fitted = [target for target in study.used_targets if target.use == "fit"]
    groups = dict(zip((target.key for target in fitted), group_names(fitted), strict=True))
    return Objectives(
        tuple(
            Output(
                key=target.key,
                label=model_of(study).label_of(target),
                unit=model_of(study).unit_of(target),
                target=target.value,
                group=groups.get(target.key),
                standard_error=target.standard_error,
            )
            for target in study.used_targets
        )
    )


def plan_study(study: Study) -> Plan:
    """Refuse a study that cannot be run, naming every field at fault."""
    return Plan(*model_of(study).prepare(study, issued_batches))


def read_plan(path: Path, budget: int | None = None, **changes: Any) -> Plan:
    """A study file's study, with some fields replaced, checked against its model."""
    study = Study.from_toml(path, **changes).with_budget(budget)
    try:
        return plan_study(study)
    except InputError as error:
        # The targets may have come from elsewhere, so they are not placed in this file.
        problems = error.problems.items()
        here = ("bounds", "model.", "settings")
        raise InputError(
            {f"{path}, {k}" if k.startswith(here) else k: v for k, v in problems}
        ) from None
