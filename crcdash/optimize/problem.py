"""Calibration as a problem for the search: one objective for each group of targets."""

from dataclasses import dataclass

import numpy as np

from crcdash.analysis.errors import relative_errors
from crcdash.arrays import Floats
from crcdash.optimize.convergence import error_hypervolume
from crcdash.optimize.space import Space
from crcdash.study.criteria import Criterion
from crcdash.study.objectives import Objectives


@dataclass(frozen=True)
class CalibrationProblem:
    space: Space
    groups: Objectives
    criterion: Criterion

    def outputs(self, genes: Floats) -> Floats:
        return self.space.predict(genes)

    def objectives(self, outputs: Floats) -> Floats:
        return self.groups.misfits(self.criterion, outputs)

    def hypervolume(self, outputs: Floats) -> float:
        squares = self.groups.summed(relative_errors(outputs, self.groups.targets) ** 2)
        sizes = [len(objective.members) for objective in self.groups]
        return error_hypervolume(np.sqrt(squares / sizes))
