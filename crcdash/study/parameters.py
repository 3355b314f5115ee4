"""A model's parameters, and boxes of bounds on them."""

from dataclasses import dataclass

import numpy as np

from crcdash.arrays import Flags, Floats


@dataclass(frozen=True)
class Parameter:
    """One number that calibration can move."""

    name: str
    symbol: str
    label: str
    unit: str
    group: str
    default: float
    default_bounds: tuple[float, float]
    largest: float
    """The model is only defined, or only accurate, from zero up to this value."""


@dataclass(frozen=True)
class Box:
    """Positive bounds, each of shape (parameters,). A fixed parameter has `low == high`.

    Designs, surrogates and searches all work in the box's unit cube, on a log scale.
    """

    low: Floats
    high: Floats

    @property
    def free(self) -> Flags:
        return self.low < self.high

    def from_unit(self, unit: Floats) -> Floats:
        """Parameter sets (sets, parameters) from points of the unit cube."""
        values = self.low * np.exp(unit * np.log(self.high / self.low))
        return np.clip(values, self.low, self.high)

    def from_free(self, genes: Floats) -> Floats:
        """Parameter sets from points of the free parameters' unit cube."""
        unit = np.zeros((len(genes), len(self.low)))
        unit[:, self.free] = genes
        return self.from_unit(unit)

    def to_unit(self, values: Floats) -> Floats:
        """Points of the unit cube from parameter sets. A fixed parameter maps to 0."""
        width = np.log(self.high / self.low)
        return np.log(values / self.low) / np.where(width > 0, width, 1.0)

    def widened(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        return Box(np.minimum(self.low, other.low), np.maximum(self.high, other.high))
