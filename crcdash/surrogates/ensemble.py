"""A study's surrogates: one Gaussian process for each output, sharing their training inputs."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Flags, Floats
from crcdash.compute.cost import Cost
from crcdash.fingerprint import fingerprint
from crcdash.study.parameters import Box
from crcdash.surrogates.gaussian_process import GaussianProcess

SECONDS_PER_PAIR = 2.6e-9
"""The rough cost of one query against one training point."""

_PAIRS_PER_CHUNK, _PAIRS_OF_OVERHEAD = 200_000_000, 1_000
_TOO_RISKY = 0.3


@dataclass(frozen=True)
class Surrogates:
    box: Box
    """The design bounds, outside which a prediction would be an extrapolation."""
    training_inputs: Floats
    """(training sets, parameters), in the box's unit cube."""
    processes: tuple[GaussianProcess, ...]
    failure: GaussianProcess | None = None
    """Where some simulations failed: a process fitted to 1 for those and 0 for the others."""

    @property
    def digest(self) -> str:
        """Weights alone would not do: outputs that differ only in scale have the same ones."""
        return fingerprint([gp.to_arrays() for gp in (*self.processes, self.failure) if gp])

    @property
    def pairs_per_set(self) -> int:
        """The correlations that one prediction takes."""
        return len(self.training_inputs) * len(self.processes)

    @property
    def cost(self) -> Cost:
        pairs = self.pairs_per_set + _PAIRS_OF_OVERHEAD
        return Cost(SECONDS_PER_PAIR * pairs, max(_PAIRS_PER_CHUNK // pairs, 1))

    def predict(self, sets: Floats) -> Floats:
        """Predicted outputs (sets, outputs) for parameter sets (sets, parameters)."""
        queries = self.box.to_unit(sets)
        return np.column_stack([gp.predict(queries, self.training_inputs) for gp in self.processes])

    def predict_with_jacobian(self, sets: Floats) -> tuple[Floats, Floats]:
        """Also the slopes (sets, outputs, parameters), in the box's unit cube."""
        queries = self.box.to_unit(sets)
        parts = [gp.predict_with_jacobian(queries, self.training_inputs) for gp in self.processes]
        outputs, jacobians = (np.stack(each, axis=1) for each in zip(*parts, strict=True))
        return outputs, jacobians

    def would_fail(self, sets: Floats) -> Flags:
        """Failures that strike anywhere alike leave every set near their overall rate, and in."""
        if self.failure is None:
            return np.zeros(len(sets), bool)
        rate = self.failure.coefficients[0]
        chances = self.failure.predict(self.box.to_unit(sets), self.training_inputs)
        return chances > rate + _TOO_RISKY * (1 - rate)
