"""What it takes for a set to fit: every output within its target's limits."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from crcdash.arrays import Flags, Floats


@dataclass(frozen=True)
class AcceptanceRegion:
    """Each field has shape (targets,); methods take outputs of shape (..., targets)."""

    values: Floats
    low: Floats
    high: Floats
    counted: Flags
    """The targets aimed at. The others may take any value."""
    loose: Flags | bool = False
    """Targets with limits of their own. Anywhere well inside will do, not only the value itself."""
    hard: Flags | bool = False
    """Limits that noise never widens."""
    in_logs: bool = True
    """Whether outputs are rates that multiply, whose misses are best taken as ratios."""

    def inside(self, outputs: Floats) -> Flags:
        return (outputs >= self.low) & (outputs <= self.high)

    def is_met(self, outputs: Floats) -> Flags:
        return np.asarray((self.inside(outputs) | ~self.counted).all(axis=-1))

    def residuals(self, outputs: Floats) -> Floats:
        """Misses in units of half the width of the limits."""
        low, high = self._scaled(self.low), self._scaled(self.high)
        centre = np.where(self.loose, (low + high) / 2, self._scaled(self.values))
        return np.where(self.counted, (self._scaled(outputs) - centre) / ((high - low) / 2), 0.0)

    def _scaled(self, outputs: Floats) -> Floats:
        logged = self.in_logs & (self.low > self.high / 100)
        floor = np.where(logged, self.low * 1e-12, 1.0)
        return np.where(logged, np.log(np.maximum(outputs, floor)), outputs)

    def only(self, targets: tuple[int, ...]) -> Self:
        return replace(self, counted=np.isin(np.arange(len(self.values)), targets))

    def subset(self, kept: Flags) -> Self:
        """For outputs that hold only the `kept` targets."""
        fields: dict[str, Any] = {k: v[kept] if np.ndim(v) else v for k, v in vars(self).items()}
        return type(self)(**fields)

    def widened(self, margins: Floats | float) -> Self:
        """No limit is nearer to its target than its margin."""
        low = np.minimum(self.low, self.values - margins)
        return replace(self, low=low, high=np.maximum(self.high, self.values + margins))

    def allowing(self, margins: Floats) -> Self:
        """Widened to these margins, except for hard limits."""
        return self.widened(np.where(self.hard, 0, margins))
