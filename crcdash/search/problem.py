"""Calibration as a problem for NSGA-II: one objective for each target."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats
from crcdash.study.criteria import Criterion, misfit
from crcdash.study.parameters import Box
from crcdash.surrogate.design import latin_hypercube
from crcdash.surrogate.surrogates import Surrogates


@dataclass(frozen=True)
class CalibrationProblem:
    """Genes are the free parameters, in the unit cube of the user's bounds."""

    surrogates: Surrogates
    bounds: Box
    targets: Floats
    criterion: Criterion

    def parameter_sets(self, genes: Floats) -> Floats:
        unit = np.zeros((len(genes), len(self.bounds.free)))
        unit[:, self.bounds.free] = genes
        return self.bounds.from_unit(unit)

    def outputs(self, genes: Floats) -> Floats:
        return self.surrogates.predict(self.parameter_sets(genes))

    def objectives(self, outputs: Floats) -> Floats:
        return misfit(self.criterion, outputs, self.targets)

    def starting_genes(self, size: int, rng: np.random.Generator) -> Floats:
        """The training design rescaled into the bounds: a sample of it, or all of it and more."""
        design = rng.permutation(self.surrogates.training_inputs)[:size, self.bounds.free]
        if len(design) == size:
            return design
        return np.vstack([design, latin_hypercube(size - len(design), design.shape[1], rng)])
