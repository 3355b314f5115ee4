"""Genes: the free parameters, in the unit cube of the user's bounds."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Floats
from crcdash.errors import RunFailedError
from crcdash.study.parameters import Box
from crcdash.surrogates.design import latin_hypercube
from crcdash.surrogates.ensemble import Surrogates


@dataclass(frozen=True)
class Space:
    """The surrogates, as functions of genes."""

    bounds: Box
    surrogates: Surrogates
    design_size: int
    """The training inputs start with the design; any others were added later."""

    def predict(self, genes: Floats) -> Floats:
        """NaN where the model is expected to fail, which keeps every search away from there."""
        sets = self.bounds.from_free(genes)
        outputs = self.surrogates.predict(sets)
        outputs[self.surrogates.would_fail(sets)] = np.nan
        return outputs

    def design_genes(self, size: int, rng: np.random.Generator) -> Floats:
        """The training design rescaled into the bounds: a sample of it, or all of it and more."""
        design = self.surrogates.training_inputs[: self.design_size, self.bounds.free]
        extra = latin_hypercube(max(size - len(design), 0), design.shape[1], rng)
        genes = np.vstack([rng.permutation(design)[:size], extra])
        # Sets that would fail give way to neighbours of those that would not.
        risky = self.surrogates.would_fail(self.bounds.from_free(genes))
        if risky.all():
            raise RunFailedError(
                "Simulations fail nearly everywhere within the bounds. Change them."
            )
        if risky.any():
            nudges = 0.02 * rng.standard_normal(genes[risky].shape)
            genes[risky] = np.clip(rng.choice(genes[~risky], risky.sum()) + nudges, 0, 1)
        return genes
