"""Genes: the free parameters, on a log scale, in the unit cube of the user's bounds."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats
from crcdash.simulators.protocol import Simulator, Streams
from crcdash.study.parameters import Box
from crcdash.surrogate.design import latin_hypercube
from crcdash.surrogate.surrogates import Surrogates


@dataclass(frozen=True)
class Space:
    """A model and its surrogates, as functions of genes."""

    bounds: Box
    simulator: Simulator
    surrogates: Surrogates
    design_size: int
    """The training inputs start with the design; any others were added later."""

    def predict(self, genes: Floats) -> Floats:
        return self.surrogates.predict(self.bounds.from_free(genes))

    def exact(self, genes: Floats) -> Floats:
        return self.simulator.exact(self.bounds.from_free(genes))

    def sample(self, genes: Floats, streams: Streams) -> Floats:
        sets = self.bounds.from_free(genes)
        return self.simulator.outputs(
            [e.simulate(sets, streams) for e in self.simulator.experiments]
        )

    def design_genes(self, size: int, rng: np.random.Generator) -> Floats:
        """The training design rescaled into the bounds: a sample of it, or all of it and more."""
        design = self.surrogates.training_inputs[: self.design_size, self.bounds.free]
        extra = latin_hypercube(max(size - len(design), 0), design.shape[1], rng)
        return np.vstack([rng.permutation(design)[:size], extra])
