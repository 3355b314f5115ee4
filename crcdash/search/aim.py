"""What it takes for a set to fit: every output within its target's limits."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crcdash.arrays import Flags, Floats


@dataclass(frozen=True)
class Aim:
    """Each field has shape (targets,); methods take outputs of shape (..., targets)."""

    values: Floats
    low: Floats
    high: Floats
    counted: Flags
    """The targets aimed at. The others may take any value."""

    def is_met(self, outputs: Floats) -> Flags:
        inside = (outputs >= self.low) & (outputs <= self.high)
        return np.asarray((inside | ~self.counted).all(axis=-1))

    def residuals(self, outputs: Floats) -> Floats:
        """Misses in units of the tolerance. In logs where possible, as rates multiply."""
        half_width = (self._scaled(self.high) - self._scaled(self.low)) / 2
        misses = (self._scaled(outputs) - self._scaled(self.values)) / np.maximum(half_width, 1e-4)
        return np.where(self.counted, misses, 0.0)

    def _scaled(self, outputs: Floats) -> Floats:
        positive = self.low > 0
        floor = np.where(positive, self.low * 1e-12, 1.0)
        return np.where(positive, np.log(np.maximum(outputs, floor)), outputs)

    def only(self, targets: tuple[int, ...]) -> Self:
        return replace(self, counted=np.isin(np.arange(len(self.values)), targets))

    def narrowed(self, share: float) -> Self:
        low = self.values - share * (self.values - self.low)
        return replace(self, low=low, high=self.values + share * (self.high - self.values))

    def allowing(self, standard_errors: Floats) -> Self:
        """No limit is nearer to its target than twice the simulator's standard error."""
        low = np.minimum(self.low, self.values - 2 * standard_errors)
        return replace(self, low=low, high=np.maximum(self.high, self.values + 2 * standard_errors))
