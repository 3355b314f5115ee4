"""What the pipeline needs of a simulation model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from crcdash.arrays import Floats
from crcdash.study.parameters import Parameter
from crcdash.study.targets import Target

Streams = NDArray[np.uint64]


class Experiment(Protocol):
    """One thing to simulate for each parameter set. Its raw results are what the cache keeps."""

    @property
    def identity(self) -> dict[str, object]:
        """All that determines a result besides the set and its stream, the code included."""

    @property
    def seconds_a_set(self) -> float:
        """A rough cost, used to size chunks and to estimate the time left."""

    def simulate(self, sets: Floats, streams: Streams) -> np.ndarray:
        """Raw results, with a row for each set, drawn from that set's own stream."""


class Simulator(Protocol):
    """A model, set up to give one output for each of a study's targets."""

    @property
    def parameters(self) -> tuple[Parameter, ...]: ...

    @property
    def targets(self) -> tuple[Target, ...]: ...

    @property
    def experiments(self) -> Sequence[Experiment]: ...

    @property
    def unit(self) -> str: ...

    @property
    def exact_seconds_a_set(self) -> float: ...

    def label(self, target: Target) -> str:
        """A target's name in plain words."""

    def outputs(self, results: Sequence[np.ndarray]) -> Floats:
        """(sets, targets), from the raw results of each experiment."""

    def resolution(self, results: Sequence[np.ndarray]) -> Floats:
        """(targets,): the step between neighbouring values that each output can take."""

    def identifiable(self, sets: Floats) -> Floats:
        """Positive quantities (sets, any) that hold all that any data could say about a set."""

    def exact(self, sets: Floats) -> Floats:
        """(sets, targets), with no sampling noise."""


def row_streams(seed: Sequence[int], rows: int) -> Streams:
    """A random stream for each row. A row's stream does not depend on how many rows there are."""
    return np.random.default_rng(seed).integers(2**64, size=rows, dtype=np.uint64)
