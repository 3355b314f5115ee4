"""A model's parameters, and boxes of bounds on them."""

import math
from collections.abc import Sequence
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
    log: bool = True
    """Whether it is designed, searched and drawn on a log scale."""
    has_default: bool = True
    """A user's own parameter has none: `default` is then only the middle of its bounds."""
    is_optional: bool = False
    """It stays at its default unless a study gives it bounds."""

    @property
    def usual_bound(self) -> float | tuple[float, float]:
        return self.default if self.is_optional else self.default_bounds

    @property
    def title(self) -> str:
        return f"{self.symbol} {self.label}".strip()

    def edges(self, low: float, high: float, bins: int) -> Floats:
        """Of bins that look equally wide on its scale."""
        return (np.geomspace if self.log else np.linspace)(low, high, bins + 1)


def own_parameter(name: str, low: float, high: float) -> Parameter:
    """A parameter of a user's model. Bounds that span a factor of 20 or more get a log scale."""
    log = 0 < 20 * low <= high
    middle = math.sqrt(low * high) if log else (low + high) / 2
    return Parameter(name, name, "", "", "", middle, (low, high), high, log, has_default=False)


@dataclass(frozen=True)
class Box:
    """Bounds, each of shape (parameters,). A fixed parameter has `low == high`.

    Designs, surrogates and searches all work in the box's unit cube.
    """

    low: Floats
    high: Floats
    log: Flags
    """The parameters whose axis of the cube is a log scale."""

    @property
    def free(self) -> Flags:
        return self.low < self.high

    def scaled(self, values: Floats) -> Floats:
        """Each parameter on its own scale: its logarithm, or itself."""
        return np.log(values, out=np.array(values, float), where=self.log)

    def from_unit(self, unit: Floats) -> Floats:
        """Parameter sets (sets, parameters) from points of the unit cube."""
        steps = unit * (self.scaled(self.high) - self.scaled(self.low))
        values = np.where(self.log, self.low * np.exp(steps * self.log), self.low + steps)
        return np.clip(values, self.low, self.high)

    def from_free(self, genes: Floats) -> Floats:
        """Parameter sets from points of the free parameters' unit cube."""
        unit = np.zeros((len(genes), len(self.low)))
        unit[:, self.free] = genes
        return self.from_unit(unit)

    def to_unit(self, values: Floats) -> Floats:
        """Points of the unit cube from parameter sets. A fixed parameter maps to 0."""
        low = self.scaled(self.low)
        return (self.scaled(values) - low) / np.where(self.free, self.scaled(self.high) - low, 1.0)

    def to_free(self, values: Floats) -> Floats:
        return self.to_unit(values)[:, self.free]

    def widened(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Box(low, high, self.log & other.log)


def default_box(parameters: Sequence[Parameter]) -> Box:
    low, high = np.array([parameter.default_bounds for parameter in parameters], float).T
    return Box(low, high, np.array([parameter.log for parameter in parameters]))
