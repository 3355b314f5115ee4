"""Calibration as a problem for the search: one objective for each group of targets."""

from dataclasses import dataclass

import numpy as np

from crcdash.analysis.errors import relative_misses
from crcdash.arrays import Floats
from crcdash.optimize.convergence import miss_hypervolume
from crcdash.optimize.space import Space
from crcdash.study.criteria import Criterion
from crcdash.study.objectives import Goals


@dataclass(frozen=True)
class CalibrationProblem:
    space: Space
    goals: Goals
    criterion: Criterion

    def outputs(self, genes: Floats) -> Floats:
        return self.space.predict(genes)

    def objectives(self, outputs: Floats) -> Floats:
        return self.goals.misfits(self.criterion, outputs)

    def hypervolume(self, outputs: Floats) -> float:
        squares = self.goals.summed(relative_misses(outputs, self.goals.targets) ** 2)
        sizes = [len(objective.members) for objective in self.goals.objectives]
        return miss_hypervolume(np.sqrt(squares / sizes))
