"""What every kind of model has in common."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from crcdash.arrays import Floats
from crcdash.study.parameters import Box, Parameter
from crcdash.study.targets import Target

Streams = NDArray[np.uint64]


class Model(Protocol):
    """A model, set up to give one output for each of a study's targets."""

    @property
    def parameters(self) -> tuple[Parameter, ...]: ...

    @property
    def targets(self) -> tuple[Target, ...]: ...

    def traits(self, sets: Floats, bounds: Box) -> Floats:
        """(sets, any): what tells sets apart, in units in which 0.05 is a small difference."""


def row_streams(seed: Sequence[int], rows: int) -> Streams:
    """A random stream for each row. A row's stream does not depend on how many rows there are."""
    return np.random.default_rng(seed).integers(2**64, size=rows, dtype=np.uint64)
