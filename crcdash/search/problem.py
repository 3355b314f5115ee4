"""Calibration as a problem for NSGA-II: one objective for each target."""

from dataclasses import dataclass

from crcdash.arrays import Floats
from crcdash.search.convergence import miss_hypervolume
from crcdash.search.space import Space
from crcdash.study.criteria import Criterion, misfit


@dataclass(frozen=True)
class CalibrationProblem:
    space: Space
    targets: Floats
    criterion: Criterion

    def outputs(self, genes: Floats) -> Floats:
        return self.space.predict(genes)

    def objectives(self, outputs: Floats) -> Floats:
        return misfit(self.criterion, outputs, self.targets)

    def hypervolume(self, outputs: Floats) -> float:
        return miss_hypervolume(outputs, self.targets)
